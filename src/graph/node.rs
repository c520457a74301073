use std::borrow::Cow;
use std::fmt;

use super::{Graph, Label, Path, Shape, Type};
use crate::memory::Address;
use crate::model::{Kind, Location};

/// One closure of a [`Graph`].
#[derive(Clone, Copy)]
pub struct Node<'g> {
    pub(super) graph: &'g Graph,
    pub(super) id: u32,
}

impl<'g> Node<'g> {
    /// Its number in this graph, from 1 on.
    pub fn id(self) -> u64 {
        self.id.into()
    }

    /// Where it was during the walk.
    pub fn address(self) -> Address {
        self.graph.storage.addresses[self.id as usize]
    }

    /// The name of its type.
    pub fn type_name(self) -> &'g str {
        self.graph.storage.type_name(self.id)
    }

    /// Where in the source it comes from, if the runtime knows.
    pub fn location(self) -> Option<&'g Location> {
        self.own_type().location.as_ref()
    }

    /// Its own text, if it has one: an [excerpt](crate::Walker::set_excerpt_bytes) of its payload.
    pub fn text(self) -> Option<&'g str> {
        let storage = &self.graph.storage;
        storage.text_id(self.id).map(|id| storage.names.text(id))
    }

    /// What tells it from others of its type, if [the type](crate::Visit::labelled) or
    /// [the walker](crate::Walker::label_with) gives labels. One of more than 80 characters is cut.
    pub fn label(self) -> Option<&'g str> {
        let storage = &self.graph.storage;
        storage.label_id(self.id).map(|id| storage.names.text(id))
    }

    /// What sort of thing it is.
    pub fn kind(self) -> Kind {
        self.shape().kind
    }

    /// Whether it lies outside the collected heap.
    pub fn is_static(self) -> bool {
        self.shape().is_static()
    }

    /// Its own size, header included.
    pub fn bytes(self) -> u64 {
        self.shape().bytes
    }

    /// The part of its size that is unused capacity.
    pub fn spare_bytes(self) -> u64 {
        self.shape().spare_bytes
    }

    pub(crate) fn heap_bytes(self) -> u64 {
        self.shape().heap_bytes()
    }

    /// The heap bytes that the roots reach only through it, its own among them.
    pub fn retained_bytes(self) -> u64 {
        self.graph.dominators().retained[self.id as usize]
    }

    /// The nearest node that lies on every path from the roots to this one.
    pub fn dominator(self) -> Option<Self> {
        self.graph.node(self.graph.dominators().immediate[self.id as usize].into())
    }

    /// Its pointers to other nodes.
    pub fn edges(self) -> impl ExactSizeIterator<Item = Edge<'g>> {
        self.graph.storage.edges(self.id).map(move |index| Edge { graph: self.graph, index })
    }

    /// The pointers to it. Takes time in proportion to the graph.
    pub fn retainers(self) -> impl Iterator<Item = Edge<'g>> {
        let edges = (0..).zip(&self.graph.storage.targets);
        edges
            .filter(move |&(_, &target)| target == self.id)
            .map(move |(index, _)| Edge { graph: self.graph, index })
    }

    /// A shortest path to it from a root. It has a weak edge, or one of the
    /// runtime's bookkeeping, only if all have.
    pub fn path(self) -> Path<'g> {
        Path::to(self)
    }

    pub(super) fn shape(self) -> &'g Shape {
        self.graph.storage.shape(self.id)
    }

    #[doc(hidden)]
    pub fn own_type(self) -> &'g Type {
        &self.graph.storage.types[self.shape().type_id as usize]
    }
}

impl PartialEq for Node<'_> {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.graph, other.graph) && self.id == other.id
    }
}

impl Eq for Node<'_> {}

impl fmt::Debug for Node<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "#{} {} at {}", self.id, self.type_name(), self.address())
    }
}

/// One pointer of a [`Graph`].
#[derive(Clone, Copy)]
pub struct Edge<'g> {
    pub(super) graph: &'g Graph,
    pub(super) index: u32,
}

impl<'g> Edge<'g> {
    /// The closure that holds the pointer, unless this is the edge to a root.
    pub fn source(self) -> Option<Node<'g>> {
        self.graph.node(self.graph.storage.source_of(self.index).into())
    }

    /// The closure pointed at.
    pub fn target(self) -> Node<'g> {
        Node { graph: self.graph, id: self.graph.storage.targets[self.index as usize] }
    }

    /// The field's name or number, an index such as `[3]`, or the root's name.
    pub fn label(self) -> Cow<'g, str> {
        let label = self.raw_label();
        label.name().map_or_else(
            || label.field().to_string().into(),
            |name| self.graph.storage.names.text(name).into(),
        )
    }

    /// Whether it leaves its target free to be collected.
    pub fn is_weak(self) -> bool {
        self.raw_label().is_weak()
    }

    /// Whether the runtime keeps it for its own ends, as in a remembered set or a cache.
    pub fn is_bookkeeping(self) -> bool {
        self.raw_label().is_bookkeeping()
    }

    pub(super) fn raw_label(self) -> Label {
        self.graph.storage.labels[self.index as usize]
    }
}

impl fmt::Debug for Edge<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?} {} -> {:?}", self.source(), self.label(), self.target())
    }
}

impl fmt::Display for Edge<'_> {
    /// Says where the pointer is: `field value of Cell`, or `root globals`.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.source() {
            Some(source) => write!(f, "field {} of {}", self.label(), source.type_name()),
            None => write!(f, "root {}", self.label()),
        }
    }
}
