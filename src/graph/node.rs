use std::borrow::Cow;
use std::fmt;

use super::fallible::{OrPanic, shown};
use super::{Claim, Graph, Path};
use crate::memory::Address;
use crate::model::{Kind, Location};

/// One object of a [`Graph`].
#[derive(Clone, Copy)]
pub struct Node<'g> {
    pub(super) graph: &'g Graph,
    pub(super) id: u32,
}

impl<'g> Node<'g> {
    /// Its number in this graph, from 1 on.
    #[inline]
    pub fn id(self) -> u64 {
        self.id.into()
    }

    /// Where it was during the walk.
    pub fn address(self) -> Address {
        self.graph.storage.addresses[self.id as usize]
    }

    /// The name of its type.
    pub fn type_name(self) -> &'g str {
        self.graph.storage.names.text(self.type_record().name)
    }

    /// Where in the source it comes from, if the runtime knows.
    pub fn location(self) -> Option<&'g Location> {
        self.type_record().location.as_ref()
    }

    /// Its own text, if it has one: an [excerpt](crate::Walker::set_excerpt_bytes) of its payload.
    pub fn text(self) -> Option<&'g str> {
        self.text_id().map(|id| self.graph.storage.names.text(id))
    }

    /// What tells it from others of its type, if [the type](crate::Visit::labelled) or
    /// [the walker](crate::Walker::label_with) gives labels. One of more than 80 characters is cut.
    pub fn label(self) -> Option<&'g str> {
        self.label_id().map(|id| self.graph.storage.names.text(id))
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

    /// The bytes outside the heap that it owns, such as a Bigarray's data. A block that several
    /// objects share belongs to the nearest node that retains them all, if there is one. They are in
    /// no retained size, but count as growth in [`Leaks`](super::Leaks) and in a flame graph.
    pub fn external_bytes(self) -> u64 {
        self.shape().external_bytes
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
    #[inline]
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
        Path::to(self).or_panic()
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
    /// The object that holds the pointer, unless this is the edge to a root.
    pub fn source(self) -> Option<Node<'g>> {
        self.graph.node(self.graph.storage.source_of(self.index).into())
    }

    /// The object pointed at.
    #[inline]
    pub fn target(self) -> Node<'g> {
        Node { graph: self.graph, id: self.graph.storage.targets[self.index as usize] }
    }

    /// The field's name or number, an index such as `[3]`, or the root's name.
    pub fn label(self) -> Cow<'g, str> {
        match self.own_tag().name() {
            Some(name) => self.graph.storage.names.text(name).into(),
            None => shown(self.own_tag().field()).or_panic().into(),
        }
    }

    /// Whether it leaves its target free to be collected.
    #[inline]
    pub fn is_weak(self) -> bool {
        self.own_tag().is_weak()
    }

    /// Whether the runtime keeps it for its own ends, as in a remembered set or a cache. A guess
    /// or a borrow is such an edge where it must not count as retaining its target.
    pub fn is_bookkeeping(self) -> bool {
        self.own_tag().is_bookkeeping()
    }

    /// Whether it is a word that no type explains, and that only looks like a pointer.
    pub fn is_guess(self) -> bool {
        self.claim() == Claim::Guess
    }

    /// Whether its type says that it does not own its target, as a Rust reference's does.
    pub fn is_borrow(self) -> bool {
        self.claim() == Claim::Borrow
    }
}

/// Shows an edge's [label](Edge::label) with no allocation.
pub(super) struct EdgeLabel<'g>(pub(super) Edge<'g>);

impl fmt::Display for EdgeLabel<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0.own_tag().name() {
            Some(name) => f.write_str(self.0.graph.storage.names.text(name)),
            None => self.0.own_tag().field().fmt(f),
        }
    }
}

impl fmt::Debug for Edge<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?} {} -> {:?}", self.source(), EdgeLabel(*self), self.target())
    }
}

impl fmt::Display for Edge<'_> {
    /// Says where the pointer is: `field value of Cell`, or `root globals`.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.source() {
            Some(source) => write!(f, "field {} of {}", EdgeLabel(*self), source.type_name()),
            None => write!(f, "root {}", EdgeLabel(*self)),
        }
    }
}
