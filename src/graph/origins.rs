//! Where the nodes of a graph were allocated.

use std::sync::OnceLock;

use super::storage::NONE;
use super::{Graph, Node, Storage};
use crate::memory::Address;
use crate::model::Location;

/// What knows the live blocks of one moment, and gives nodes their origins.
pub(crate) trait Annotate:
    std::fmt::Debug + Send + Sync + std::panic::RefUnwindSafe + std::panic::UnwindSafe
{
    fn annotate(self: Box<Self>, storage: &mut Storage);
}

type LiveBlocks = fn() -> Option<Box<dyn Annotate>>;

/// Set once tracking has begun.
pub(crate) static ORIGINS: OnceLock<LiveBlocks> = OnceLock::new();

/// For while the heap is held still. `None` if no block is tracked.
pub(crate) fn live_blocks() -> Option<Box<dyn Annotate>> {
    ORIGINS.get()?()
}

/// An address in one of a node's allocations, where its own address does not find them.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(not(feature = "track"), expect(dead_code))]
pub(crate) struct Clue {
    pub(crate) node: u32,
    pub(crate) address: Address,
    /// Otherwise it counts only if its block has the node's size.
    pub(crate) is_sure: bool,
}

/// One frame of an allocation stack. Its texts are ids of names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Site {
    /// An earlier site, or `NONE`.
    pub(crate) caller: u32,
    pub(crate) function: u32,
    pub(crate) file: u32,
    pub(crate) line: u32,
}

/// One frame of the stack that [allocated](Node::allocation_stack) a node.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Call<'g> {
    function: &'g str,
    file: &'g str,
    line: u32,
}

impl<'g> Call<'g> {
    pub(crate) fn new(function: &'g str, file: &'g str, line: u32) -> Self {
        Self { function, file, line }
    }

    /// Its name, or nothing if the program has no symbols.
    pub fn function(&self) -> &'g str {
        self.function
    }

    /// Where in the source it is, if the program has line tables.
    pub fn location(&self) -> Option<Location> {
        (!self.file.is_empty()).then(|| Location::new(self.file, self.line))
    }
}

impl std::fmt::Display for Call<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(if self.function.is_empty() { "[unknown]" } else { self.function })?;
        self.location().map_or(Ok(()), |location| write!(f, " at {location}"))
    }
}

impl<'g> Node<'g> {
    /// The whole stack that allocated it, from the innermost call. It is empty unless
    /// the feature `track` recorded the block. For a tree or a list it is the heaviest.
    pub fn allocation_stack(self) -> impl Iterator<Item = Call<'g>> {
        let storage = &self.graph.storage;
        let site = |id: u32| storage.sites.get(id as usize);
        std::iter::successors(self.origin().and_then(site), move |found| site(found.caller)).map(|site| {
            Call::new(storage.names.text(site.function), storage.names.text(site.file), site.line)
        })
    }

    /// The innermost site of its stack.
    pub(crate) fn origin(self) -> Option<u32> {
        self.graph.storage.origins.get(self.id as usize).copied().filter(|&site| site != NONE)
    }
}

impl Graph {
    /// The node that retains the most, of those that come from this line.
    #[doc(hidden)]
    pub fn heaviest_from(&self, file: &str, line: u32) -> Option<Node<'_>> {
        let mut passes = Vec::new();
        for site in &self.storage.sites {
            let is_here = site.line == line && self.storage.names.text(site.file) == file;
            passes.push(is_here || passes.get(site.caller as usize) == Some(&true));
        }
        let is_from_here = |node: &Node<'_>| match node.origin() {
            Some(site) => passes[site as usize],
            None => {
                node.heap_bytes() > 0
                    && node.location().is_some_and(|at| (at.file(), at.line()) == (file, line))
            }
        };
        self.nodes().filter(is_from_here).max_by_key(|node| node.retained_bytes())
    }

    /// `owner`, and all that the roots reach only through it.
    #[doc(hidden)]
    pub fn retained_by<'g>(&'g self, owner: Node<'g>) -> Vec<Node<'g>> {
        let (dominators, mut is_retained) = (self.dominators(), self.storage.per_node(false));
        for &node in &dominators.order[1..] {
            is_retained[node as usize] =
                node == owner.id || is_retained[dominators.immediate[node as usize] as usize];
        }
        self.nodes().filter(|node| is_retained[node.id as usize]).collect()
    }
}
