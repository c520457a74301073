//! The graph of a value while it is being walked.

use hashbrown::HashMap;

use super::{Block, Shortened};
use crate::graph::fallible::{OutOfMemory, TryMap, TryVec, copied, shown};
use crate::graph::{EdgeTag, Graph, GraphBuilder, LONGEST_EXCERPT, Names, Properties, Shape};
use crate::memory::{Address, Lossy};
use crate::model::{Field, GapReason, Kind, Referrer, Size, Skip, SkipReason, list_if_large};

/// The name of a part that is an element.
pub(super) const ELEMENT: &str = "[]";

/// Where in the value the walk is: a block, and the parts that lead from its
/// start to here.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Position {
    node: u32,
    /// An index into `routes`, plus 1. The empty route is 0.
    route: u32,
    /// The index, if the route is one element and no more.
    element: Option<u64>,
}

impl Position {
    /// A breakdown has only rows.
    pub(super) fn of_row(row: u32) -> Self {
        Self { route: row, ..Self::default() }
    }

    pub(super) fn row(self) -> u32 {
        self.route
    }
}

#[derive(Debug)]
struct Route {
    text: String,
    name: Option<u32>,
}

/// An address in one of a node's allocations, where its own address does not find them.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(not(feature = "track"), expect(dead_code))]
pub(crate) struct InnerAddress {
    pub(crate) node: u32,
    pub(crate) address: Address,
    /// Otherwise it counts only if its block has the node's size.
    pub(crate) is_sure: bool,
}

/// Once memory has run out it adds nothing more, and the walk goes on for the totals.
#[derive(Debug)]
pub(super) struct ValueGraph {
    pub(super) position: Position,
    builder: GraphBuilder,
    excerpt_bytes: usize,
    /// In the order of their nodes. `None` if they are not wanted.
    inner_addresses: Option<Vec<InnerAddress>>,
    root_type: &'static str,
    routes: Vec<Route>,
    route_ids: HashMap<(u32, &'static str), u32>,
    type_ids: HashMap<&'static str, u32>,
    shared_nodes: HashMap<Address, u32>,
    edge_count: usize,
    is_out_of_memory: bool,
}

impl ValueGraph {
    pub(super) fn new(excerpt_bytes: usize, wants_inner_addresses: bool) -> Result<Self, OutOfMemory> {
        let mut routes = Vec::new();
        routes.try_push(Route { text: String::new(), name: None })?;
        Ok(Self {
            position: Position::default(),
            builder: GraphBuilder::new(Properties::default())?,
            excerpt_bytes: excerpt_bytes.min(LONGEST_EXCERPT),
            inner_addresses: wants_inner_addresses.then(Vec::new),
            root_type: "",
            routes,
            route_ids: HashMap::new(),
            type_ids: HashMap::new(),
            shared_nodes: HashMap::new(),
            edge_count: 0,
            is_out_of_memory: false,
        })
    }

    /// `None` if memory runs out, or did before.
    #[inline]
    fn attempt<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T, OutOfMemory>) -> Option<T> {
        let result = if self.is_out_of_memory { None } else { work(self).ok() };
        self.is_out_of_memory = result.is_none();
        result
    }

    pub(super) fn part(&mut self, name: &'static str, index: Option<u64>) -> Position {
        let Position { node, route: outer, .. } = self.position;
        let route = self.attempt(|Self { routes, route_ids, .. }| {
            route_ids.get_or_make((outer, name), || {
                let outer = &routes[outer as usize].text;
                let dot = if outer.is_empty() || name == ELEMENT { "" } else { "." };
                let text = shown(format_args!("{outer}{dot}{name}"))?;
                routes.try_push(Route { text, name: None })?;
                Ok(routes.len() as u32 - 1)
            })
        });
        Position { node, route: route.unwrap_or(outer), element: index.filter(|_| outer == 0) }
    }

    pub(super) fn add_root(&mut self, type_name: &'static str, address: Address, bytes: usize) {
        (self.position, self.root_type) = (self.part("root", None), type_name);
        let block =
            Block { owner: type_name, address, bytes, spare_bytes: 0, allocations: 1, kind: Kind::Record };
        self.position = self.add_node(block, true);
    }

    /// Returns the position of its contents. What was never allocated is no node.
    #[cold]
    pub(super) fn add(&mut self, block: Block) -> Position {
        if block.bytes == 0 { self.position } else { self.add_node(block, false) }
    }

    /// For the node that `block` is about to become.
    #[cold]
    pub(super) fn add_inner_addresses(
        &mut self,
        block: &Block,
        mut addresses: impl Iterator<Item = Address>,
        is_sure: bool,
    ) {
        let node = self.builder.next_node();
        self.attempt(|graph| match &mut graph.inner_addresses {
            Some(all) if block.bytes > 0 => {
                addresses.try_for_each(|address| all.try_push(InnerAddress { node, address, is_sure }))
            }
            _ => Ok(()),
        });
    }

    /// Gives a text to the last node, if that is the block that holds it.
    #[cold]
    pub(super) fn add_excerpt(&mut self, text: &[u8]) {
        let last = self.builder.next_node() - 1;
        if self.excerpt_bytes > 0
            && self.builder.address(last) == text.as_ptr().into()
            && self.has_spare_names()
        {
            let excerpt = Lossy(&text[..text.len().min(self.excerpt_bytes)]);
            self.attempt(|Self { builder, .. }| {
                let name = match std::str::from_utf8(excerpt.0) {
                    Ok(valid) => builder.names_mut().try_push(valid)?,
                    Err(_) => builder.names_mut().try_push(&shown(excerpt)?)?,
                };
                builder.set_text(last, name)
            });
        }
    }

    /// Types and fields need ids more than texts and labels do.
    fn has_spare_names(&self) -> bool {
        self.builder.names().count() < Names::MOST / 2
    }

    /// A part of a block becomes a node, to carry its label. Returns the position of its contents.
    pub(super) fn add_labelled(&mut self, part: Block, label: &str) -> Position {
        if label.is_empty() || !self.has_spare_names() {
            return self.position;
        }
        let is_root = (self.position.node, self.position.route) == (1, 0)
            && (self.builder.address(1), self.root_type) == (part.address, part.owner);
        let position = if is_root { self.position } else { self.add_node(part, true) };
        self.attempt(|graph| graph.builder.set_label(position.node, label));
        position
    }

    pub(super) fn add_shared(&mut self, block: Block) -> Position {
        let position = self.add_node(block, false);
        self.attempt(|graph| Ok(graph.shared_nodes.with_room()?.insert(block.address, position.node)));
        position
    }

    pub(super) fn point_at_shared(&mut self, address: Address) {
        if let Some(&node) = self.shared_nodes.get(&address) {
            self.attempt(|graph| graph.add_edge(node));
        }
    }

    fn add_node(&mut self, block: Block, is_inline: bool) -> Position {
        let node = self.attempt(|graph| {
            let Self { builder, type_ids, .. } = graph;
            // Types that differ only in their modules share a row.
            let type_id = type_ids
                .get_or_make(block.owner, || builder.add_named_type(&shown(Shortened(block.owner))?))?;
            let shape = Shape::new(type_id, block.kind, block.bytes as u64)
                .with_spare_bytes(block.spare_bytes as u64);
            let shape = builder.add_shape(if is_inline { shape.into_inline() } else { shape })?;
            let node = builder.add_node(block.address, shape)?;
            graph.add_edge(node).map(|()| node)
        });
        node.map_or(self.position, |node| Position { node, ..Position::default() })
    }

    fn add_edge(&mut self, target: u32) -> Result<(), OutOfMemory> {
        let Route { text, name } = &mut self.routes[self.position.route as usize];
        let tag = match (self.position.element, *name) {
            (Some(index), _) => EdgeTag::new(Field::element(index), false),
            (None, Some(name)) => EdgeTag::of_name(name),
            (None, None) => EdgeTag::of_name(*name.insert(self.builder.add_name(or_star(text))?)),
        };
        self.edge_count += 1;
        self.builder.add_edge(self.position.node, target, tag)
    }

    pub(super) fn referrer(&self) -> Result<Referrer, OutOfMemory> {
        let (Position { node, route, element }, builder) = (self.position, &self.builder);
        let type_name = builder.type_of(node).map_or("", |found| builder.names().text(found.name));
        let field = match element {
            Some(index) => shown(format_args!("[{index}]"))?,
            None => copied(or_star(&self.routes[route as usize].text))?,
        };
        Ok(Referrer { address: builder.address(node), type_name: copied(type_name)?, field })
    }

    #[cold]
    pub(super) fn list_skip(
        &self,
        skips: &mut Vec<Skip>,
        reason: SkipReason,
        address: Address,
        target: Option<(&str, usize)>,
    ) -> Result<(), OutOfMemory> {
        let weight = |skip: &Skip| (skip.address, skip.bytes());
        let mut outcome = Ok(());
        skips.try_reserve(1)?;
        list_if_large(skips, (address, target.map(|(_, bytes)| bytes as u64)), weight, || {
            let named = target.map(|(name, bytes)| Ok((shown(Shortened(name))?, bytes as u64))).transpose();
            let parts = named.and_then(|target| Ok((target, Some(self.referrer()?))));
            let (target, referrer) = parts.inspect_err(|&error| outcome = Err(error)).unwrap_or_default();
            Skip { reason, address, target, referrer }
        });
        outcome
    }

    /// With room to grow, and what finishing takes.
    pub(super) fn scratch_bytes(&self) -> usize {
        const FOR_A_NODE_OR_EDGE: usize = 32;
        let inner = self.inner_addresses.as_ref().map_or(0, |all| all.capacity() * size_of::<InnerAddress>());
        FOR_A_NODE_OR_EDGE * (self.builder.next_node() as usize + self.edge_count)
            + self.shared_nodes.allocation_size()
            + inner
    }

    pub(super) fn into_graph(self, mut size: Size) -> (Graph, Vec<InnerAddress>) {
        if self.is_out_of_memory {
            size.end_with(GapReason::OutOfMemory);
        }
        (GraphBuilder::finish_walk(Ok(self.builder), size), self.inner_addresses.unwrap_or_default())
    }
}

/// A block's whole contents have no field's name.
fn or_star(route: &str) -> &str {
    if route.is_empty() { "*" } else { route }
}
