//! The work list: a short queue, whose closures are being prefetched, in front
//! of a stack.

use super::scratch::Scratch;
use crate::memory::{Address, Memory};
use crate::model::{ClosureFlags, Field, GapReason};

/// How many closures are decoded between a prefetch and its use.
const AHEAD: usize = 16;

/// A pointer that was found.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Reference {
    pub(super) target: Address,
    /// Null for a root.
    pub(super) source: Address,
    pub(super) field: Field,
    /// What the target's address alone says about it.
    pub(super) flags: ClosureFlags,
}

impl Reference {
    pub(super) fn is_root(&self) -> bool {
        self.source == Address::default()
    }
}

#[derive(Debug, Default)]
pub(super) struct Pending {
    queue: [Reference; AHEAD],
    added: usize,
    taken: usize,
    stack: Vec<Reference>,
}

impl Pending {
    #[inline(always)]
    pub(super) fn add(
        &mut self,
        reference: Reference,
        memory: &Memory,
        scratch: &mut Scratch,
    ) -> Result<(), GapReason> {
        if self.has_room() {
            self.enqueue(reference, memory);
            Ok(())
        } else {
            scratch.push(&mut self.stack, reference)
        }
    }

    #[inline(always)]
    pub(super) fn take(&mut self, memory: &Memory) -> Option<Reference> {
        if self.has_room() {
            match self.stack.pop() {
                Some(reference) => self.enqueue(reference, memory),
                None if self.added == self.taken => return None,
                None => {}
            }
        }
        let reference = self.queue[self.taken % AHEAD];
        self.taken = self.taken.wrapping_add(1);
        Some(reference)
    }

    #[inline(always)]
    fn has_room(&self) -> bool {
        self.added.wrapping_sub(self.taken) < AHEAD
    }

    #[inline(always)]
    fn enqueue(&mut self, reference: Reference, memory: &Memory) {
        self.queue[self.added % AHEAD] = reference;
        self.added = self.added.wrapping_add(1);
        memory.prefetch(reference.target);
    }
}
