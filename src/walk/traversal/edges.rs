//! What the traversal does with each pointer: mark it, and queue it or not.

use super::Traversal;
use crate::graph::Label;
use crate::memory::{Address, WORD};
use crate::model::{Field, GapReason, Runtime, Sealed, SkipReason, Visitor};
use crate::walk::ledger::Skipped;
use crate::walk::marks::{Chunk, Place};
use crate::walk::options::Statics;
use crate::walk::pending::Reference;
use crate::walk::recorder::Recorder;
use crate::walk::root::Root;

/// How many words of an array are read at a time.
const SLICE: usize = 64;

/// The elements of an array from `next` to its end.
#[derive(Clone, Copy, Debug)]
pub(super) struct Run {
    array: Address,
    start: Address,
    next: u64,
    count: u64,
}

impl<R: Runtime, T: Recorder> Traversal<'_, R, T> {
    pub(super) fn add_root(&mut self, root: Root<'_>) {
        let at = Reference::root(root.address);
        if !self.is_stopped {
            let outcome =
                self.recorder.root(root.name, at.target, &mut self.scratch).and_then(|()| self.admit(at));
            self.stop_on_error(outcome, at);
        }
    }

    /// Marks a closure without queueing it, so that no route passes through it.
    /// Returns whether it was unmarked, and could be marked.
    pub(in crate::walk) fn block(&mut self, address: Address) -> bool {
        let Some(place) = Place::of(address, self.runtime.alignment()) else { return false };
        let chunk = self.marks.chunk(place).map_or_else(|| self.add_chunk(place), Ok);
        self.stop_on_error(chunk.map(drop), Reference::root(address));
        chunk.is_ok_and(|chunk| self.marks.mark(chunk, place))
    }

    /// Undoes a [`block`](Self::block) that returned true.
    pub(in crate::walk) fn unblock(&mut self, address: Address) {
        let place = Place::of(address, self.runtime.alignment());
        if let Some((chunk, place)) = place.and_then(|place| Some((self.marks.chunk(place)?, place))) {
            self.marks.flip(chunk, place);
        }
    }

    #[inline(always)]
    fn reference(&self, field: Field, target: Address) -> Reference {
        Reference { target, source: self.source, field }
    }

    #[inline(always)]
    fn follow(&mut self, field: Field, target: Address, is_weak: bool) {
        if let Err(reason) = self.recorder.edge(Label::new(field, is_weak), target, &mut self.scratch) {
            return self.stop(reason, self.reference(field, target));
        }
        let Some((place, chunk)) = Place::of(target, self.runtime.alignment())
            .and_then(|place| Some((place, self.marks.recent_chunk(place)?)))
        else {
            return self.follow_slowly(field, target);
        };
        if self.marks.is_marked(chunk, place) {
            return;
        }
        if !chunk.is_plain {
            return self.follow_slowly(field, target);
        }
        self.marks.flip(chunk, place);
        if let Err(reason) = self.pending.add(self.reference(field, target), &mut self.scratch) {
            self.stop(reason, self.reference(field, target));
        }
    }

    #[cold]
    fn follow_slowly(&mut self, field: Field, target: Address) {
        let at = self.reference(field, target);
        self.spend_time(1, at);
        if !self.is_stopped {
            let outcome = self.admit(at);
            self.stop_on_error(outcome, at);
        }
    }

    /// Decides what becomes of a pointer from its address alone.
    fn admit(&mut self, at: Reference) -> Result<(), GapReason> {
        if self.applies_rules && !at.is_root() && self.options.rules.ranges.contains(at.target) {
            self.ledger.skip(SkipReason::Rule, at, Skipped::Unread);
            return Ok(());
        }
        if let Some(range) = self.statics.registered_at(at.target) {
            return self.ledger.count_range(range, at, &mut self.scratch);
        }
        let place = Place::of(at.target, self.runtime.alignment());
        let Some(place) = place.filter(|_| at.target != Address::default()) else {
            self.ledger.gap(if place.is_some() { GapReason::Null } else { GapReason::Misaligned }.into(), at);
            return Ok(());
        };
        let chunk = match self.marks.chunk(place) {
            Some(chunk) => chunk,
            // Wild pointers must not each cost a chunk of marks.
            None => match self.memory.read(at.target, &mut [0]) {
                Ok(()) => self.add_chunk(place)?,
                Err(error) => {
                    self.ledger.gap(error.into(), at);
                    return Ok(());
                }
            },
        };
        if !self.marks.mark(chunk, place) {
            return Ok(());
        }
        self.memory.expect(at.target);
        if self.statics.images.contains(at.target) {
            self.scratch.push(&mut self.pending_in_images, at)
        } else {
            self.pending.add(at, &mut self.scratch)
        }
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

    /// Scans one more slice of a long array, if any is left.
    pub(super) fn resume_run(&mut self) -> bool {
        self.runs.pop().is_some_and(|run| {
            self.scan(run);
            true
        })
    }

    /// Scans a slice and puts off the rest, which keeps the work list short.
    fn scan(&mut self, mut run: Run) {
        self.source = run.array;
        while self.scan_slice(&mut run) && run.next < run.count && !self.is_stopped {
            if T::ALLOWS_DELAY {
                let outcome = self.scratch.push(&mut self.runs, run);
                return self.stop_on_error(outcome, self.reference(Field::element(run.next), run.array));
            }
        }
    }

    /// Returns whether the slice was readable.
    fn scan_slice(&mut self, run: &mut Run) -> bool {
        let mut buffer = [0; SLICE * WORD];
        let first = run.start.plus(run.next.saturating_mul(WORD as u64));
        let mut slice = &mut buffer[..(run.count - run.next).min(SLICE as u64) as usize * WORD];
        // Keep the words that come before an unreadable one.
        while let Err(error) = self.memory.read(first, slice) {
            if slice.len() == WORD {
                self.ledger.gap(error.into(), self.reference(Field::element(run.next), first));
                return false;
            }
            slice = &mut slice[..WORD];
        }
        for word in slice.chunks_exact(WORD) {
            let word = usize::from_ne_bytes(std::array::from_fn(|byte| word[byte]));
            if let Some(target) = self.runtime.reference(word as u64) {
                self.follow(Field::element(run.next), target, false);
            }
            run.next += 1;
        }
        self.spend_time((slice.len() / WORD) as u64, self.reference(Field::element(run.next), run.array));
        true
    }
}

impl<R, T> Sealed for Traversal<'_, R, T> {}

impl<R: Runtime, T: Recorder> Visitor for Traversal<'_, R, T> {
    #[inline(always)]
    fn pointer(&mut self, field: Field, target: Address) {
        self.follow(field, target, false);
    }

    fn array(&mut self, start: Address, count: u64) {
        if count > 0 {
            self.scan(Run { array: self.source, start, next: 0, count });
        }
    }

    fn weak(&mut self, field: Field, target: Address) {
        if self.options.follows_weak {
            self.follow(field, target, true);
        } else {
            self.ledger.skip(SkipReason::Weak, self.reference(field, target), Skipped::Unread);
        }
    }

    fn thread(&mut self, field: Field, target: Address) {
        self.ledger.skip(SkipReason::Thread, self.reference(field, target), Skipped::Unread);
    }

    fn external(&mut self, identity: Address, bytes: Option<u64>) {
        let outcome = self.ledger.count_external(identity, bytes, &mut self.scratch);
        self.stop_on_error(outcome, Reference::root(self.source));
    }

    #[inline(always)]
    fn follows_code(&self) -> bool {
        self.policy() == Statics::EnterAndFollowCode
    }

    fn has_enough(&mut self) -> bool {
        self.spend_time(SLICE as u64, Reference::root(self.source));
        self.is_stopped
    }
}

/// The visitor for a closure that a rule on fields names.
pub(super) struct FieldFilter<'t, 'w, R, T> {
    pub(super) traversal: &'t mut Traversal<'w, R, T>,
    pub(super) type_key: u64,
}

impl<R: Runtime, T: Recorder> FieldFilter<'_, '_, R, T> {
    fn passes(&mut self, field: Field, target: Address) -> bool {
        let (walk, Some(number)) = (&mut *self.traversal, field.number()) else { return true };
        let at = walk.reference(field, target);
        match walk.judge().skips_field(self.type_key, number, &mut walk.verdicts, &mut walk.scratch) {
            Ok(false) => return true,
            Ok(true) => walk.ledger.skip(SkipReason::Rule, at, Skipped::Unread),
            Err(reason) => walk.stop(reason, at),
        }
        false
    }
}

impl<R, T> Sealed for FieldFilter<'_, '_, R, T> {}

impl<R: Runtime, T: Recorder> Visitor for FieldFilter<'_, '_, R, T> {
    fn pointer(&mut self, field: Field, target: Address) {
        if self.passes(field, target) {
            self.traversal.pointer(field, target);
        }
    }

    fn array(&mut self, start: Address, count: u64) {
        self.traversal.array(start, count);
    }

    fn weak(&mut self, field: Field, target: Address) {
        if self.passes(field, target) {
            self.traversal.weak(field, target);
        }
    }

    fn thread(&mut self, field: Field, target: Address) {
        self.traversal.thread(field, target);
    }

    fn external(&mut self, identity: Address, bytes: Option<u64>) {
        self.traversal.external(identity, bytes);
    }

    fn follows_code(&self) -> bool {
        self.traversal.follows_code()
    }

    fn has_enough(&mut self) -> bool {
        self.traversal.has_enough()
    }
}
