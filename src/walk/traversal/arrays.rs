//! Runs of pointers, which are scanned in slices, and the buffers that hold some.

use super::Traversal;
use crate::graph::EdgeTag;
use crate::memory::{Address, WORD};
use crate::model::{
    Buffer, Elements, Fault, Field, GapReason, Header, Runtime, SkipReason, TypeHint, Visitor,
};
use crate::walk::pending::Reference;
use crate::walk::recorder::Recorder;
use crate::walk::size_so_far::Skipped;

/// How many words of an array are read at a time.
pub(super) const SLICE: usize = 64;

/// The elements of an array from `next` to its end.
#[derive(Clone, Copy, Debug)]
pub(super) struct Run {
    owner: (Address, TypeHint),
    elements: Elements,
    next: u64,
}

impl<R: Runtime, T: Recorder> Traversal<'_, R, T> {
    pub(super) fn admit_buffer(&mut self, at: Reference, buffer: Buffer) -> Result<(), GapReason> {
        if buffer.header.is_some() {
            self.recorder.edge(EdgeTag::new(at.link.field, false), at.target, &mut self.scratch)?;
        }
        if self.is_off_limits(at)? {
            return Ok(());
        }
        let (is_static, enters_static) = (self.statics.images.contains(at.target), self.enters_statics());
        let mut is_entered = enters_static || !is_static;
        match buffer.header.map(|header| if is_static { header.into_static() } else { header }) {
            None if !is_entered => self.so_far.skip(SkipReason::Static, at, Skipped::Unread),
            None => {}
            Some(header) => {
                is_entered &= !self.verdict(&header)?.skips_object;
                match self.claim_buffer(at, &header)? {
                    true if T::ALLOWS_DELAY => self.count_buffer(at, header, enters_static),
                    true => self.scratch.push(&mut self.buffers, (at, header, enters_static))?,
                    false => {}
                }
            }
        }
        if let Some(elements) = buffer.elements.filter(|_| is_entered) {
            match self.statics.registered_within(&(elements.start..elements.address(elements.count))) {
                Some(_) => self.so_far.gap(Fault::bad_length(elements.count), at),
                None => self.begin_run(elements),
            }
        }
        Ok(())
    }

    /// Returns whether it is new. Owners that disagree on what lies there make a gap.
    fn claim_buffer(&mut self, at: Reference, header: &Header) -> Result<bool, GapReason> {
        let fault = match self.buffer_sizes.get(&at.target) {
            Some(&bytes) if bytes == header.bytes => return Ok(false),
            Some(_) => GapReason::Overlap.into(),
            None => match (!header.is_static()).then(|| self.memory.read(at.target, &mut [0])) {
                Some(Err(error)) => error.into(),
                _ if !self.marks.contains(at.target) => {
                    return self
                        .scratch
                        .insert(&mut self.buffer_sizes, at.target, header.bytes)
                        .map(|()| true);
                }
                _ => GapReason::Overlap.into(),
            },
        };
        self.so_far.gap(fault, at);
        Ok(false)
    }

    /// Buffers are not marked while pointers are followed. So one that lies where an object
    /// does is a gap, whichever was found first.
    pub(super) fn finish_buffers(&mut self) {
        if T::ALLOWS_DELAY && !self.is_stopped {
            for &start in self.buffer_sizes.keys() {
                if self.marks.contains(start) {
                    self.so_far.gap(GapReason::Overlap.into(), Reference::root(start, TypeHint::NONE));
                }
            }
        }
        for (at, header, enters_static) in std::mem::take(&mut self.buffers) {
            if self.is_stopped {
                break;
            }
            match self.mark_buffer(at) {
                Ok(true) => self.count_buffer(at, header, enters_static),
                Ok(false) => self.so_far.gap(GapReason::Overlap.into(), at),
                Err(reason) => self.stop(reason, at),
            }
        }
    }

    pub(super) fn begin_run(&mut self, elements: Elements) {
        if elements.count > 0 {
            self.scan(Run { owner: (self.source, self.source_hint), elements, next: 0 });
        }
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
        self.enter(run.owner.0, run.owner.1);
        while self.scan_slice(&mut run) && run.next < run.elements.count && !self.is_stopped {
            if T::ALLOWS_DELAY {
                let outcome = self.scratch.push(&mut self.runs, run);
                return self.stop_on_error(outcome, self.at_source());
            }
        }
    }

    /// Returns whether the slice was readable.
    fn scan_slice(&mut self, run: &mut Run) -> bool {
        let Run { elements, next: first, .. } = *run;
        let mut words = [[0; WORD]; SLICE];
        let words = &mut words[..(elements.count - first).min(SLICE as u64) as usize];
        let is_read = elements.stride == WORD as u64
            && self.memory.read(elements.address(first), words.as_flattened_mut()).is_ok();
        let hint = if R::HAS_HINTS { elements.hint } else { TypeHint::NONE };
        for (index, word) in (first..).zip(&mut *words) {
            // Word by word, which also keeps those that come before an unreadable one.
            if !is_read {
                if let Err(error) = self.memory.read(elements.address(index), word) {
                    let at = self.reference(Field::element(index), elements.address(index), hint);
                    self.so_far.gap(error.into(), at);
                    return false;
                }
            }
            if let Some(target) = hint.target(usize::from_ne_bytes(*word) as u64, self.runtime) {
                self.edge(Field::element(index), target, hint, elements.skip);
            }
        }
        run.next += words.len() as u64;
        self.spend_time(words.len() as u64, self.at_source());
        true
    }
}
