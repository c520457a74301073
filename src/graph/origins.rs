//! Where the nodes of a graph were allocated.

use super::fallible::{OrPanic, OutOfMemory, TryVec, copied, filled};
use super::storage::{NONE, next_id, optional};
use super::{Graph, Names, Node};
use crate::model::Location;

/// One frame of an allocation stack. Its texts are ids of names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Site {
    /// The id of an earlier site, unless this is the outermost.
    pub caller: Option<u32>,
    /// The empty name if it is not known.
    pub function: u32,
    /// Likewise.
    pub file: u32,
    /// From 1, or 0 if it is not known.
    pub line: u32,
}

/// The bytes of a node that come from one stack, where not all do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Share {
    pub(crate) node: u32,
    pub(crate) site: u32,
    pub(crate) bytes: u64,
}

/// The allocation stacks of a graph's nodes. They take no memory while there are none.
#[derive(Debug, Default)]
pub struct Origins {
    sites: Vec<Site>,
    /// For each node up to the last that has a stack, its innermost site or `NONE`.
    innermost: Vec<u32>,
    shares: Vec<Share>,
}

impl Origins {
    /// Adds a site, and returns its id.
    pub fn add_site(&mut self, site: Site) -> Result<u32, OutOfMemory> {
        let id = next_id(self.sites.len())?;
        self.sites.try_push(site)?;
        Ok(id)
    }

    /// Says that `site` is the innermost of the stack that allocated `node`.
    #[inline]
    pub fn set(&mut self, node: u32, site: u32) -> Result<(), OutOfMemory> {
        self.innermost.try_lengthen(node as usize + 1, NONE)?;
        self.innermost[node as usize] = site;
        Ok(())
    }

    /// Says that so many bytes of a node of several blocks come from the stack of `site`.
    pub fn add_share(&mut self, node: u32, site: u32, bytes: u64) -> Result<(), OutOfMemory> {
        self.shares.try_push(Share { node, site, bytes })
    }

    /// Each comes after its caller.
    pub(crate) fn sites(&self) -> &[Site] {
        &self.sites
    }

    /// In the order of their nodes.
    pub(crate) fn shares(&self) -> &[Share] {
        &self.shares
    }

    pub(super) fn sort_shares(&mut self) {
        self.shares.sort_unstable();
    }

    /// Whether all its ids are those of a graph with so many nodes and names.
    pub(super) fn fits(&self, nodes: u32, names: u32) -> bool {
        let sites = self.sites.len() as u32;
        let is_sound = |(id, site): (u32, &Site)| {
            site.caller.is_none_or(|caller| caller < id) && site.function < names && site.file < names
        };
        (0..).zip(&self.sites).all(is_sound)
            && self.innermost.len() <= nodes as usize
            && self.innermost.iter().all(|&site| site == NONE || site < sites)
            && self.shares.iter().all(|share| share.node < nodes && share.site < sites)
    }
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
        (!self.file.is_empty()).then(|| Location::new(copied(self.file).or_panic(), self.line))
    }
}

impl std::fmt::Display for Call<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(if self.function.is_empty() { "[unknown]" } else { self.function })?;
        if self.file.is_empty() { Ok(()) } else { write!(f, " at {}:{}", self.file, self.line) }
    }
}

impl<'g> Node<'g> {
    /// The whole stack that allocated it, from the innermost call. It is empty unless
    /// the feature `track` recorded the block. For a tree or a list it is the heaviest.
    pub fn allocation_stack(self) -> impl Iterator<Item = Call<'g>> {
        let storage = &self.graph.storage;
        let site = |id: Option<u32>| Some(&storage.origins.sites[id? as usize]);
        std::iter::successors(site(self.origin()), move |found| site(found.caller)).map(|site| {
            Call::new(storage.names.text(site.function), storage.names.text(site.file), site.line)
        })
    }

    /// The innermost site of its stack.
    pub(crate) fn origin(self) -> Option<u32> {
        optional(&self.graph.storage.origins.innermost, self.id)
    }
}

impl Graph {
    pub(crate) fn origins(&self) -> &Origins {
        &self.storage.origins
    }

    /// Gives the nodes the stacks that `make` returns. It may add names for them.
    pub(crate) fn set_origins(
        &mut self,
        make: impl FnOnce(&Self, &mut Names) -> Result<Origins, OutOfMemory>,
    ) -> Result<(), OutOfMemory> {
        let mut names = std::mem::take(&mut self.storage.names);
        let origins = make(self, &mut names);
        self.storage.names = names;
        let mut origins = origins?;
        assert!(origins.fits(self.storage.node_count(), self.storage.names.count() as u32));
        origins.sort_shares();
        self.storage.origins = origins;
        Ok(())
    }

    /// The node that retains the most, of those that come from this line.
    pub(crate) fn heaviest_of_line(&self, file: &str, line: u32) -> Option<Node<'_>> {
        let sites = self.origins().sites();
        let mut passes = filled(false, sites.len()).or_panic();
        for (id, site) in sites.iter().enumerate() {
            let is_here = site.line == line && self.storage.names.text(site.file) == file;
            passes[id] = is_here || site.caller.is_some_and(|caller| passes[caller as usize]);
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
}
