//! When a snapshot is due.

use std::time::{Duration, Instant};

/// How often the resident set is looked at, and anything else that sends no signal.
const LONGEST_WAIT: Duration = Duration::from_millis(50);

pub(super) struct Schedule {
    /// The interval, and when the next ends.
    every: Option<(Duration, Instant)>,
    above: Option<u64>,
    pub(super) is_requested: bool,
}

impl Schedule {
    pub(super) fn new(every: Option<Duration>, above: Option<u64>, now: Instant) -> Self {
        Self {
            every: every.and_then(|interval| Some((interval, now.checked_add(interval)?))),
            above,
            is_requested: false,
        }
    }

    pub(super) fn time_to_wait(&self, now: Instant) -> Duration {
        let left = self.every.and_then(|(_, next)| next.checked_duration_since(now));
        left.map_or(LONGEST_WAIT, |left| left.min(LONGEST_WAIT))
    }

    /// It counts as taken then. Intervals that were missed are not made up for.
    pub(super) fn is_due(&mut self, now: Instant, resident_bytes: impl FnOnce() -> Option<u64>) -> bool {
        let mut is_due = std::mem::take(&mut self.is_requested);
        if let Some((interval, next)) = self.every.as_mut().filter(|(_, next)| *next <= now) {
            *next = Some(*next + *interval).filter(|&next| next > now).unwrap_or(now + *interval);
            is_due = true;
        }
        if let Some(resident) =
            self.above.and_then(|threshold| resident_bytes().filter(|&bytes| bytes > threshold))
        {
            // So a program that keeps growing gives a series, and one that stays large does not fill the disk.
            self.above = Some(resident + resident / 4);
            is_due = true;
        }
        is_due
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn missed_intervals_give_one_snapshot() {
        let (start, second) = (Instant::now(), Duration::from_secs(1));
        let mut schedule = Schedule::new(Some(2 * second), None, start);
        let due = [1, 2, 3, 9, 10, 11].map(|seconds| schedule.is_due(start + seconds * second, || None));
        assert_eq!(due, [false, true, false, true, false, true]);
    }

    #[test]
    fn a_threshold_rises_by_a_quarter() {
        let mut schedule = Schedule::new(None, Some(100), Instant::now());
        let due = [100, 120, 150, 90, 151].map(|bytes| schedule.is_due(Instant::now(), || Some(bytes)));
        assert_eq!(due, [false, true, false, false, true]);
    }
}
