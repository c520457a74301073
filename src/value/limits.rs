//! What is left of a walk's budgets, and of its time to wait for locks.

use std::cell::Cell;
use std::time::{Duration, Instant};

use super::{ValueWalker, Visit};
use crate::model::GapReason;

/// The clock is read once in so many steps.
const STEPS_PER_LOOK: u32 = 256;
const SHORTEST_SLEEP: Duration = Duration::from_micros(20);
const LONGEST_SLEEP: Duration = Duration::from_millis(1);

/// The times hold for all attempts of one call together.
#[derive(Debug)]
pub(super) struct Limits {
    max_objects: Option<u64>,
    max_scratch_bytes: Option<usize>,
    deadline: Option<Instant>,
    wait_left: Cell<Duration>,
    steps: Cell<u32>,
    /// The bytes, objects and spare bytes when the budgets last allowed them.
    allowed: Cell<[u64; 3]>,
    spent: Cell<Option<GapReason>>,
}

impl Limits {
    pub(super) fn new(options: &ValueWalker) -> Self {
        Self {
            max_objects: options.max_objects,
            max_scratch_bytes: options.max_scratch_bytes,
            deadline: options.max_time.and_then(|time| Instant::now().checked_add(time)),
            wait_left: Cell::new(options.lock_wait.unwrap_or_default()),
            steps: Cell::new(0),
            allowed: Cell::default(),
            spent: Cell::new(None),
        }
    }

    /// Repeats `attempt`, with sleeps between, until it succeeds or no time is left.
    pub(super) fn wait_for<G>(&self, attempt: impl Fn() -> Option<G>) -> Option<G> {
        let allowed =
            Some(self.wait_left.get()).filter(|left| !left.is_zero() && self.spent.get().is_none())?;
        let (start, mut sleep) = (Instant::now(), SHORTEST_SLEEP);
        let allowed = self.deadline.map_or(allowed, |end| allowed.min(end.saturating_duration_since(start)));
        let guard = loop {
            let Some(left) = allowed.checked_sub(start.elapsed()) else { break None };
            std::thread::sleep(sleep.min(left));
            sleep = LONGEST_SLEEP.min(2 * sleep);
            if let Some(guard) = attempt() {
                break Some(guard);
            }
        };
        self.wait_left.set(self.wait_left.get().saturating_sub(start.elapsed()));
        self.steps.set(0);
        guard
    }
}

impl<'a> Visit<'a> {
    pub(super) fn begin_within(&mut self, limits: &'a Limits) {
        self.limits = Some(limits);
        limits.steps.take();
        limits.allowed.take();
        limits.spent.take();
        if limits.max_objects.is_some() || limits.max_scratch_bytes.is_some() || limits.deadline.is_some() {
            self.take_care();
        }
    }

    pub(super) fn end_within(&mut self, limits: &Limits) {
        if let Some(reason) = limits.spent.get() {
            self.size.end_with(reason);
        }
    }

    /// Whether the budgets allow what was just counted. If they do not, it is taken back.
    #[inline]
    pub(crate) fn may_go_on(&mut self) -> bool {
        !self.is_careful || self.limits.is_none_or(|limits| self.is_within(limits))
    }

    #[inline(never)]
    fn is_within(&mut self, limits: &Limits) -> bool {
        limits.spent.set(limits.spent.get().or_else(|| self.exceeded(limits)));
        let size = &mut self.size;
        match limits.spent.get() {
            Some(_) => [size.bytes, size.objects, size.spare_bytes] = limits.allowed.get(),
            None => limits.allowed.set([size.bytes, size.objects, size.spare_bytes]),
        }
        limits.spent.get().is_none()
    }

    #[inline]
    fn exceeded(&self, limits: &Limits) -> Option<GapReason> {
        let objects = self.size.objects.saturating_add(self.sharing.tallied_blocks());
        let steps = limits.steps.replace(limits.steps.get().wrapping_add(1));
        if limits.max_objects.is_some_and(|most| objects > most) {
            Some(GapReason::ObjectBudget)
        } else if limits.max_scratch_bytes.is_some_and(|most| self.scratch_bytes() > most) {
            // On a scattered heap, each step can cost a new chunk of marks.
            Some(GapReason::ScratchBudget)
        } else if steps % STEPS_PER_LOOK != 0 {
            None
        } else {
            limits.deadline.filter(|&end| Instant::now() >= end).map(|_| GapReason::TimeBudget)
        }
    }

    fn scratch_bytes(&self) -> usize {
        let graph = self.graph.as_ref().map_or(0, |graph| graph.scratch_bytes());
        let rows = self.rows.as_ref().map_or(0, |rows| rows.scratch_bytes());
        self.sharing.scratch_bytes() + self.deferred.scratch_bytes() + graph + rows
    }
}
