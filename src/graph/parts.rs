//! A graph's parts by their ids, for what writes it down or draws it.

use super::fallible::{OrPanic, collected};
use super::place::place_of;
use super::storage::optional;
use super::{Claim, Edge, EdgeTag, Graph, Names, Node, Path, Properties, Shape, Type};
use crate::model::GapReason;

impl Graph {
    pub(crate) fn own_properties(&self) -> Properties {
        self.storage.properties
    }

    pub(crate) fn all_names(&self) -> &Names {
        &self.storage.names
    }

    pub(crate) fn all_types(&self) -> &[Type] {
        &self.storage.types
    }

    /// The first is that of node 0, which has no type.
    pub(crate) fn all_shapes(&self) -> &[Shape] {
        &self.storage.shapes
    }

    /// Node 0 comes first. Its edges are the roots, and it has no type.
    pub(crate) fn all_nodes(&self) -> impl ExactSizeIterator<Item = Node<'_>> + Clone {
        (0..self.storage.node_count()).map(|id| Node { graph: self, id })
    }

    /// In the order of their sources.
    pub(crate) fn all_edges(&self) -> impl ExactSizeIterator<Item = Edge<'_>> {
        (0..self.storage.targets.len() as u32).map(|index| Edge { graph: self, index })
    }

    /// The one that stands for the whole heap: node 0, unless the graph has its own.
    pub(crate) fn top_node(&self) -> Node<'_> {
        Node { graph: self, id: self.storage.top() }
    }

    pub(crate) fn has_texts(&self) -> bool {
        !self.storage.texts.is_empty()
    }

    pub(crate) fn has_labels(&self) -> bool {
        !self.storage.labels.is_empty()
    }

    /// Whether any edge is a guess or a borrow.
    pub(crate) fn has_claims(&self) -> bool {
        !self.storage.claims.is_empty()
    }

    pub(crate) fn set_of_whole_process(&mut self) {
        self.storage.properties.is_of_whole_process = true;
    }

    /// Says that something was left out after the walk.
    pub(crate) fn add_gap(&mut self, reason: GapReason) {
        self.size.end_with(reason);
    }

    /// Makes last resorts of the edges for which `is_bookkeeping` holds. It is given each with its source.
    pub(crate) fn demote_edges(&mut self, mut is_bookkeeping: impl FnMut(Node<'_>, Edge<'_>) -> bool) {
        for id in 1..self.storage.node_count() {
            for index in self.storage.edges(id) {
                if is_bookkeeping(Node { graph: self, id }, Edge { graph: self, index }) {
                    let tag = &mut self.storage.tags[index as usize];
                    *tag = tag.into_bookkeeping();
                }
            }
        }
        (self.dominators, self.routes) = Default::default();
    }
}

impl<'g> Node<'g> {
    #[inline]
    pub(crate) fn shape_id(self) -> u32 {
        self.graph.storage.shape_ids[self.id as usize]
    }

    #[inline]
    pub(crate) fn shape(self) -> &'g Shape {
        self.graph.storage.shape(self.id)
    }

    pub(crate) fn type_record(self) -> &'g Type {
        &self.graph.storage.types[self.shape().type_id as usize]
    }

    pub(crate) fn text_id(self) -> Option<u32> {
        optional(&self.graph.storage.texts, self.id)
    }

    pub(crate) fn label_id(self) -> Option<u32> {
        optional(&self.graph.storage.labels, self.id)
    }

    /// Where it is kept, in the program's own names, going by a path to it.
    pub(crate) fn own_place(self, path: &Path<'g>, is_one_of_many: bool) -> String {
        place_of(self, path, is_one_of_many).or_panic()
    }

    /// Itself, and all that the roots reach only through it.
    pub(crate) fn all_retained(self) -> Vec<Self> {
        let (graph, dominators) = (self.graph, self.graph.dominators());
        let mut is_retained = graph.storage.per_node(false).or_panic();
        for &node in &dominators.order[1..] {
            is_retained[node as usize] =
                node == self.id || is_retained[dominators.immediate[node as usize] as usize];
        }
        collected(graph.nodes().filter(|node| is_retained[node.id as usize])).or_panic()
    }
}

impl<'g> Edge<'g> {
    pub(crate) fn own_path(self) -> Path<'g> {
        Path::through(self).or_panic()
    }

    /// Its place among [all edges](Graph::all_edges).
    #[inline]
    pub(crate) fn place(self) -> u32 {
        self.index
    }

    #[inline]
    pub(crate) fn own_tag(self) -> EdgeTag {
        self.graph.storage.tags[self.index as usize]
    }

    pub(crate) fn claim(self) -> Claim {
        self.graph.storage.claims.get(self.index as usize).copied().unwrap_or_default()
    }
}
