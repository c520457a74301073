//! The visitor for an object that a rule on fields names.

use super::Traversal;
use crate::memory::Address;
use crate::model::{Buffer, Elements, External, Field, Runtime, Sink, SkipReason, TypeHint, Visitor};
use crate::walk::recorder::Recorder;
use crate::walk::size_so_far::Skipped;

pub(super) struct FieldFilter<'t, 'w, R, T> {
    pub(super) traversal: &'t mut Traversal<'w, R, T>,
    pub(super) type_key: u64,
}

impl<R: Runtime, T: Recorder> Sink for FieldFilter<'_, '_, R, T> {
    fn outside(&mut self, identity: Address, size: External) {
        self.traversal.outside(identity, size);
    }
}

impl<R: Runtime, T: Recorder> Visitor for FieldFilter<'_, '_, R, T> {
    fn follows_field(&mut self, field: Field, target: Address) -> bool {
        let (walk, Some(number)) = (&mut *self.traversal, field.number()) else { return true };
        let at = walk.reference(field, target, TypeHint::NONE);
        match walk.judge().skips_field(self.type_key, number, &mut walk.verdicts, &mut walk.scratch) {
            Ok(false) => return true,
            Ok(true) => walk.so_far.skip(SkipReason::Rule, at, Skipped::Unread),
            Err(reason) => walk.stop(reason, at),
        }
        false
    }

    fn edge(&mut self, field: Field, target: Address, hint: TypeHint, skip: Option<SkipReason>) {
        // A skipped thread must stay one: it makes a retained size an upper bound.
        if skip == Some(SkipReason::Thread) || self.follows_field(field, target) {
            self.traversal.edge(field, target, hint, skip);
        }
    }

    fn takes_names(&self) -> bool {
        self.traversal.takes_names()
    }

    fn named(&mut self, field: Field, target: Address, name: impl FnOnce() -> Option<String>) {
        if self.follows_field(field, target) {
            self.traversal.named(field, target, name);
        }
    }

    fn unexplained(&mut self, field: Field, word: u64) {
        if self.follows_field(field, Address::new(word)) {
            self.traversal.unexplained(field, word);
        }
    }

    fn elements(&mut self, elements: Elements) {
        self.traversal.elements(elements);
    }

    fn buffer(&mut self, field: Field, buffer: Buffer) {
        if self.follows_field(field, buffer.start) {
            self.traversal.buffer(field, buffer);
        }
    }

    fn follows_code(&self) -> bool {
        self.traversal.follows_code()
    }

    fn has_enough(&mut self) -> bool {
        self.traversal.has_enough()
    }
}
