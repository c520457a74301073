//! How fast a suspect grew, and whether it still does.

use std::time::Duration;

use serde_json::{Value, json};

use crate::output::{GROWTH, change_in_words, painted, size_in_words};

/// Less than this part of the whole growth is no growth.
const NOISE: u64 = 50;
const HOURLY_FROM: Duration = Duration::from_secs(600);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Trend {
    Growing,
    /// From the size with this index on.
    Levelled(usize),
}

impl Trend {
    /// It takes three sizes to tell.
    pub(super) fn of(sizes: &[u64]) -> Option<Self> {
        // A suspect has no bytes in a snapshot where a second holder put it in another place.
        let first_seen = sizes.iter().position(|&size| size > 0)?;
        let known = sizes.iter().copied().enumerate().filter(|&(index, size)| size > 0 || index < first_seen);
        let known = Vec::from_iter(known);
        let [(_, first), _, .., (end, last)] = known[..] else { return None };
        let noise = last.checked_sub(first).filter(|&growth| growth > 0)? / NOISE;
        let (reached, _) = *known.iter().find(|(_, size)| *size >= last - noise)?;
        Some(if reached == end { Self::Growing } else { Self::Levelled(reached) })
    }
}

/// The snapshots or profiles that were compared.
pub(crate) struct Pace {
    /// `snapshot` or `profile`.
    pub(super) noun: &'static str,
    /// Their numbers, in order.
    pub(super) compared: Vec<usize>,
    /// From the first to the last, if they have times.
    pub(super) time: Option<Duration>,
}

impl Pace {
    fn steps(&self) -> u64 {
        (self.compared[self.compared.len() - 1] - self.compared[0]) as u64
    }

    fn per_second(&self, growth: u64) -> Option<f64> {
        self.time.filter(|time| !time.is_zero()).map(|time| growth as f64 / time.as_secs_f64())
    }

    /// Such as `+3.0 MiB, 512.0 KiB a second; still growing`.
    pub(super) fn words(&self, growth: u64, trend: Option<Trend>) -> String {
        let rate = |bytes: f64, unit| format!(", {} {unit}", size_in_words(bytes.round() as u64));
        let rate = match self.per_second(growth) {
            Some(bytes) if self.time >= Some(HOURLY_FROM) => rate(3600.0 * bytes, "an hour"),
            Some(bytes) => rate(bytes, "a second"),
            None if self.steps() > 1 => {
                rate(growth as f64 / self.steps() as f64, &format!("a {}", self.noun))
            }
            None => String::new(),
        };
        let trend = match trend {
            Some(Trend::Growing) => "; still growing".to_owned(),
            Some(Trend::Levelled(at)) => format!("; level since {} {}", self.noun, self.compared[at]),
            None => String::new(),
        };
        painted(GROWTH, &change_in_words(growth.into())) + &rate + &trend
    }

    pub(super) fn json(&self, growth: u64, trend: Option<Trend>) -> Value {
        let (trend, level_since) = match trend {
            Some(Trend::Growing) => (Some("growing"), None),
            Some(Trend::Levelled(at)) => (Some("levelled"), Some(self.compared[at])),
            None => (None, None),
        };
        json!({"growth_bytes": growth, "bytes_per_second": self.per_second(growth), "trend": trend, "level_since": level_since})
    }
}

#[test]
fn only_a_new_height_is_growth() {
    assert_eq!(Trend::of(&[0, 1000, 2000]), Some(Trend::Growing));
    assert_eq!(Trend::of(&[0, 1000, 2000, 2010, 2020]), Some(Trend::Levelled(2)));
    assert_eq!(Trend::of(&[100, 500, 100, 500]), Some(Trend::Levelled(1)), "it wavers");
    assert_eq!(Trend::of(&[0, 1000, 2000, 0, 3000]), Some(Trend::Growing), "it was elsewhere once");
    assert_eq!([&[5, 900][..], &[250, 0, 0, 750], &[7, 7, 7]].map(Trend::of), [None; 3]);
}
