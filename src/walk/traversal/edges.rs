//! What the traversal does with each pointer: mark it, and queue it or not.

use super::Traversal;
use super::arrays::SLICE;
use crate::graph::EdgeTag;
use crate::memory::Address;
use crate::model::{
    Buffer, Elements, External, Field, GapReason, Header, LIKELY_ADDRESSES, Runtime, Sink, SkipReason,
    TypeHint, Visitor,
};
use crate::walk::marks::{Chunk, Place};
use crate::walk::options::Statics;
use crate::walk::pending::{Link, Reference};
use crate::walk::recorder::Recorder;
use crate::walk::root::Root;
use crate::walk::size_so_far::Skipped;

impl<R: Runtime, T: Recorder> Traversal<'_, R, T> {
    pub(super) fn add_root(&mut self, root: Root<'_>) {
        let at = Reference::root(root.address, root.hint(self.runtime));
        if !self.is_stopped {
            let outcome = self.recorder.root(root, &mut self.scratch).and_then(|()| self.admit(at));
            self.stop_on_error(outcome, at);
        }
    }

    /// Marks an object without queueing it, so that no route passes through it.
    /// Returns whether it was unmarked, and could be marked.
    pub(in crate::walk) fn block(&mut self, address: Address, hint: TypeHint) -> bool {
        let at = Reference::root(address, hint);
        let outcome = match self.place(address) {
            None if hint == TypeHint::NONE => Ok(false),
            _ => self.mark_unchecked(at),
        };
        self.stop_on_error(outcome.map(drop), at);
        outcome == Ok(true)
    }

    #[inline(always)]
    fn place(&self, address: Address) -> Option<Place> {
        match R::HAS_HINTS {
            true => self.marks.grid().place(address),
            false => Place::without_hints(address, self.runtime.alignment()),
        }
    }

    #[inline(always)]
    pub(super) fn reference(&self, field: Field, target: Address, target_hint: TypeHint) -> Reference {
        let source_hint = if R::HAS_HINTS { self.source_hint } else { TypeHint::NONE };
        Reference { target, source: self.source, link: Link { field, target_hint, source_hint } }
    }

    /// For a gap that lies in no field.
    pub(super) fn at_source(&self) -> Reference {
        Reference::root(self.source, TypeHint::NONE)
    }

    #[inline(always)]
    fn follow(&mut self, field: Field, target: Address, hint: TypeHint, is_weak: bool) {
        if let Err(reason) = self.recorder.edge(EdgeTag::new(field, is_weak), target, &mut self.scratch) {
            return self.stop(reason, self.reference(field, target, hint));
        }
        let Some((place, chunk)) =
            self.place(target).and_then(|place| Some((place, self.marks.recent_chunk(place)?)))
        else {
            return self.follow_slowly(field, target, hint);
        };
        if let found @ 1.. = self.marks.get(chunk, place) {
            if R::HAS_HINTS && (Some(found) != place.mark_for(hint) || chunk.has_rare_hint()) {
                self.meet_again(field, target, hint);
            }
            return;
        }
        let Some(mark) = chunk.plain_mark_for(hint) else {
            return self.follow_slowly(field, target, hint);
        };
        self.marks.set(chunk, place, mark);
        if let Err(reason) = self.pending.add::<R>(self.reference(field, target, hint), &mut self.scratch) {
            self.stop(reason, self.reference(field, target, hint));
        }
    }

    /// The short path of an interior pointer, whose base needs only to be marked and queued.
    /// Returns whether it was one.
    #[inline(always)]
    pub(super) fn passes_to_base(&mut self, cache: &mut R::Cache, header: Header) -> bool {
        header.base().is_some_and(|(base, _)| self.moves_quickly(cache, base))
    }

    #[inline(never)]
    fn moves_quickly(&mut self, cache: &mut R::Cache, base: Address) -> bool {
        let at = self.pending.last_taken();
        let plain = self.place(base).and_then(|place| {
            let chunk = self.marks.recent_chunk(place)?;
            Some((chunk, place, chunk.plain_mark_for(TypeHint::NONE)?))
        });
        let Some((chunk, place, mark)) = plain.filter(|_| !self.is_stopped) else { return false };
        if !self.runtime.header(cache, self.memory, base).is_ok_and(|header| header.base().is_none()) {
            return false;
        }
        self.spend_time(1, at);
        let mut outcome = self.recorder.alias(at.target, base, &mut self.scratch);
        if outcome.is_ok() && self.marks.get(chunk, place) == 0 {
            self.marks.set(chunk, place, mark);
            outcome = self.pending.add::<R>(Reference { target: base, ..at }, &mut self.scratch);
        }
        self.stop_on_error(outcome, at);
        true
    }

    #[cold]
    fn follow_slowly(&mut self, field: Field, target: Address, hint: TypeHint) {
        let at = self.reference(field, target, hint);
        self.spend_time(1, at);
        if !self.is_stopped {
            let outcome = self.admit(at);
            self.stop_on_error(outcome, at);
        }
    }

    /// For a marked target, whose first pointer may have had another hint.
    #[cold]
    fn meet_again(&mut self, field: Field, target: Address, hint: TypeHint) {
        let at = self.reference(field, target, hint);
        let outcome = self.mark_unchecked(at).map(drop);
        self.stop_on_error(outcome, at);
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
            self.so_far.skip(SkipReason::Rule, at, Skipped::Unread);
            return Ok(true);
        }
        let Some(range) = self.statics.registered_at(at.target) else { return Ok(false) };
        self.so_far.count_range(range, at, &mut self.scratch).map(|()| true)
    }

    /// Returns whether the target was unmarked. Where no object can be, that is a gap.
    pub(super) fn mark(&mut self, at: Reference) -> Result<bool, GapReason> {
        let place = self.place(at.target);
        let chunk = place.and_then(|place| self.marks.chunk(place));
        let fault = match (place, chunk) {
            _ if at.target == Address::default() => Some(GapReason::Null.into()),
            (None, _) if at.link.target_hint == TypeHint::NONE => Some(GapReason::Misaligned.into()),
            // Wild pointers must not each cost memory.
            (_, None) => self.memory.read(at.target, &mut [0]).err().map(Into::into),
            _ => None,
        };
        if let Some(fault) = fault {
            self.so_far.gap(fault, at);
            return Ok(false);
        }
        self.mark_unchecked(at)
    }

    /// Returns whether the target was unmarked.
    fn mark_unchecked(&mut self, at: Reference) -> Result<bool, GapReason> {
        let hint = at.link.target_hint;
        let first_hint = match self.place(at.target) {
            None => self.marks.mark_misaligned(at.target, hint, &mut self.scratch)?,
            Some(place) => {
                let chunk = self.marks.chunk(place).map_or_else(|| self.add_chunk(place), Ok)?;
                self.marks.mark(at.target, (chunk, place), hint, &mut self.scratch)?
            }
        };
        if let Some(first_hint) = first_hint.filter(|&first_hint| first_hint != hint) {
            self.scratch.push(&mut self.disagreements, (at, first_hint))?;
        }
        Ok(first_hint.is_none())
    }

    /// Marks a buffer, for its node's sake. Returns whether no object lies there.
    pub(super) fn mark_buffer(&mut self, at: Reference) -> Result<bool, GapReason> {
        let is_free = !self.marks.contains(at.target);
        Ok(is_free && self.mark_unchecked(Reference::root(at.target, TypeHint::NONE))?)
    }

    fn add_chunk(&mut self, place: Place) -> Result<Chunk, GapReason> {
        let range = self.marks.grid().chunk_range(place);
        let is_plain = range.start != Address::default()
            && !self.memory.is_batched()
            && !self.statics.images.overlaps(&range)
            && !self.options.rules.ranges.overlaps(&range)
            && self.statics.registered_within(&range).is_none();
        self.scratch.charge(T::LATER_BYTES_PER_CHUNK)?;
        self.marks.add_chunk(place, is_plain, &mut self.scratch)
    }

    #[inline(never)]
    fn skip_or_follow(&mut self, field: Field, target: Address, hint: TypeHint, reason: SkipReason) {
        if reason == SkipReason::Weak && self.options.follows_weak && self.applies_rules {
            self.follow(field, target, hint, true);
        } else {
            self.so_far.skip(reason, self.reference(field, target, hint), Skipped::Unread);
        }
    }
}

impl<R: Runtime, T: Recorder> Sink for Traversal<'_, R, T> {
    fn outside(&mut self, identity: Address, size: External) {
        let counted = self.so_far.count_external(identity, size, &mut self.scratch);
        let outcome = counted.and_then(|()| self.recorder.external(identity, &mut self.scratch));
        self.stop_on_error(outcome, self.at_source());
    }
}

impl<R: Runtime, T: Recorder> Visitor for Traversal<'_, R, T> {
    #[inline(always)]
    fn edge(&mut self, field: Field, target: Address, hint: TypeHint, skip: Option<SkipReason>) {
        let hint = if R::HAS_HINTS { hint } else { TypeHint::NONE };
        match skip {
            None => self.follow(field, target, hint, false),
            Some(reason) => self.skip_or_follow(field, target, hint, reason),
        }
    }

    #[inline(always)]
    fn takes_names(&self) -> bool {
        T::TAKES_NAMES
    }

    #[inline(always)]
    fn named(&mut self, field: Field, target: Address, name: impl FnOnce() -> Option<String>) {
        self.follow(field, target, TypeHint::NONE, false);
        // A walk that has stopped may have logged no edge.
        if let Some(name) = (T::TAKES_NAMES && !self.is_stopped).then(name).flatten() {
            let outcome = self.recorder.name_edge(&name, &mut self.scratch);
            self.stop_on_error(outcome, self.at_source());
        }
    }

    fn unexplained(&mut self, field: Field, word: u64) {
        let target = Address::new(word);
        let is_memory = LIKELY_ADDRESSES.contains(&word)
            && !self.statics.images.contains(target)
            && self.statics.registered_at(target).is_none()
            && self.memory.read(target, &mut [0]).is_ok();
        if is_memory {
            self.so_far.gap(GapReason::UnknownSize.into(), self.reference(field, target, TypeHint::NONE));
        }
    }

    fn elements(&mut self, elements: Elements) {
        self.begin_run(elements);
    }

    fn buffer(&mut self, field: Field, buffer: Buffer) {
        let at = self.reference(field, buffer.start, TypeHint::UNKNOWN);
        self.spend_time(1, at);
        if !self.is_stopped {
            let outcome = self.admit_buffer(at, buffer);
            self.stop_on_error(outcome, at);
        }
    }

    #[inline(always)]
    fn follows_code(&self) -> bool {
        self.policy() == Statics::EnterAndFollowCode
    }

    fn has_enough(&mut self) -> bool {
        self.spend_time(SLICE as u64, self.at_source());
        self.is_stopped
    }
}
