//! The flat arrays behind a graph: 16 bytes a node and 8 an edge.

use std::ops::Range;

use super::{Clue, Label, Names, Site};
use crate::memory::Address;
use crate::model::{ClosureFlags, Kind, Location};

/// No node, edge or name.
pub const NONE: u32 = u32::MAX;

/// Node 0 is no closure: its edges are the roots. In the graph of a walk, it
/// reaches every other node.
#[derive(Debug, Default)]
pub struct Storage {
    /// For each node, where it was, or its id in the file that it came from.
    pub addresses: Vec<Address>,
    /// For each node, an index into `shapes`.
    pub shape_ids: Vec<u32>,
    /// For each node, the id of its own text or `NONE`. Empty if none has one.
    pub texts: Vec<u32>,
    /// Likewise for its label.
    pub node_labels: Vec<u32>,
    /// Likewise for the innermost site of its allocation stack.
    pub(crate) origins: Vec<u32>,
    pub(crate) sites: Vec<Site>,
    /// Where not all of a node has one stack: the node, a site, and the bytes from there. Sorted by node.
    pub(crate) shares: Vec<(u32, u32, u64)>,
    /// Sorted by node. They are needed only to find the origins.
    pub(crate) clues: Vec<Clue>,
    /// For each node and one past the last, an index into `targets` and `labels`.
    pub first_edges: Vec<u32>,
    /// For each edge, the node that it leads to.
    pub targets: Vec<u32>,
    /// For each edge, what it is called.
    pub labels: Vec<Label>,
    /// What nodes have in common.
    pub shapes: Vec<Shape>,
    /// What shapes have in common.
    pub types: Vec<Type>,
    /// Every text.
    pub names: Names,
    /// Whether it is another tool's heap, which has its own ids and one root, node 1.
    pub is_imported: bool,
    /// Whether what only a last resort reaches counts as the root's, as if nothing did.
    pub last_resorts_retain_nothing: bool,
    /// For each edge, whether the user wants it ignored. Empty if none is.
    pub(crate) excluded: Vec<bool>,
}

/// All that many nodes have in common.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Shape {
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

    /// That of a closure on the heap.
    pub fn new(type_id: u32, kind: Kind, bytes: u64) -> Self {
        Self { bytes, spare_bytes: 0, type_id, kind, flags: ClosureFlags::empty() }
    }

    pub(super) fn is_static(&self) -> bool {
        self.flags.contains(ClosureFlags::STATIC)
    }

    pub(super) fn is_inline(&self) -> bool {
        self.flags.contains(ClosureFlags::INLINE)
    }

    pub(super) fn is_on_heap(&self) -> bool {
        !self.flags.intersects(ClosureFlags::STATIC | ClosureFlags::INLINE)
    }

    pub(crate) fn heap_bytes(&self) -> u64 {
        if self.is_on_heap() { self.bytes } else { 0 }
    }
}

/// One row of a census. Its texts are ids of names.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Type {
    /// What it is called.
    pub name: u32,
    /// Where in the source its closures come from.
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

    /// The start of another tool's heap: node 0, and its edge to the node that comes next.
    pub fn for_import() -> Self {
        let labels = vec![Label::new(crate::model::Field::default(), false)];
        Self { first_edges: vec![0, 1], targets: vec![1], labels, is_imported: true, ..Self::empty() }
    }

    pub(crate) fn node_count(&self) -> u32 {
        self.addresses.len() as u32
    }

    pub(crate) fn shape(&self, node: u32) -> &Shape {
        &self.shapes[self.shape_ids[node as usize] as usize]
    }

    /// The index of a node's type.
    pub fn type_id(&self, node: u32) -> u32 {
        self.shape(node).type_id
    }

    /// The name of a node's type.
    pub fn type_name(&self, node: u32) -> &str {
        self.names.text(self.types[self.type_id(node) as usize].name)
    }

    /// The indexes of a node's edges.
    #[inline]
    pub fn edges(&self, node: u32) -> Range<u32> {
        self.first_edges[node as usize]..self.first_edges[node as usize + 1]
    }

    pub(crate) fn text_id(&self, node: u32) -> Option<u32> {
        self.texts.get(node as usize).copied().filter(|&id| id != NONE)
    }

    pub(crate) fn label_id(&self, node: u32) -> Option<u32> {
        self.node_labels.get(node as usize).copied().filter(|&id| id != NONE)
    }

    pub(crate) fn annotate(&mut self, live: Option<Box<dyn super::Annotate>>) {
        if let Some(live) = live {
            live.annotate(self);
            self.clues = Vec::new();
        }
    }

    /// The node that holds all the roots.
    pub(crate) fn top(&self) -> u32 {
        self.is_imported.into()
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
}

/// Room for `count` values. Pages that are never written cost nothing. A panic
/// can be caught where the abort of `Vec::with_capacity` cannot.
pub(super) fn reserved<T>(count: usize) -> Vec<T> {
    let mut values = Vec::new();
    values.try_reserve_exact(count).expect("out of memory for the analysis of a graph");
    values
}
