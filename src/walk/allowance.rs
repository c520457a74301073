//! What a walk has left of its budgets, for work that follows it while the heap is held still.
#![cfg_attr(not(feature = "track"), expect(dead_code))]

use std::time::Instant;

use super::scratch::Scratch;
use crate::model::GapReason;

#[derive(Debug)]
pub(crate) struct Allowance {
    pub(super) deadline: Option<Instant>,
    /// `None` if there is no limit.
    pub(super) scratch: Option<Scratch>,
}

impl Allowance {
    pub(crate) fn unlimited() -> Self {
        Self { deadline: None, scratch: None }
    }

    pub(crate) fn is_unlimited(&self) -> bool {
        self.deadline.is_none() && self.scratch.is_none()
    }

    pub(crate) fn check_time(&self) -> Result<(), GapReason> {
        if self.deadline.is_some_and(|deadline| Instant::now() >= deadline) {
            return Err(GapReason::TimeBudget);
        }
        Ok(())
    }

    pub(crate) fn charge(&mut self, bytes: usize) -> Result<(), GapReason> {
        self.scratch.as_mut().map_or(Ok(()), |scratch| scratch.charge(bytes))
    }
}
