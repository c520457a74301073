//! A visitor that notes a closure's pointers and follows none.

use crate::memory::Address;
use crate::model::{Field, Sealed, SkipReason, Visitor};

#[derive(Clone, Copy, Debug)]
pub(super) enum Part {
    One(Field, Address, Option<SkipReason>),
    Array(Address, u64),
}

#[derive(Debug)]
pub(super) struct Listing {
    pub(super) parts: Vec<Part>,
    most: usize,
    /// Whether there were more than `most`.
    pub(super) is_cut: bool,
    pub(super) is_out_of_memory: bool,
}

impl Listing {
    pub(super) fn new(most: usize) -> Self {
        Self { parts: Vec::new(), most, is_cut: false, is_out_of_memory: false }
    }

    fn add(&mut self, part: Part) {
        if self.parts.len() == self.most {
            self.is_cut = true;
        } else if self.parts.try_reserve(1).is_ok() {
            self.parts.push(part);
        } else {
            self.is_out_of_memory = true;
        }
    }
}

impl Sealed for Listing {}

impl Visitor for Listing {
    fn pointer(&mut self, field: Field, target: Address) {
        self.add(Part::One(field, target, None));
    }

    fn array(&mut self, start: Address, count: u64) {
        if count > 0 {
            self.add(Part::Array(start, count));
        }
    }

    fn weak(&mut self, field: Field, target: Address) {
        self.add(Part::One(field, target, Some(SkipReason::Weak)));
    }

    fn thread(&mut self, field: Field, target: Address) {
        self.add(Part::One(field, target, Some(SkipReason::Thread)));
    }

    fn external(&mut self, _: Address, _: Option<u64>) {}

    fn follows_code(&self) -> bool {
        false
    }

    fn has_enough(&mut self) -> bool {
        self.is_cut || self.is_out_of_memory
    }
}
