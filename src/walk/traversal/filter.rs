//! The visitor for a closure that a rule on fields names.

use super::Traversal;
use crate::memory::Address;
use crate::model::{Buffer, Elements, External, Field, Hint, Runtime, Sink, SkipReason, Visitor};
use crate::walk::ledger::Skipped;
use crate::walk::recorder::Recorder;

pub(super) struct FieldFilter<'t, 'w, R, T> {
    pub(super) traversal: &'t mut Traversal<'w, R, T>,
    pub(super) type_key: u64,
}

impl<R: Runtime, T: Recorder> Sink for FieldFilter<'_, '_, R, T> {
    fn passes(&mut self, field: Field, target: Address) -> bool {
        let (walk, Some(number)) = (&mut *self.traversal, field.number()) else { return true };
        let at = walk.reference(field, target, Hint::NONE);
        match walk.judge().skips_field(self.type_key, number, &mut walk.verdicts, &mut walk.scratch) {
            Ok(false) => return true,
            Ok(true) => walk.ledger.skip(SkipReason::Rule, at, Skipped::Unread),
            Err(reason) => walk.stop(reason, at),
        }
        false
    }

    fn edge(&mut self, field: Field, target: Address, hint: Hint, skip: Option<SkipReason>) {
        // A skipped thread must stay one: it makes a retained size an upper bound.
        if skip == Some(SkipReason::Thread) || self.passes(field, target) {
            self.traversal.edge(field, target, hint, skip);
        }
    }

    fn elements(&mut self, elements: Elements) {
        self.traversal.elements(elements);
    }

    fn buffer(&mut self, field: Field, buffer: Buffer) {
        if self.passes(field, buffer.start) {
            self.traversal.buffer(field, buffer);
        }
    }

    fn outside(&mut self, identity: Address, size: External) {
        self.traversal.outside(identity, size);
    }
}

impl<R: Runtime, T: Recorder> Visitor for FieldFilter<'_, '_, R, T> {
    fn follows_code(&self) -> bool {
        self.traversal.follows_code()
    }

    fn has_enough(&mut self) -> bool {
        self.traversal.has_enough()
    }
}
