//! The flat arrays behind a graph: 16 bytes a node and 8 an edge. Only the builder fills them.

use std::borrow::Cow;
use std::ops::Range;

use super::fallible::{OutOfMemory, filled};
use super::{Claim, EdgeTag, Names, Origins, Properties, Shape, Type};
use crate::memory::Address;

/// No node, edge or name.
pub(crate) const NONE: u32 = u32::MAX;

/// The id that follows so many others.
#[inline]
pub(super) fn next_id(count: usize) -> Result<u32, OutOfMemory> {
    if count < NONE as usize - 1 { Ok(count as u32) } else { Err(OutOfMemory) }
}

/// Node 0 is no object: its edges are the roots. The arrays that have an entry for it
/// can be borrowed, so that an empty graph needs no memory.
#[derive(Debug)]
pub(super) struct Storage {
    /// For each node, where it was.
    pub(super) addresses: Cow<'static, [Address]>,
    /// For each node, an index into `shapes`.
    pub(super) shape_ids: Cow<'static, [u32]>,
    /// For each node, the id of its own text or `NONE`. Empty if none has one.
    pub(super) texts: Vec<u32>,
    /// Likewise for its label.
    pub(super) labels: Vec<u32>,
    /// For each node and one past the last, an index into `targets` and `tags`.
    pub(super) first_edges: Cow<'static, [u32]>,
    /// For each edge, the node that it leads to.
    pub(super) targets: Vec<u32>,
    pub(super) tags: Vec<EdgeTag>,
    /// For each edge. Empty if all are owning.
    pub(super) claims: Vec<Claim>,
    /// For each edge, whether the user wants it ignored. Empty if none is.
    pub(super) excluded: Vec<bool>,
    /// In the API a retained size is a part of the heap's. The command adds what lies outside.
    pub(super) retains_external_bytes: bool,
    pub(super) shapes: Cow<'static, [Shape]>,
    pub(super) types: Vec<Type>,
    pub(super) names: Names,
    pub(super) origins: Origins,
    pub(super) properties: Properties,
}

impl Storage {
    /// The graph of no roots.
    pub(super) fn empty() -> Self {
        Self {
            addresses: Cow::Borrowed(const { &[Address::new(0)] }),
            shape_ids: Cow::Borrowed(&[0]),
            texts: Vec::new(),
            labels: Vec::new(),
            first_edges: Cow::Borrowed(&[0, 0]),
            targets: Vec::new(),
            tags: Vec::new(),
            claims: Vec::new(),
            excluded: Vec::new(),
            retains_external_bytes: false,
            shapes: Cow::Borrowed(&[Shape::OF_NODE_ZERO]),
            types: Vec::new(),
            names: Names::default(),
            origins: Origins::default(),
            properties: Properties::default(),
        }
    }

    pub(super) fn node_count(&self) -> u32 {
        self.addresses.len() as u32
    }

    #[inline]
    pub(super) fn retainable_bytes(&self, node: u32) -> u64 {
        if self.retains_external_bytes { self.shape(node).weight() } else { self.shape(node).heap_bytes() }
    }

    #[inline]
    pub(super) fn shape(&self, node: u32) -> &Shape {
        &self.shapes[self.shape_ids[node as usize] as usize]
    }

    pub(super) fn type_id(&self, node: u32) -> u32 {
        self.shape(node).type_id
    }

    /// The indexes of a node's edges.
    #[inline]
    pub(super) fn edges(&self, node: u32) -> Range<u32> {
        self.first_edges[node as usize]..self.first_edges[node as usize + 1]
    }

    /// The node that stands for the whole heap.
    pub(super) fn top(&self) -> u32 {
        self.properties.root_is_whole_heap.into()
    }

    pub(super) fn source_of(&self, edge: u32) -> u32 {
        self.first_edges.partition_point(|&first| first <= edge) as u32 - 1
    }

    /// A value for each node.
    pub(super) fn per_node<T: Clone>(&self, initial: T) -> Result<Vec<T>, OutOfMemory> {
        filled(initial, self.addresses.len())
    }
}

/// A node's entry in a column that is empty, or has `NONE`, where there is none.
#[inline]
pub(super) fn optional(column: &[u32], node: u32) -> Option<u32> {
    column.get(node as usize).copied().filter(|&id| id != NONE)
}
