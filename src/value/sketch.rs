//! The graph of a value while it is being walked.

use hashbrown::HashMap;

use super::{Block, shortened};
use crate::graph::{
    Annotate, Clue, Graph, LONGEST_EXCERPT, Label, NONE, Names, Shape, Storage, Type, cut_label,
};
use crate::memory::Address;
use crate::model::{ClosureFlags, Field, GapReason, Kind, Referrer, Size, Skip, SkipReason, list_if_large};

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

#[derive(Debug)]
struct Route {
    text: String,
    name: Option<u32>,
}

#[derive(Debug)]
pub(super) struct Sketch {
    pub(super) position: Position,
    storage: Storage,
    excerpt_bytes: usize,
    wants_clues: bool,
    root_type: &'static str,
    /// For each edge in `storage`, the node that it leaves.
    sources: Vec<u32>,
    routes: Vec<Route>,
    route_ids: HashMap<(u32, &'static str), u32>,
    type_ids: HashMap<&'static str, u32>,
    shape_ids: HashMap<Shape, u32>,
    shared_nodes: HashMap<Address, u32>,
    has_run_out_of_ids: bool,
}

impl Sketch {
    pub(super) fn new(excerpt_bytes: usize, wants_clues: bool) -> Self {
        Self {
            wants_clues,
            excerpt_bytes: excerpt_bytes.min(LONGEST_EXCERPT),
            root_type: "",
            position: Position::default(),
            storage: Storage::empty(),
            sources: Vec::new(),
            routes: vec![Route { text: String::new(), name: None }],
            route_ids: HashMap::new(),
            type_ids: HashMap::new(),
            shape_ids: HashMap::new(),
            shared_nodes: HashMap::new(),
            has_run_out_of_ids: false,
        }
    }

    pub(super) fn part(&mut self, name: &'static str, index: Option<u64>) -> Position {
        let Position { node, route: outer, .. } = self.position;
        let route = *self.route_ids.entry((outer, name)).or_insert_with(|| {
            let outer = &self.routes[outer as usize].text;
            let dot = if outer.is_empty() || name == ELEMENT { "" } else { "." };
            self.routes.push(Route { text: format!("{outer}{dot}{name}"), name: None });
            self.routes.len() as u32 - 1
        });
        Position { node, route, element: index.filter(|_| outer == 0) }
    }

    pub(super) fn add_root(&mut self, type_name: &'static str, address: Address, bytes: usize) {
        (self.position, self.root_type) = (self.part("root", None), type_name);
        let block =
            Block { owner: type_name, address, bytes, spare_bytes: 0, allocations: 1, kind: Kind::Record };
        self.position = self.add_node(block, ClosureFlags::INLINE);
    }

    /// Returns the position of its contents. What was never allocated is no node.
    #[cold]
    pub(super) fn add(&mut self, block: Block) -> Position {
        if block.bytes == 0 { self.position } else { self.add_node(block, ClosureFlags::empty()) }
    }

    /// For the node that `block` is about to become.
    #[cold]
    pub(super) fn add_clues(
        &mut self,
        block: &Block,
        addresses: impl Iterator<Item = Address>,
        is_sure: bool,
    ) {
        if self.wants_clues && block.bytes > 0 {
            let node = self.storage.addresses.len() as u32;
            self.storage.clues.extend(addresses.map(|address| Clue { node, address, is_sure }));
        }
    }

    /// Gives a text to the last node, if that is the block that holds it.
    #[cold]
    pub(super) fn add_excerpt(&mut self, text: &[u8]) {
        let Storage { addresses, texts, names, .. } = &mut self.storage;
        let is_last = addresses.last().map(|address| address.get()) == Some(text.as_ptr().addr() as u64);
        if self.excerpt_bytes > 0 && is_last && names.count() < Names::MOST / 2 {
            texts.resize(addresses.len() - 1, NONE);
            texts.push(names.push(&String::from_utf8_lossy(&text[..text.len().min(self.excerpt_bytes)])));
        }
    }

    /// A part of a block becomes a node, to carry its label. Returns the position of its contents.
    pub(super) fn add_labelled(&mut self, part: Block, label: &str) -> Position {
        if label.is_empty() || self.storage.names.count() >= Names::MOST / 2 {
            return self.position;
        }
        let is_root = (self.position.node, self.position.route) == (1, 0)
            && (self.storage.addresses[1], self.root_type) == (part.address, part.owner);
        let position = if is_root { self.position } else { self.add_node(part, ClosureFlags::INLINE) };
        let Storage { addresses, node_labels, names, .. } = &mut self.storage;
        node_labels.resize(addresses.len(), NONE);
        node_labels[position.node as usize] = names.intern(&cut_label(label));
        position
    }

    pub(super) fn add_shared(&mut self, block: Block) -> Position {
        let position = self.add_node(block, ClosureFlags::empty());
        self.shared_nodes.insert(block.address, position.node);
        position
    }

    pub(super) fn point_at_shared(&mut self, address: Address) {
        if let Some(&node) = self.shared_nodes.get(&address) {
            self.add_edge(node);
        }
    }

    fn add_node(&mut self, block: Block, flags: ClosureFlags) -> Position {
        let node = self.storage.addresses.len() as u32;
        if !self.add_edge(node) {
            return self.position;
        }
        let Storage { types, names, shapes, .. } = &mut self.storage;
        let type_id = *self.type_ids.entry(block.owner).or_insert_with(|| {
            // Types that differ only in their modules share a row.
            let found = Type::named(names.intern(&shortened(block.owner)));
            types.iter().position(|known| *known == found).unwrap_or_else(|| {
                types.push(found);
                types.len() - 1
            }) as u32
        });
        let shape = Shape {
            bytes: block.bytes as u64,
            spare_bytes: block.spare_bytes as u64,
            type_id,
            kind: block.kind,
            flags,
        };
        let shape_id = *self.shape_ids.entry(shape).or_insert_with(|| {
            shapes.push(shape);
            shapes.len() as u32 - 1
        });
        self.storage.addresses.push(block.address);
        self.storage.shape_ids.push(shape_id);
        Position { node, ..Position::default() }
    }

    fn add_edge(&mut self, target: u32) -> bool {
        self.has_run_out_of_ids |= self.sources.len() + 1 >= NONE as usize;
        if self.has_run_out_of_ids {
            return false;
        }
        let label = Label::new(Field::element(self.position.element.unwrap_or(0)), false);
        let label = if self.position.element.is_some() { label } else { label.named(self.route_name()) };
        self.sources.push(self.position.node);
        self.storage.targets.push(target);
        self.storage.labels.push(label);
        true
    }

    fn route_name(&mut self) -> u32 {
        let Route { text, name } = &mut self.routes[self.position.route as usize];
        *name.get_or_insert_with(|| self.storage.names.intern(or_star(text)))
    }

    pub(super) fn referrer(&self) -> Referrer {
        let (Position { node, route, element }, storage) = (self.position, &self.storage);
        let shape = &storage.shapes[storage.shape_ids[node as usize] as usize];
        let type_name =
            storage.types.get(shape.type_id as usize).map_or("", |found| storage.names.text(found.name));
        let field = element.map_or_else(
            || or_star(&self.routes[route as usize].text).to_owned(),
            |index| format!("[{index}]"),
        );
        Referrer { address: storage.addresses[node as usize], type_name: type_name.to_owned(), field }
    }

    #[cold]
    pub(super) fn list_skip(
        &self,
        skips: &mut Vec<Skip>,
        reason: SkipReason,
        address: Address,
        target: Option<(&str, usize)>,
    ) {
        let weight = |skip: &Skip| (skip.address, skip.bytes());
        list_if_large(skips, (address, target.map(|(_, bytes)| bytes as u64)), weight, || Skip {
            reason,
            address,
            target: target.map(|(name, bytes)| (shortened(name), bytes as u64)),
            referrer: Some(self.referrer()),
        });
    }

    /// Edges were found depth first, and a graph keeps each node's together.
    pub(super) fn into_graph(self, mut size: Size, live: Option<Box<dyn Annotate>>) -> Graph {
        let Self { mut storage, sources, has_run_out_of_ids, .. } = self;
        if has_run_out_of_ids {
            size.end_with(GapReason::OutOfMemory);
        }
        let mut ends = vec![0; storage.addresses.len() + 1];
        sources.iter().for_each(|&source| ends[source as usize] += 1);
        (1..ends.len()).for_each(|node| ends[node] += ends[node - 1]);
        let (targets, labels) = (storage.targets.clone(), storage.labels.clone());
        for (edge, &source) in sources.iter().enumerate().rev() {
            ends[source as usize] -= 1;
            let place = ends[source as usize] as usize;
            (storage.targets[place], storage.labels[place]) = (targets[edge], labels[edge]);
        }
        storage.first_edges = ends;
        for ids in [&mut storage.texts, &mut storage.node_labels].into_iter().filter(|ids| !ids.is_empty()) {
            ids.resize(storage.addresses.len(), NONE);
        }
        storage.annotate(live);
        Graph::new(size, storage)
    }
}

/// A block's whole contents have no field's name.
fn or_star(route: &str) -> &str {
    if route.is_empty() { "*" } else { route }
}
