//! What the traversal does with each pointer: mark it, and queue it or not.

use super::Traversal;
use super::arrays::SLICE;
use crate::graph::EdgeTag;
use crate::memory::Address;
use crate::model::{Buffer, Elements, External, Field, GapReason, Hint, Runtime, Sink, SkipReason, Visitor};
use crate::walk::ledger::Skipped;
use crate::walk::marks::{Chunk, Place};
use crate::walk::options::Statics;
use crate::walk::pending::{Link, Reference};
use crate::walk::recorder::Recorder;
use crate::walk::root::Root;

impl<R: Runtime, T: Recorder> Traversal<'_, R, T> {
    pub(super) fn add_root(&mut self, root: Root<'_>) {
        let at = Reference::root(root.address, root.hint(self.runtime));
        if !self.is_stopped {
            let outcome =
                self.recorder.root(root.name, at.target, &mut self.scratch).and_then(|()| self.admit(at));
            self.stop_on_error(outcome, at);
        }
    }

    /// Marks a closure without queueing it, so that no route passes through it.
    /// Returns whether it was unmarked, and could be marked.
    pub(in crate::walk) fn block(&mut self, address: Address, hint: Hint) -> bool {
        let outcome = match Place::of(address, self.runtime.alignment()) {
            None if hint == Hint::NONE => Ok(false),
            None => self.marks.mark_misaligned(address, &mut self.scratch),
            Some(place) => (self.marks.chunk(place).map_or_else(|| self.add_chunk(place), Ok))
                .map(|chunk| self.marks.mark(chunk, place)),
        };
        self.stop_on_error(outcome.map(drop), Reference::root(address, hint));
        outcome == Ok(true)
    }

    #[inline(always)]
    pub(super) fn reference(&self, field: Field, target: Address, target_hint: Hint) -> Reference {
        let source_hint = if R::HAS_HINTS { self.source_hint } else { Hint::NONE };
        Reference { target, source: self.source, link: Link { field, target_hint, source_hint } }
    }

    /// For a gap that lies in no field.
    pub(super) fn at_source(&self) -> Reference {
        Reference::root(self.source, Hint::NONE)
    }

    #[inline(always)]
    fn follow(&mut self, field: Field, target: Address, hint: Hint, is_weak: bool) {
        if let Err(reason) = self.recorder.edge(EdgeTag::new(field, is_weak), target, &mut self.scratch) {
            return self.stop(reason, self.reference(field, target, hint));
        }
        let Some((place, chunk)) = Place::of(target, self.runtime.alignment())
            .and_then(|place| Some((place, self.marks.recent_chunk(place)?)))
        else {
            return self.follow_slowly(field, target, hint);
        };
        if self.marks.is_marked(chunk, place) {
            return;
        }
        if !chunk.is_plain {
            return self.follow_slowly(field, target, hint);
        }
        self.marks.flip(chunk, place);
        if let Err(reason) = self.pending.add::<R>(self.reference(field, target, hint), &mut self.scratch) {
            self.stop(reason, self.reference(field, target, hint));
        }
    }

    #[cold]
    fn follow_slowly(&mut self, field: Field, target: Address, hint: Hint) {
        let at = self.reference(field, target, hint);
        self.spend_time(1, at);
        if !self.is_stopped {
            let outcome = self.admit(at);
            self.stop_on_error(outcome, at);
        }
    }

    /// Decides what becomes of a pointer from its address alone.
    pub(super) fn admit(&mut self, at: Reference) -> Result<(), GapReason> {
        if self.is_off_limits(at)? || !self.mark(at)? {
            return Ok(());
        }
        self.memory.expect(at.target);
        if self.statics.images.contains(at.target) {
            self.scratch.push(&mut self.pending_in_images, at)
        } else {
            self.pending.add::<R>(at, &mut self.scratch)
        }
    }

    pub(super) fn is_skipped_by_address(&self, at: Reference) -> bool {
        self.applies_rules && !at.is_root() && self.options.rules.ranges.contains(at.target)
    }

    /// Accounts for a target that must not be read.
    pub(super) fn is_off_limits(&mut self, at: Reference) -> Result<bool, GapReason> {
        if self.is_skipped_by_address(at) {
            self.ledger.skip(SkipReason::Rule, at, Skipped::Unread);
            return Ok(true);
        }
        let Some(range) = self.statics.registered_at(at.target) else { return Ok(false) };
        self.ledger.count_range(range, at, &mut self.scratch).map(|()| true)
    }

    /// Returns whether the target was unmarked. Where no closure can be, that is a gap.
    pub(super) fn mark(&mut self, at: Reference) -> Result<bool, GapReason> {
        let place = Place::of(at.target, self.runtime.alignment());
        let chunk = place.and_then(|place| self.marks.chunk(place));
        let fault = match (place, chunk) {
            _ if at.target == Address::default() => Some(GapReason::Null.into()),
            (None, _) if at.link.target_hint == Hint::NONE => Some(GapReason::Misaligned.into()),
            // Wild pointers must not each cost memory.
            (_, None) => self.memory.read(at.target, &mut [0]).err().map(Into::into),
            _ => None,
        };
        if let Some(fault) = fault {
            self.ledger.gap(fault, at);
            return Ok(false);
        }
        let Some(place) = place else { return self.marks.mark_misaligned(at.target, &mut self.scratch) };
        let chunk = chunk.map_or_else(|| self.add_chunk(place), Ok)?;
        Ok(self.marks.mark(chunk, place))
    }

    fn add_chunk(&mut self, place: Place) -> Result<Chunk, GapReason> {
        let range = place.chunk_range(self.runtime.alignment());
        let is_plain = range.start != Address::default()
            && !self.memory.is_batched()
            && !self.statics.images.overlaps(&range)
            && !self.options.rules.ranges.overlaps(&range)
            && self.statics.registered_within(&range).is_none();
        self.scratch.charge(T::LATER_BYTES_PER_CHUNK)?;
        self.marks.add_chunk(place, is_plain, &mut self.scratch)
    }

    #[inline(never)]
    fn skip_or_follow(&mut self, field: Field, target: Address, hint: Hint, reason: SkipReason) {
        if reason == SkipReason::Weak && self.options.follows_weak && self.applies_rules {
            self.follow(field, target, hint, true);
        } else {
            self.ledger.skip(reason, self.reference(field, target, hint), Skipped::Unread);
        }
    }
}

impl<R: Runtime, T: Recorder> Sink for Traversal<'_, R, T> {
    #[inline(always)]
    fn edge(&mut self, field: Field, target: Address, hint: Hint, skip: Option<SkipReason>) {
        match skip {
            None => self.follow(field, target, hint, false),
            Some(reason) => self.skip_or_follow(field, target, hint, reason),
        }
    }

    fn elements(&mut self, elements: Elements) {
        self.begin_run(elements);
    }

    fn buffer(&mut self, field: Field, buffer: Buffer) {
        let at = self.reference(field, buffer.start, Hint::OTHER);
        self.spend_time(1, at);
        if !self.is_stopped {
            let outcome = self.admit_buffer(at, buffer);
            self.stop_on_error(outcome, at);
        }
    }

    fn outside(&mut self, identity: Address, size: External) {
        let outcome = self.ledger.count_external(identity, size, &mut self.scratch);
        self.stop_on_error(outcome, self.at_source());
    }
}

impl<R: Runtime, T: Recorder> Visitor for Traversal<'_, R, T> {
    #[inline(always)]
    fn follows_code(&self) -> bool {
        self.policy() == Statics::EnterAndFollowCode
    }

    fn has_enough(&mut self) -> bool {
        self.spend_time(SLICE as u64, self.at_source());
        self.is_stopped
    }
}
