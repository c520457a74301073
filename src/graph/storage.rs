//! The flat arrays behind a graph: 16 bytes a node and 8 an edge.

use std::ops::Range;

use super::Names;
use crate::memory::Address;
use crate::model::{ClosureFlags, Field, Kind, Location};

/// No node, or no edge.
pub(crate) const NONE: u32 = u32::MAX;

/// Node 0 is no closure: its edges are the roots. It reaches every other node.
#[derive(Debug, Default)]
pub(crate) struct Storage {
    pub(crate) addresses: Vec<Address>,
    /// For each node, an index into `shapes`.
    pub(crate) shape_ids: Vec<u32>,
    /// For each node and one past the last, an index into `targets` and `labels`.
    pub(crate) first_edges: Vec<u32>,
    pub(crate) targets: Vec<u32>,
    pub(crate) labels: Vec<Label>,
    pub(crate) shapes: Vec<Shape>,
    pub(crate) types: Vec<Type>,
    pub(crate) names: Names,
}

/// All that many nodes have in common.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Shape {
    pub(crate) bytes: u64,
    pub(crate) spare_bytes: u64,
    pub(crate) type_id: u32,
    pub(crate) kind: Kind,
    pub(crate) flags: ClosureFlags,
}

impl Shape {
    /// Static, so that it weighs nothing and its type is never looked up.
    pub(crate) const OF_NODE_ZERO: Self =
        Self { bytes: 0, spare_bytes: 0, type_id: NONE, kind: Kind::Internal, flags: ClosureFlags::STATIC };

    pub(super) fn is_static(&self) -> bool {
        self.flags.contains(ClosureFlags::STATIC)
    }

    pub(super) fn is_on_heap(&self) -> bool {
        !self.flags.intersects(ClosureFlags::STATIC | ClosureFlags::INLINE)
    }

    pub(super) fn heap_bytes(&self) -> u64 {
        if self.is_on_heap() { self.bytes } else { 0 }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Type {
    pub(crate) name: u32,
    pub(crate) location: Option<Location>,
}

/// A field or the id of a name, and whether its edge is weak.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Label(u32);

impl Label {
    const IS_WEAK: u32 = 1 << 31;
    const IS_NAME: u32 = 1 << 30;

    /// The same edge, shown by a name.
    #[inline]
    pub(crate) fn named(self, name: u32) -> Self {
        Self(self.0 & Self::IS_WEAK | Self::IS_NAME | name)
    }

    pub(super) fn name(self) -> Option<u32> {
        (self.0 & Self::IS_NAME != 0).then_some(self.0 & (Self::IS_NAME - 1))
    }

    #[inline]
    pub(crate) fn new(field: Field, is_weak: bool) -> Self {
        Self(field.to_bits() | if is_weak { Self::IS_WEAK } else { 0 })
    }

    /// Meaningless once it is named.
    #[inline]
    pub(crate) fn field(self) -> Field {
        Field::from_bits(self.0)
    }

    #[inline]
    pub(crate) fn is_weak(self) -> bool {
        self.0 & Self::IS_WEAK != 0
    }
}

impl Storage {
    /// The graph of no roots.
    pub(crate) fn empty() -> Self {
        Self {
            addresses: vec![Address::default()],
            shape_ids: vec![0],
            first_edges: vec![0, 0],
            shapes: vec![Shape::OF_NODE_ZERO],
            ..Self::default()
        }
    }

    pub(super) fn node_count(&self) -> u32 {
        self.addresses.len() as u32
    }

    pub(super) fn shape(&self, node: u32) -> &Shape {
        &self.shapes[self.shape_ids[node as usize] as usize]
    }

    pub(super) fn edges(&self, node: u32) -> Range<u32> {
        self.first_edges[node as usize]..self.first_edges[node as usize + 1]
    }

    pub(super) fn source_of(&self, edge: u32) -> u32 {
        self.first_edges.partition_point(|&first| first <= edge) as u32 - 1
    }

    /// A value for each node.
    pub(super) fn per_node<T: Clone>(&self, initial: T) -> Vec<T> {
        let mut values = reserved(self.addresses.len());
        values.resize(self.addresses.len(), initial);
        values
    }

    /// Tells, from its source and its index, whether an edge explains why its
    /// target is alive. A weak route does only if there is no other.
    pub(super) fn explaining_edges(&self) -> impl Fn(u32, u32) -> bool {
        let is_strong = self.labels.iter().any(|label| label.is_weak()).then(|| self.strongly_reachable());
        move |source, edge| {
            is_strong.as_ref().is_none_or(|is_strong| {
                let is_strong_route = is_strong[source as usize] && !self.labels[edge as usize].is_weak();
                is_strong_route || !is_strong[self.targets[edge as usize] as usize]
            })
        }
    }

    fn strongly_reachable(&self) -> Vec<bool> {
        let arrivals = self.breadth_first(|_, edge| !self.labels[edge as usize].is_weak());
        let mut is_reached = reserved(arrivals.len());
        is_reached.extend(arrivals.iter().map(|&edge| edge != NONE));
        is_reached[0] = true;
        is_reached
    }

    /// For each node, the edge by which a search over `usable` edges first came to it.
    pub(super) fn breadth_first(&self, usable: impl Fn(u32, u32) -> bool) -> Vec<u32> {
        let mut arrivals = self.per_node(NONE);
        let mut queue = reserved(arrivals.len());
        queue.push(0);
        let mut next = 0;
        while let Some(&source) = queue.get(next) {
            next += 1;
            for edge in self.edges(source) {
                let target = self.targets[edge as usize];
                if arrivals[target as usize] == NONE && usable(source, edge) {
                    arrivals[target as usize] = edge;
                    queue.push(target);
                }
            }
        }
        arrivals
    }
}

/// Room for `count` values. Pages that are never written cost nothing. A panic
/// can be caught where the abort of `Vec::with_capacity` cannot.
pub(super) fn reserved<T>(count: usize) -> Vec<T> {
    let mut values = Vec::new();
    values.try_reserve_exact(count).expect("out of memory for the analysis of a graph");
    values
}
