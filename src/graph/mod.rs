//! The compact graph of a heap, and every question that is asked of one.

mod census;
mod cycles;
mod dominators;
mod gains;
mod label;
mod leaks;
mod names;
mod node;
mod node_label;
mod origins;
mod outline;
mod path;
mod routes;
mod storage;

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::sync::OnceLock;

pub use census::CensusRow;
use dominators::Dominators;
pub use label::Label;
pub use leaks::{Growth, Leaks, Suspect};
pub use names::Names;
pub use node::{Edge, Node};
pub(crate) use node_label::{LONGEST_LABEL, cut_label};
pub use node_label::{label_of, labelled};
pub use origins::Call;
#[cfg(feature = "track")]
pub(crate) use origins::ORIGINS;
pub(crate) use origins::{Annotate, Clue, Site, live_blocks};
pub use outline::{Outline, Tally};
pub use path::{Path, Step};
use routes::Routes;
pub use storage::{NONE, Shape, Storage, Type};

use crate::memory::Address;
use crate::model::{ClosureFlags, Size};

pub(crate) const LONGEST_EXCERPT: usize = 1024;

/// A copy of a heap's structure. It never reads the heap again.
///
/// Its nodes are the closures that its [`Size`] counts, static ones included.
/// For a Rust value they are the value itself and its blocks, where a tree or
/// a list of many allocations is one block, and the parts that have [labels](Node::label).
///
/// Retained sizes and paths are worked out at first use and then kept. If the
/// allocator cannot supply the memory for that, the call panics and does not abort.
#[derive(Debug)]
pub struct Graph {
    size: Size,
    storage: Storage,
    dominators: OnceLock<Dominators>,
    routes: OnceLock<Routes>,
}

impl Graph {
    pub(crate) fn new(size: Size, storage: Storage) -> Self {
        Self { size, storage, dominators: OnceLock::new(), routes: OnceLock::new() }
    }

    /// The graph of another tool's heap. Every index in `storage` must be valid.
    #[doc(hidden)]
    pub fn import(mut storage: Storage) -> Self {
        storage.labels[0] = storage.labels[0].named(storage.names.intern("root"));
        let mut size = Size::default();
        for node in 1..storage.node_count() {
            let shape = storage.shape(node);
            size.bytes = size.bytes.saturating_add(shape.bytes);
            size.objects += u64::from(storage.types[shape.type_id as usize].group.is_none());
        }
        Self::new(size, storage)
    }

    #[doc(hidden)]
    pub fn storage(&self) -> &Storage {
        &self.storage
    }

    /// How many edges lead from one node to another.
    pub fn reference_count(&self) -> u64 {
        (self.storage.targets.len() - self.roots().len()) as u64
    }

    /// Makes paths and retained sizes ignore the edges for which `is_excluded`
    /// holds, in place of any that they ignored before. What is then out of reach
    /// has an empty path.
    pub fn exclude(&mut self, is_excluded: impl Fn(Edge<'_>) -> bool) {
        let mut excluded = storage::reserved(self.storage.targets.len());
        excluded.extend(
            (0..self.storage.targets.len() as u32).map(|index| is_excluded(Edge { graph: self, index })),
        );
        self.storage.excluded = if excluded.contains(&true) { excluded } else { Vec::new() };
        (self.dominators, self.routes) = Default::default();
    }

    /// The totals, gaps and skips of the walk that made it.
    pub fn size(&self) -> &Size {
        &self.size
    }

    /// Every node, in the order of their ids.
    pub fn nodes(&self) -> impl ExactSizeIterator<Item = Node<'_>> {
        (1..self.storage.node_count()).map(|id| Node { graph: self, id })
    }

    /// The node with this [id](Node::id).
    pub fn node(&self, id: u64) -> Option<Node<'_>> {
        let id = u32::try_from(id).ok().filter(|id| (1..self.storage.node_count()).contains(id))?;
        Some(Node { graph: self, id })
    }

    /// The closure that began at `address`, or the registered range that held
    /// it. Takes time in proportion to the graph.
    pub fn node_at(&self, address: Address) -> Option<Node<'_>> {
        self.nodes().find(|node| {
            let is_range = node.shape().flags.contains(ClosureFlags::REGISTERED);
            let extent = if is_range { node.bytes() } else { 1 };
            (node.address()..node.address().plus(extent)).contains(&address)
        })
    }

    /// An edge to each root, labelled with the root's name.
    pub fn roots(&self) -> impl ExactSizeIterator<Item = Edge<'_>> {
        Node { graph: self, id: 0 }.edges()
    }

    /// The `limit` nodes with the most [bytes](Node::bytes) of their own, largest first.
    pub fn largest(&self, limit: usize) -> Vec<Node<'_>> {
        self.top(limit, Node::bytes)
    }

    /// The `limit` nodes that [retain](Node::retained_bytes) the most, largest first.
    pub fn top_retainers(&self, limit: usize) -> Vec<Node<'_>> {
        self.top(limit, Node::retained_bytes)
    }

    /// A row for each type on the heap, the one with the most bytes first.
    pub fn census(&self) -> Vec<CensusRow<'_>> {
        census::take(&self.storage, self.dominators())
    }

    /// Each largest group of nodes that all keep each other alive. Where
    /// references are counted, as with `Rc`, such a group leaks.
    pub fn cycles(&self) -> Vec<Vec<Node<'_>>> {
        let nodes = |ids: Vec<u32>| ids.into_iter().map(|id| Node { graph: self, id }).collect();
        cycles::find(&self.storage).into_iter().map(nodes).collect()
    }

    fn top<'g>(&'g self, limit: usize, weight: impl Fn(Node<'g>) -> u64) -> Vec<Node<'g>> {
        let mut best = BinaryHeap::new();
        for node in self.nodes() {
            let rank = (Reverse(weight(node)), node.id);
            if best.len() < limit {
                best.push(rank);
            } else if let Some(mut worst) = best.peek_mut().filter(|worst| rank < **worst) {
                *worst = rank;
            }
        }
        best.into_sorted_vec().into_iter().map(|(_, id)| Node { graph: self, id }).collect()
    }

    fn dominators(&self) -> &Dominators {
        let storage = &self.storage;
        self.dominators.get_or_init(|| {
            if storage.last_resorts_retain_nothing && storage.excluded.is_empty() {
                Dominators::of(storage, |_, edge| storage.is_firm(edge))
            } else if storage.excluded.is_empty()
                && !storage.is_imported
                && !storage.labels.iter().any(|label| label.is_last_resort())
            {
                Dominators::of(storage, |_, _| true)
            } else {
                let routes = self.routes();
                Dominators::of(storage, |source, edge| routes.explains(storage, source, edge))
            }
        })
    }

    fn routes(&self) -> &Routes {
        self.routes.get_or_init(|| Routes::of(&self.storage))
    }
}
