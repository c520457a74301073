//! The compact graph of a heap, and every question that is asked of one.

mod builder;
mod census;
mod cycles;
mod dominators;
mod edge_tag;
mod externals;
pub(crate) mod fallible;
mod gains;
#[cfg_attr(not(feature = "toolkit"), allow(unreachable_pub))]
pub(crate) mod haskell;
mod holder;
mod interned;
mod label;
mod leaks;
mod names;
mod node;
mod ocaml;
mod origins;
mod outline;
mod parts;
mod path;
mod place;
mod properties;
mod renaming;
mod routes;
mod shape;
mod storage;
mod unreached;

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::sync::OnceLock;

pub use builder::{BuildError, GraphBuilder, ROOTS};
pub use census::CensusRow;
use dominators::Dominators;
pub use edge_tag::{Claim, EdgeTag};
pub use fallible::OutOfMemory;
use fallible::{OrPanic, all_collected, collected, reserved};
pub(crate) use interned::Interned;
pub(crate) use label::{LONGEST_LABEL, Labelled, cut_label};
pub use label::{label_of, labelled};
pub use leaks::{Growth, Leaks, Suspect};
pub use names::Names;
pub use node::{Edge, Node};
pub use origins::{Call, Origins, Site};
pub(crate) use outline::{Outline, Tally};
pub use path::{Path, Step};
#[cfg(any(has_registry, feature = "toolkit"))]
pub use place::UNREACHABLE;
pub(crate) use place::{SCOPES, is_key, is_one_of_many_keys};
pub use properties::Properties;
pub(crate) use renaming::Renaming;
use routes::Routes;
pub use shape::{Shape, Type};
pub(crate) use storage::NONE;
use storage::Storage;
pub(crate) use unreached::{NamedStacks, Unreached, UnreachedStacks};

use crate::memory::Address;
use crate::model::{ObjectFlags, Size};

pub(crate) const LONGEST_EXCERPT: usize = 1024;

/// A copy of a heap's structure. It never reads the heap again.
///
/// Its nodes are the objects that its [`Size`] counts, static ones included.
/// For a Rust value they are the value itself and its blocks, where a tree or
/// a list of many allocations is one block, and the parts that have [labels](Node::label).
///
/// Retained sizes and paths are worked out at first use and then kept. If the
/// allocator cannot supply the memory for a query, the call panics and does not abort.
/// [`try_analyze`](Self::try_analyze) gives an error instead.
#[derive(Debug)]
pub struct Graph {
    size: Size,
    storage: Storage,
    unreached: Option<Unreached>,
    dominators: OnceLock<Dominators>,
    routes: OnceLock<Routes>,
}

impl Graph {
    fn new(size: Size, storage: Storage) -> Self {
        Self { size, storage, unreached: None, dominators: OnceLock::new(), routes: OnceLock::new() }
    }

    /// How many edges lead from one node to another.
    pub fn reference_count(&self) -> u64 {
        (self.storage.targets.len() - self.roots().len()) as u64
    }

    /// Makes paths and retained sizes ignore the edges for which `is_excluded`
    /// holds, in place of any that they ignored before. What is then out of reach
    /// has an empty path.
    pub fn exclude(&mut self, is_excluded: impl Fn(Edge<'_>) -> bool) {
        let excluded = collected(self.all_edges().map(is_excluded)).or_panic();
        self.storage.excluded = if excluded.contains(&true) { excluded } else { Vec::new() };
        (self.dominators, self.routes) = Default::default();
    }

    /// Works out retained sizes and shortest routes now, which is most of the memory that queries
    /// need. [`Node::retained_bytes`] and [`Node::dominator`] then allocate nothing. It is for
    /// programs that cannot catch a panic, and may be tried again.
    pub fn try_analyze(&self) -> Result<(), OutOfMemory> {
        self.try_dominators()?;
        self.try_routes().map(drop)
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

    /// The object that began at `address`, or the registered range that held
    /// it. Takes time in proportion to the graph.
    pub fn node_at(&self, address: Address) -> Option<Node<'_>> {
        self.nodes().find(|node| {
            let is_range = node.shape().flags.contains(ObjectFlags::REGISTERED);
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
        census::take(&self.storage, self.dominators()).or_panic()
    }

    /// Each largest group of nodes that all keep each other alive. Where
    /// references are counted, as with `Rc`, such a group leaks.
    pub fn cycles(&self) -> Vec<Vec<Node<'_>>> {
        let nodes = |ids: Vec<u32>| collected(ids.into_iter().map(|id| Node { graph: self, id }));
        all_collected(cycles::find(&self.storage).or_panic().into_iter().map(nodes)).or_panic()
    }

    fn top<'g>(&'g self, limit: usize, weight: impl Fn(Node<'g>) -> u64) -> Vec<Node<'g>> {
        let mut best = BinaryHeap::from(reserved(limit.min(self.nodes().len())).or_panic());
        for node in self.nodes() {
            let rank = (Reverse(weight(node)), node.id);
            if best.len() < limit {
                best.push(rank);
            } else if let Some(mut worst) = best.peek_mut().filter(|worst| rank < **worst) {
                *worst = rank;
            }
        }
        collected(best.into_sorted_vec().into_iter().map(|(_, id)| Node { graph: self, id })).or_panic()
    }

    #[inline]
    fn dominators(&self) -> &Dominators {
        self.dominators.get().unwrap_or_else(|| self.try_dominators().or_panic())
    }

    fn try_dominators(&self) -> Result<&Dominators, OutOfMemory> {
        kept(&self.dominators, || {
            let storage = &self.storage;
            if storage.excluded.is_empty() {
                if storage.properties.only_firm_edges_retain {
                    return Dominators::of(storage, |_, edge| storage.is_firm(edge));
                }
                // The usual case needs no routes.
                if !storage.tags.iter().any(|tag| tag.is_last_resort()) {
                    return Dominators::of_all_edges(storage);
                }
            }
            let routes = self.try_routes()?;
            Dominators::of(storage, |source, edge| routes.explains(storage, source, edge))
        })
    }

    fn try_routes(&self) -> Result<&Routes, OutOfMemory> {
        kept(&self.routes, || Routes::of(&self.storage))
    }
}

/// Threads that ask at once each do the work, so none waits for another, which a `fork` may have lost.
fn kept<T>(cell: &OnceLock<T>, make: impl FnOnce() -> Result<T, OutOfMemory>) -> Result<&T, OutOfMemory> {
    if let Some(value) = cell.get() {
        return Ok(value);
    }
    let value = make()?;
    Ok(cell.get_or_init(|| value))
}
