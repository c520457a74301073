use chrono::{DateTime, TimeZone};

use crate::value::impls::plain::owns_nothing;
use crate::value::{Visit, Walk};

owns_nothing! {
    chrono::Days, chrono::FixedOffset, chrono::IsoWeek, chrono::Month, chrono::Months, chrono::NaiveDate,
    chrono::NaiveDateTime, chrono::NaiveTime, chrono::TimeDelta, chrono::Utc, chrono::Weekday,
}

/// Only an offset with a destructor can own memory. Those of chrono and chrono-tz have none.
impl<Zone: TimeZone> Walk for DateTime<Zone> {
    #[inline]
    fn walk<'a>(&'a self, visit: &mut Visit<'a>) {
        if !Self::owns_nothing() {
            visit.unknown_size(self.offset());
        }
    }

    #[inline]
    fn owns_nothing() -> bool {
        !std::mem::needs_drop::<Self>()
    }
}
