//! The slow path: an object that is static, large or interior, or has a rule on it.

use super::filter::FieldFilter;
use super::{CLOCK_INTERVAL, Traversal};
use crate::memory::Address;
use crate::model::{Fault, GapReason, Header, Runtime, SkipReason, TypeHint};
use crate::walk::extents::{self, LARGE};
use crate::walk::pending::{Link, Reference};
use crate::walk::recorder::Recorder;
use crate::walk::rules::Verdict;
use crate::walk::size_so_far::Skipped;

impl<R: Runtime, T: Recorder> Traversal<'_, R, T> {
    #[cold]
    pub(super) fn visit_slowly(
        &mut self,
        cache: &mut R::Cache,
        at: Reference,
        header: Result<Header, Fault>,
    ) {
        // Finding the size of a C string, or that it has none, takes a scan.
        self.spend_time(header.map_or(CLOCK_INTERVAL, |header| 1 + header.bytes.min(1 << 20) / 256), at);
        if self.is_stopped {
            return;
        }
        match header {
            Ok(header) => {
                let outcome = match header.base() {
                    Some(base) => self.move_to_base(cache, at, base),
                    None => self.visit(cache, at, header),
                };
                self.stop_on_error(outcome, at);
            }
            Err(fault) => self.so_far.gap(fault, at),
        }
    }

    fn move_to_base(
        &mut self,
        cache: &mut R::Cache,
        at: Reference,
        (base, target_hint): (Address, TypeHint),
    ) -> Result<(), GapReason> {
        let target_hint = if R::HAS_HINTS { target_hint } else { TypeHint::NONE };
        let at_base = Reference { target: base, link: Link { target_hint, ..at.link }, ..at };
        let is_readable = self.statics.registered_at(base).is_none() && !self.is_skipped_by_address(at_base);
        // A ring of interior pointers would otherwise count as nothing.
        if is_readable && self.header(cache, at_base).is_ok_and(|header| header.base().is_some()) {
            self.so_far.gap(GapReason::UnknownHeader.into(), at);
            return Ok(());
        }
        self.recorder.alias(at.target, base, &mut self.scratch)?;
        self.admit(at_base)
    }

    /// An error ends the walk.
    fn visit(&mut self, cache: &mut R::Cache, at: Reference, header: Header) -> Result<(), GapReason> {
        let Some(verdict) = self.count_object(at, header, self.enters_statics())? else { return Ok(()) };
        self.enter(at.target, at.link.target_hint);
        let (runtime, memory) = (self.runtime, self.memory);
        self.take_excerpt(&header, || runtime.payload(cache, memory, at.target).ok())?;
        let outcome = if verdict.skips_a_field {
            let mut filter = FieldFilter { traversal: self, type_key: header.type_key };
            runtime.pointers(cache, memory, at.target, &mut filter)
        } else {
            runtime.pointers(cache, memory, at.target, self)
        };
        if let Err(fault) = outcome {
            self.so_far.gap(fault, at);
        }
        Ok(())
    }

    pub(super) fn count_buffer(&mut self, at: Reference, header: Header, enters_static: bool) {
        if !self.is_stopped {
            let outcome = self.count_object(at, header, enters_static).and_then(|entered| match entered {
                Some(_) => self.take_excerpt(&header, || Some(at.target..at.target.plus(header.bytes))),
                None => Ok(()),
            });
            self.stop_on_error(outcome, at);
        }
    }

    /// Gives what the rules say of its fields, if it is to be entered.
    fn count_object(
        &mut self,
        at: Reference,
        header: Header,
        enters_static: bool,
    ) -> Result<Option<Verdict>, GapReason> {
        let verdict = self.verdict(&header)?;
        if verdict.skips_object && !at.is_root() {
            self.so_far.skip(SkipReason::Rule, at, Skipped::Object(header));
            return Ok(None);
        }
        let start = header.start(at.target);
        if !header.is_scattered()
            && self.statics.registered_within(&(start..start.plus(header.bytes))).is_some()
            && header.bytes >= LARGE
        {
            self.so_far.gap(GapReason::Overlap.into(), at);
            return Ok(None);
        }
        if let Err(fault) = extents::check_length(&header, at.target, self.memory, &self.statics.images) {
            self.so_far.gap(fault, at);
            return Ok(None);
        }
        let is_entered = enters_static || !header.is_static();
        // Nothing else keeps such claims from overflowing the total.
        if header.is_scattered() && (self.so_far.totals.bytes + header.bytes) >> 60 != 0 {
            self.so_far.gap(Fault::bad_length(header.bytes), at);
            return Ok(None);
        }
        if is_entered
            && header.bytes >= LARGE
            && !header.is_scattered()
            && !self.extents.claim(start, header.bytes, &mut self.scratch)?
        {
            self.so_far.gap(GapReason::Overlap.into(), at);
            return Ok(None);
        }

        if !header.is_static() {
            self.pass_checkpoint()?;
        }
        self.recorder.node(at.target, &header, &mut self.scratch)?;
        if header.is_static() {
            self.so_far.count_static(header.bytes, header.kind);
        } else {
            self.so_far.count_heap(&header);
        }
        if is_entered {
            self.take_label(at.target, verdict.label)?;
        } else {
            self.so_far.skip(SkipReason::Static, at, Skipped::Object(header));
        }
        Ok(is_entered.then_some(verdict))
    }
}
