//! A visitor that notes an object's pointers and follows none.

use std::sync::Arc;

use crate::memory::{Address, StaticTable};
use crate::model::{Buffer, Elements, External, Field, Header, Sink, SkipReason, TypeHint, Visitor};

#[derive(Clone, Copy, Debug)]
pub(super) enum Part {
    One(Field, Target, Option<SkipReason>),
    Array(Elements),
    /// What the runtime cannot describe.
    Hidden,
}

/// An address, and all that its pointer knows of what lies there.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Target {
    pub(super) address: Address,
    pub(super) hint: TypeHint,
    /// Only for a buffer.
    pub(super) header: Option<Header>,
}

impl Target {
    pub(super) fn new(address: Address, hint: TypeHint) -> Self {
        Self { address, hint, header: None }
    }
}

#[derive(Debug)]
pub(super) struct PointerList {
    pub(super) parts: Vec<Part>,
    statics: Arc<StaticTable>,
    most: usize,
    /// Whether there were more than `most`.
    pub(super) is_cut: bool,
    pub(super) is_out_of_memory: bool,
}

impl PointerList {
    pub(super) fn new(statics: Arc<StaticTable>, most: usize) -> Self {
        Self { parts: Vec::new(), statics, most, is_cut: false, is_out_of_memory: false }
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

impl Sink for PointerList {
    fn outside(&mut self, _: Address, _: External) {}
}

impl Visitor for PointerList {
    fn edge(&mut self, field: Field, target: Address, hint: TypeHint, skip: Option<SkipReason>) {
        self.add(Part::One(field, Target::new(target, hint), skip));
    }

    fn elements(&mut self, elements: Elements) {
        if elements.count > 0 {
            self.add(Part::Array(elements));
        }
    }

    fn buffer(&mut self, field: Field, Buffer { start, header, elements }: Buffer) {
        let is_registered = |elements: &Elements| {
            self.statics.registered_within(&(start..elements.address(elements.count))).is_some()
        };
        let elements = elements.filter(|elements| !is_registered(elements));
        if header.is_some() || self.statics.registered_at(start).is_some() {
            self.add(Part::One(field, Target { address: start, hint: TypeHint::UNKNOWN, header }, None));
        }
        elements.into_iter().for_each(|elements| self.elements(elements));
    }

    fn follows_code(&self) -> bool {
        false
    }

    fn has_enough(&mut self) -> bool {
        self.is_cut || self.is_out_of_memory
    }
}
