//! What many nodes have in common, and so is kept once.

use super::storage::NONE;
use crate::model::{Kind, Location, ObjectFlags};

/// A type, a kind and a size.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Shape {
    pub(crate) bytes: u64,
    pub(crate) spare_bytes: u64,
    pub(crate) external_bytes: u64,
    pub(crate) type_id: u32,
    pub(crate) kind: Kind,
    pub(crate) flags: ObjectFlags,
}

impl Shape {
    /// Static, so that it weighs nothing and its type is never looked up.
    pub(crate) const OF_NODE_ZERO: Self = Self::new(NONE, Kind::Internal, 0).into_static();

    /// That of an object on the heap.
    pub const fn new(type_id: u32, kind: Kind, bytes: u64) -> Self {
        Self { bytes, spare_bytes: 0, external_bytes: 0, type_id, kind, flags: ObjectFlags::empty() }
    }

    /// Says that so many of its bytes are unused capacity.
    pub const fn with_spare_bytes(self, spare_bytes: u64) -> Self {
        Self { spare_bytes, ..self }
    }

    /// Says that it lies outside the heap, so that nothing retains its bytes.
    pub const fn into_static(self) -> Self {
        Self { flags: self.flags.union(ObjectFlags::STATIC), ..self }
    }

    /// Says that it is no block of its own: a value on a stack, or a part of another node.
    pub const fn into_inline(self) -> Self {
        Self { flags: self.flags.union(ObjectFlags::INLINE), ..self }
    }

    pub(super) fn is_static(&self) -> bool {
        self.flags.contains(ObjectFlags::STATIC)
    }

    pub(super) fn is_inline(&self) -> bool {
        self.flags.contains(ObjectFlags::INLINE)
    }

    pub(super) fn is_on_heap(&self) -> bool {
        !self.flags.intersects(ObjectFlags::STATIC | ObjectFlags::INLINE)
    }

    pub(crate) fn heap_bytes(&self) -> u64 {
        if self.is_on_heap() { self.bytes } else { 0 }
    }

    /// What freeing it would give back.
    pub(crate) fn weight(&self) -> u64 {
        self.heap_bytes().saturating_add(self.external_bytes)
    }
}

/// One row of a census. Its texts are ids of names.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Type {
    /// What it is called.
    pub name: u32,
    /// Where in the source its objects come from.
    pub location: Option<Location>,
    /// How the runtime represents it, where that has a name of its own.
    pub representation: Option<u32>,
    /// What its nodes are, if not objects: frames, for example.
    pub group: Option<u32>,
}

impl Type {
    /// A type of objects, of which only the name is known.
    pub fn named(name: u32) -> Self {
        Self { name, ..Self::default() }
    }

    /// The ids of all its texts.
    pub(crate) fn names(&self) -> impl Iterator<Item = u32> {
        [Some(self.name), self.representation, self.group].into_iter().flatten()
    }
}
