//! The one way to make a graph.

mod check;
mod edges;

use std::borrow::Cow;

pub use check::BuildError;
use edges::Edges;

use super::fallible::{OutOfMemory, TryVec, reserved};
use super::interned::Interned;
use super::storage::{NONE, Storage, next_id};
use super::{Claim, EdgeTag, Graph, Names, Origins, Properties, Shape, Type, cut_label};
use crate::memory::Address;
use crate::model::{GapReason, Size};

/// The source of the edges to the roots.
pub const ROOTS: u32 = 0;

/// Collects the parts of a graph. No method aborts when memory runs out.
///
/// Nodes have the ids 1, 2, 3 in the order that they are added. A root is a node with an edge
/// from [`ROOTS`]; nodes that no root reaches are allowed. Anything may refer to a node or a
/// name that is added later, since ids are checked only by [`finish`](Self::finish).
#[derive(Debug)]
pub struct GraphBuilder {
    addresses: Vec<Address>,
    shape_ids: Vec<u32>,
    /// These two end with the last node that has one.
    texts: Vec<u32>,
    labels: Vec<u32>,
    edges: Edges,
    shapes: Interned<Shape>,
    types: Interned<Type>,
    names: Names,
    origins: Origins,
    properties: Properties,
}

impl GraphBuilder {
    /// A builder of no nodes.
    pub fn new(properties: Properties) -> Result<Self, OutOfMemory> {
        let mut builder = Self {
            addresses: Vec::new(),
            shape_ids: Vec::new(),
            texts: Vec::new(),
            labels: Vec::new(),
            edges: Edges::default(),
            shapes: Interned::default(),
            types: Interned::default(),
            names: Names::default(),
            origins: Origins::default(),
            properties,
        };
        let shape = builder.add_shape(Shape::OF_NODE_ZERO)?;
        builder.add_node(Address::default(), shape)?;
        Ok(builder)
    }

    /// Makes room for exactly so many more nodes, and so many more calls of [`add_edge`](Self::add_edge).
    pub fn reserve(&mut self, nodes: usize, edges: usize) -> Result<(), OutOfMemory> {
        self.addresses.try_reserve_exact(nodes)?;
        self.shape_ids.try_reserve_exact(nodes)?;
        self.edges.reserve(edges)
    }

    /// The graph's texts.
    pub fn names(&self) -> &Names {
        &self.names
    }

    /// The graph's texts, to add many, or ones that need not be interned.
    pub fn names_mut(&mut self) -> &mut Names {
        &mut self.names
    }

    /// The id of a text, which is added if it is new.
    pub fn add_name(&mut self, text: &str) -> Result<u32, OutOfMemory> {
        self.names.try_intern(text)
    }

    /// The id of a type, which is added if it is new.
    pub fn add_type(&mut self, new: Type) -> Result<u32, OutOfMemory> {
        self.types.intern(new)
    }

    /// The id of the type of this name, of which nothing else is known.
    pub fn add_named_type(&mut self, name: &str) -> Result<u32, OutOfMemory> {
        let name = self.add_name(name)?;
        self.add_type(Type::named(name))
    }

    /// The id of a shape, which is added if it is new.
    #[inline]
    pub fn add_shape(&mut self, shape: Shape) -> Result<u32, OutOfMemory> {
        self.shapes.intern(shape)
    }

    /// The id that the next node will have.
    #[inline]
    pub fn next_node(&self) -> u32 {
        self.addresses.len() as u32
    }

    /// Adds a node, and returns its id.
    #[inline]
    pub fn add_node(&mut self, address: Address, shape: u32) -> Result<u32, OutOfMemory> {
        let node = next_id(self.addresses.len())?;
        self.addresses.try_reserve(1)?;
        self.shape_ids.try_push(shape)?;
        self.addresses.push(address);
        Ok(node)
    }

    /// Adds a node for each address and shape. The graph takes over their memory.
    pub fn add_nodes(
        &mut self,
        mut addresses: Vec<Address>,
        mut shapes: Vec<u32>,
    ) -> Result<(), OutOfMemory> {
        assert_eq!(addresses.len(), shapes.len(), "each node has one address and one shape");
        next_id(self.addresses.len() + addresses.len())?;
        prepend(&self.addresses, &mut addresses)?;
        prepend(&self.shape_ids, &mut shapes)?;
        (self.addresses, self.shape_ids) = (addresses, shapes);
        Ok(())
    }

    /// The address of a node that has been added.
    pub fn address(&self, node: u32) -> Address {
        self.addresses[node as usize]
    }

    /// The type of a node that has been added. [`ROOTS`] has none.
    pub fn type_of(&self, node: u32) -> Option<&Type> {
        let shape = self.shapes.values().get(self.shape_ids[node as usize] as usize)?;
        self.types.values().get(shape.type_id as usize)
    }

    /// Gives a node the name with this id as its [text](crate::Node::text).
    #[inline]
    pub fn set_text(&mut self, node: u32, name: u32) -> Result<(), OutOfMemory> {
        set(&mut self.texts, self.addresses.len(), node, name)
    }

    /// Gives a node a [label](crate::Node::label), which is cut if it is long.
    pub fn set_label(&mut self, node: u32, label: &str) -> Result<(), OutOfMemory> {
        let name = self.names.try_intern(&cut_label(label)?)?;
        self.set_label_id(node, name)
    }

    pub(crate) fn set_label_id(&mut self, node: u32, name: u32) -> Result<(), OutOfMemory> {
        set(&mut self.labels, self.addresses.len(), node, name)
    }

    /// Makes `node` a root of this name.
    pub fn add_root(&mut self, name: &str, node: u32) -> Result<(), OutOfMemory> {
        let name = self.add_name(name)?;
        self.add_edge(ROOTS, node, EdgeTag::of_name(name))
    }

    /// Adds an edge. Sources may come in any order, and each keeps its edges in the order given.
    #[inline]
    pub fn add_edge(&mut self, source: u32, target: u32, tag: EdgeTag) -> Result<(), OutOfMemory> {
        self.edges.add(source, target, tag, Claim::Owning)
    }

    /// As [`add_edge`](Self::add_edge), for one that may be a guess or a borrow.
    #[inline]
    pub fn add_claiming_edge(
        &mut self,
        source: u32,
        target: u32,
        tag: EdgeTag,
        claim: Claim,
    ) -> Result<(), OutOfMemory> {
        self.edges.add(source, target, tag, claim)
    }

    /// Gives the graph all its edges at once, in the order of their sources. It takes over their memory.
    ///
    /// `starts` says where the edges of node 1, 2, 3 begin. Those before the first start lead to the
    /// roots. Nodes beyond the last start have none.
    pub fn set_edges(&mut self, starts: Vec<u32>, targets: Vec<u32>, tags: Vec<EdgeTag>) {
        self.edges.set_sorted(starts, targets, tags);
    }

    /// After [`set_edges`](Self::set_edges), one for each edge.
    pub(crate) fn set_claims(&mut self, claims: Vec<Claim>) {
        self.edges.claims = claims;
    }

    /// The stacks that allocated the nodes.
    pub fn origins_mut(&mut self) -> &mut Origins {
        &mut self.origins
    }

    /// The bytes and objects of the nodes so far, for a source that has no totals of its own.
    pub fn count(&self) -> Size {
        let mut size = Size::default();
        for shape in self.shape_ids.iter().filter_map(|&id| self.shapes.values().get(id as usize)) {
            if shape.is_on_heap() {
                let own_type = self.types.values().get(shape.type_id as usize);
                size.bytes = size.bytes.saturating_add(shape.bytes);
                size.objects += u64::from(own_type.is_some_and(|own_type| own_type.group.is_none()));
            }
        }
        size
    }

    /// Checks every id, and makes the graph.
    pub fn finish(self, size: Size) -> Result<Graph, BuildError> {
        Ok(Graph::new(size, self.into_storage()?))
    }

    /// For a walk, whose ids are right. What stopped it is a gap in an empty graph, which needs no memory.
    pub(crate) fn finish_walk(builder: Result<Self, GapReason>, mut size: Size) -> Graph {
        let storage = builder.and_then(|builder| {
            builder.into_storage().map_err(|error| match error {
                BuildError::OutOfMemory => GapReason::OutOfMemory,
                BuildError::Invalid(_) => unreachable!("in the graph of a walk, {error}"),
            })
        });
        let storage = storage.unwrap_or_else(|reason| {
            size.end_with(reason);
            Storage::empty()
        });
        Graph::new(size, storage)
    }

    fn into_storage(self) -> Result<Storage, BuildError> {
        let Self { addresses, shape_ids, mut texts, mut labels, edges, mut origins, .. } = self;
        // The tables that intern are freed first, since sorting is the peak.
        let (shapes, types) = (self.shapes.into_values(), self.types.into_values());
        let Edges { starts, targets, tags, claims, .. } = edges.sorted(addresses.len())?;
        for column in [&mut texts, &mut labels].into_iter().filter(|column| !column.is_empty()) {
            column
                .try_reserve_exact(addresses.len().saturating_sub(column.len()))
                .map_err(OutOfMemory::from)?;
            column.try_lengthen(addresses.len(), NONE)?;
        }
        origins.sort_shares();
        let storage = Storage {
            addresses: Cow::Owned(addresses),
            shape_ids: Cow::Owned(shape_ids),
            texts,
            labels,
            first_edges: Cow::Owned(starts),
            targets,
            tags,
            claims,
            excluded: Vec::new(),
            retains_external_bytes: false,
            shapes: Cow::Owned(shapes),
            types,
            names: self.names,
            origins,
            properties: self.properties,
        };
        check::check(&storage)?;
        Ok(storage)
    }
}

fn prepend<T: Copy>(front: &[T], values: &mut Vec<T>) -> Result<(), OutOfMemory> {
    values.try_reserve_exact(front.len())?;
    let count = values.len();
    values.extend_from_slice(front);
    values.copy_within(..count, front.len());
    values[..front.len()].copy_from_slice(front);
    Ok(())
}

/// Sets an entry of a column that takes no memory until it has one.
#[inline]
fn set(column: &mut Vec<u32>, node_count: usize, node: u32, id: u32) -> Result<(), OutOfMemory> {
    if column.capacity() == 0 {
        *column = reserved(node_count)?;
    }
    column.try_lengthen(node as usize + 1, NONE)?;
    column[node as usize] = id;
    Ok(())
}
