//! The work list: a short queue, whose objects are being prefetched, in front
//! of a stack.

use super::scratch::Scratch;
use crate::memory::{Address, prefetch};
use crate::model::{Field, GapReason, Runtime, TypeHint};

/// So many objects are decoded between a prefetch and its use, if there are so many.
const AHEAD: usize = 16;
/// The queue may grow further, so that few pointers take the longer way through the stack.
/// It is never full, so that the last one taken is not yet overwritten.
const RING: usize = 64;

/// A pointer that was found.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Reference {
    pub(super) target: Address,
    /// Null for a root.
    pub(super) source: Address,
    pub(super) link: Link,
}

/// The rest of a [`Reference`], in one word.
#[derive(Clone, Copy, Debug, Default)]
#[repr(align(8))]
pub(super) struct Link {
    pub(super) field: Field,
    pub(super) target_hint: TypeHint,
    pub(super) source_hint: TypeHint,
}

impl Reference {
    pub(super) fn root(target: Address, target_hint: TypeHint) -> Self {
        Self { target, link: Link { target_hint, ..Link::default() }, ..Self::default() }
    }

    pub(super) fn is_root(&self) -> bool {
        self.source == Address::default()
    }
}

#[derive(Debug)]
pub(super) struct Pending {
    // An array for each member: only the target is read on the short path, and
    // a wide load of what was just stored in pieces would stall.
    targets: [Address; RING],
    sources: [Address; RING],
    links: [Link; RING],
    added: usize,
    taken: usize,
    stack: Vec<Reference>,
}

impl Default for Pending {
    fn default() -> Self {
        let (addresses, links) = ([Address::default(); RING], [Link::default(); RING]);
        Self { targets: addresses, sources: addresses, links, added: 0, taken: 0, stack: Vec::new() }
    }
}

impl Pending {
    #[inline(always)]
    pub(super) fn add<R: Runtime>(
        &mut self,
        reference: Reference,
        scratch: &mut Scratch,
    ) -> Result<(), GapReason> {
        if self.queued() < RING - 1 {
            self.enqueue::<R>(reference);
            Ok(())
        } else {
            scratch.push(&mut self.stack, reference)
        }
    }

    #[inline(always)]
    pub(super) fn take<R: Runtime>(&mut self) -> Option<Address> {
        if self.queued() < AHEAD {
            match self.stack.pop() {
                Some(reference) => self.enqueue::<R>(reference),
                None if self.queued() == 0 => return None,
                None => {}
            }
        }
        let target = self.targets[self.taken % RING];
        self.taken = self.taken.wrapping_add(1);
        Some(target)
    }

    /// The whole reference whose target was taken last.
    #[inline(always)]
    pub(super) fn last_taken(&self) -> Reference {
        let slot = self.taken.wrapping_sub(1) % RING;
        Reference { target: self.targets[slot], source: self.sources[slot], link: self.links[slot] }
    }

    #[inline(always)]
    fn queued(&self) -> usize {
        self.added.wrapping_sub(self.taken)
    }

    #[inline(always)]
    fn enqueue<R: Runtime>(&mut self, reference: Reference) {
        let slot = self.added % RING;
        (self.targets[slot], self.sources[slot], self.links[slot]) =
            (reference.target, reference.source, reference.link);
        self.added = self.added.wrapping_add(1);
        for &offset in R::PREFETCH_OFFSETS {
            prefetch(Address::new(reference.target.get().wrapping_add_signed(offset)));
        }
    }
}
