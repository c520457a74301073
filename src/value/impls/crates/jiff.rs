use jiff::tz::TimeZone;

use crate::value::impls::plain::owns_nothing;
use crate::value::{Visit, Walk};

owns_nothing! {
    jiff::civil::Date, jiff::civil::DateTime, jiff::civil::Time, jiff::civil::Weekday, jiff::SignedDuration,
    jiff::Span, jiff::Timestamp, jiff::tz::Offset,
}

/// A zone with rules may share them with others and with jiff's cache, and does not tell their size.
impl Walk for TimeZone {
    fn walk<'a>(&'a self, visit: &mut Visit<'a>) {
        // The name is asked first, since a refusal to give an offset allocates.
        if *self != TimeZone::UTC && (self.iana_name().is_some() || self.to_fixed_offset().is_err()) {
            visit.unknown_size(self);
        }
    }
}

impl Walk for jiff::ZonedDateTime {
    fn walk<'a>(&'a self, visit: &mut Visit<'a>) {
        visit.inner(self.time_zone());
    }
}
