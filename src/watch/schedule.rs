//! When a snapshot is due, for watchers and for `heapwalk run`.

use std::time::{Duration, Instant};

use super::cgroup::Cgroup;

/// How often memory is looked at, and anything else that sends no signal.
const LONGEST_WAIT: Duration = Duration::from_millis(50);
/// The tenths of a limit that each make a snapshot due.
const FIRST_STEP: u64 = 5;
const LAST_STEP: u64 = 9;
/// Memory that swings with each collection must not make snapshots without end.
const BEFORE_A_STEP_COUNTS_AGAIN: Duration = Duration::from_secs(60);

/// The reasons for a snapshot.
#[derive(Debug)]
pub struct Schedule {
    /// The interval, and when the next ends.
    every: Option<(Duration, Instant)>,
    above: Option<u64>,
    limit: Option<(u64, Steps)>,
    cgroup: Option<(Cgroup, Steps)>,
    is_requested: bool,
}

impl Schedule {
    /// One is due at each interval from `now`.
    pub fn new(every: Option<Duration>, now: Instant) -> Self {
        let every = every.and_then(|interval| Some((interval, now.checked_add(interval)?)));
        Self { every, above: None, limit: None, cgroup: None, is_requested: false }
    }

    /// Also when the resident set passes so many bytes, and whenever it has grown by another quarter.
    #[cfg(feature = "toolkit")]
    pub fn above(self, bytes: Option<u64>) -> Self {
        Self { above: bytes, ..self }
    }

    /// Also as the resident set nears so many bytes.
    pub fn nearing(self, bytes: Option<u64>) -> Self {
        Self { limit: bytes.map(|bytes| (bytes, Steps::default())), ..self }
    }

    /// Also as this cgroup nears its limit.
    pub fn within(self, cgroup: Option<Cgroup>) -> Self {
        Self { cgroup: cgroup.map(|cgroup| (cgroup, Steps::default())), ..self }
    }

    /// Makes one due now.
    pub fn request(&mut self) {
        self.is_requested = true;
    }

    /// Until it should be asked again.
    pub fn time_to_wait(&self, now: Instant) -> Duration {
        self.every.map_or(LONGEST_WAIT, |(_, next)| next.saturating_duration_since(now).min(LONGEST_WAIT))
    }

    /// It counts as taken then. Intervals that were missed are not made up for.
    pub fn is_due(&mut self, now: Instant, resident_bytes: impl FnOnce() -> Option<u64>) -> bool {
        let mut is_due = std::mem::take(&mut self.is_requested);
        if let Some((interval, next)) = self.every.as_mut().filter(|(_, next)| *next <= now) {
            *next = Some(*next + *interval).filter(|&next| next > now).unwrap_or(now + *interval);
            is_due = true;
        }
        if let Some(resident) = (self.above.is_some() || self.limit.is_some()).then(resident_bytes).flatten()
        {
            if self.above.is_some_and(|threshold| resident > threshold) {
                // So a program that keeps growing gives a series, and one that stays large does not fill the disk.
                self.above = Some(resident + resident / 4);
                is_due = true;
            }
            is_due |=
                self.limit.as_mut().is_some_and(|(limit, steps)| steps.has_climbed(resident, *limit, now));
        }
        if let Some((cgroup, steps)) = &mut self.cgroup {
            is_due |= cgroup.usage().is_some_and(|usage| steps.has_climbed(usage.bytes, usage.limit, now));
        }
        is_due
    }
}

/// The tenth of a limit that made the last snapshot due, and when.
#[derive(Debug, Default)]
struct Steps(Option<(u64, Instant)>);

impl Steps {
    fn has_climbed(&mut self, bytes: u64, limit: u64, now: Instant) -> bool {
        let step = (u128::from(bytes) * 10 / u128::from(limit.max(1))).min(LAST_STEP.into()) as u64;
        match &mut self.0 {
            Some((reached, since)) if step <= *reached => {
                if now.duration_since(*since) >= BEFORE_A_STEP_COUNTS_AGAIN {
                    *reached = (step + 1).min(*reached);
                }
                false
            }
            _ if step < FIRST_STEP => false,
            last => {
                *last = Some((step, now));
                true
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SECOND: Duration = Duration::from_secs(1);

    #[test]
    fn missed_intervals_give_one_snapshot() {
        let start = Instant::now();
        let mut schedule = Schedule::new(Some(2 * SECOND), start);
        let due = [1, 2, 3, 9, 10, 11].map(|seconds| schedule.is_due(start + seconds * SECOND, || None));
        assert_eq!(due, [false, true, false, true, false, true]);
    }

    #[test]
    fn a_threshold_rises_by_a_quarter() {
        let mut schedule = Schedule { above: Some(100), ..Schedule::new(None, Instant::now()) };
        let due = [100, 120, 150, 90, 151].map(|bytes| schedule.is_due(Instant::now(), || Some(bytes)));
        assert_eq!(due, [false, true, false, false, true]);
    }

    #[test]
    fn each_tenth_near_a_limit_counts_once_until_memory_has_been_well_below_it() {
        let start = Instant::now();
        let mut schedule = Schedule::new(None, start).nearing(Some(100));
        let mut due = |seconds: u32, sizes: &[u64]| {
            let now = start + seconds * SECOND;
            Vec::from_iter(sizes.iter().copied().filter(|&bytes| schedule.is_due(now, || Some(bytes))))
        };
        assert_eq!(due(0, &[10, 49, 50, 59, 75, 10, 75, 80, 95, 500]), [50, 75, 80, 95]);
        assert_eq!(due(100, &[89, 91, 10, 45, 55]), [55]);
    }
}
