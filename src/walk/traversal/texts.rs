//! Excerpts and labels, for those who ask.

use std::ops::Range;

use super::Traversal;
use crate::graph::{LONGEST_EXCERPT, cut_label};
use crate::memory::Address;
use crate::model::{GapReason, Header, Kind, Runtime};
use crate::walk::labels::label;
use crate::walk::recorder::Recorder;

impl<R: Runtime, T: Recorder> Traversal<'_, R, T> {
    pub(super) fn takes_labels(&self) -> bool {
        !T::ALLOWS_DELAY && !self.options.rules.labels.is_empty()
    }

    pub(super) fn take_label(&mut self, object: Address, rule: Option<u32>) -> Result<(), GapReason> {
        let Some(rule) = rule.filter(|_| self.takes_labels()) else { return Ok(()) };
        match &*label(&self.options.rules.labels[rule as usize].1, self.runtime, self.memory, object)? {
            "" => Ok(()),
            label => self.recorder.label(&cut_label(label)?, &mut self.scratch),
        }
    }

    pub(super) fn takes_excerpts(&self) -> bool {
        !T::ALLOWS_DELAY && self.options.excerpt_bytes > 0
    }

    /// One that cannot be read is left out. No number depends on it.
    pub(super) fn take_excerpt(
        &mut self,
        header: &Header,
        payload: impl FnOnce() -> Option<Range<Address>>,
    ) -> Result<(), GapReason> {
        let is_wanted = self.takes_excerpts()
            && header.kind == Kind::Bytes
            && !header.is_static()
            && !header.is_scattered();
        let Some(payload) = is_wanted.then(payload).flatten() else { return Ok(()) };
        let length =
            payload.end.get().saturating_sub(payload.start.get()).min(self.options.excerpt_bytes as u64);
        let bytes = &mut [0; LONGEST_EXCERPT][..length as usize];
        match self.memory.read(payload.start, bytes) {
            Ok(()) => {
                self.recorder.text(self.memory.text_of_bytes(bytes).trim_end_matches('\0'), &mut self.scratch)
            }
            Err(_) => Ok(()),
        }
    }
}
