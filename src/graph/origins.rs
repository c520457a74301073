//! Where the nodes of a graph were allocated.

use super::storage::NONE;
use super::{Graph, Node};
use crate::model::Location;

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
    /// the feature `track` recorded the block.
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
