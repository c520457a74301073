//! From the log of a traversal to a graph. Only the runtime's names are still read.

use hashbrown::HashMap;

use super::marks::{Marks, Ranks};
use super::recorder::Log;
use super::scratch::reserve;
use crate::graph::fallible::{OutOfMemory, TryMap, all_collected};
use crate::graph::{Graph, GraphBuilder, NONE, Properties, Shape, Type};
use crate::memory::{Address, Memory, NamedRange};
use crate::model::{GapReason, Header, Kind, ObjectFlags, Runtime, Size};

/// A finished traversal that is not yet a [`Graph`].
#[derive(Debug)]
pub(crate) struct Recording {
    pub(super) size: Size,
    pub(super) log: Log,
    pub(super) marks: Marks,
    pub(super) ranges: Vec<NamedRange>,
    /// The sizes of external blocks.
    pub(super) externals: Vec<(Address, u64)>,
}

impl Recording {
    /// Where its objects were.
    #[cfg(feature = "track")]
    pub(crate) fn addresses(&self) -> impl Iterator<Item = Address> {
        self.log.addresses.iter().copied()
    }

    /// Its objects, in the order of their nodes.
    pub(crate) fn objects(&self) -> impl ExactSizeIterator<Item = (Address, Header)> {
        let headers = self.log.header_ids.iter().map(|&id| self.log.headers[id as usize]);
        self.log.addresses.iter().copied().zip(headers)
    }

    pub(super) fn into_graph(self, runtime: &impl Runtime, memory: &Memory) -> Graph {
        let Self { mut size, mut log, marks, ranges, externals } = self;
        let claims = std::mem::take(&mut log.externals);
        let index = NodeIndex::new(&log, marks, ranges);
        let builder = index.and_then(|index| build(log, index, runtime, memory));
        if memory.has_lost_text() {
            size.end_with(GapReason::OutOfMemory);
        }
        let mut graph = GraphBuilder::finish_walk(builder, size);
        if graph.give_external_bytes(claims, &externals).is_err() {
            graph.add_gap(GapReason::OutOfMemory);
        }
        graph
    }
}

/// Finds the node of an address. Objects come first, from 1 on, then ranges.
struct NodeIndex {
    ranks: Ranks,
    nodes_by_rank: Vec<u32>,
    ranges: Vec<NamedRange>,
    first_range_node: u32,
}

impl NodeIndex {
    fn new(log: &Log, marks: Marks, ranges: Vec<NamedRange>) -> Result<Self, GapReason> {
        if log.addresses.len() + ranges.len() >= NONE as usize {
            return Err(GapReason::OutOfMemory);
        }
        let mut ranks = marks.into_ranks()?;
        let mut nodes_by_rank = Vec::new();
        reserve(&mut nodes_by_rank, ranks.count)?;
        nodes_by_rank.resize(ranks.count, NONE);
        for (node, &address) in (1..).zip(&log.addresses) {
            nodes_by_rank[ranks.rank(address).expect("an object is marked before it is logged")] = node;
        }
        let first_range_node = log.addresses.len() as u32 + 1;
        let mut index = Self { ranks, nodes_by_rank, ranges, first_range_node };
        for &(interior, base) in &log.aliases {
            if let Some(rank) = index.ranks.rank(interior) {
                index.nodes_by_rank[rank] = index.node(base).unwrap_or(NONE);
            }
        }
        Ok(index)
    }

    /// `None` for what was skipped by a rule, or is a gap.
    #[inline(always)]
    fn node(&mut self, address: Address) -> Option<u32> {
        match self.ranks.rank(address) {
            Some(rank) => Some(self.nodes_by_rank[rank]).filter(|&node| node != NONE),
            None => self.node_of_range(address),
        }
    }

    #[inline(never)]
    fn node_of_range(&self, address: Address) -> Option<u32> {
        let index = self.ranges.partition_point(|range| range.start.plus(range.length) <= address);
        self.ranges
            .get(index)
            .filter(|range| range.start <= address)
            .map(|_| self.first_range_node + index as u32)
    }
}

fn build(
    mut log: Log,
    mut index: NodeIndex,
    runtime: &impl Runtime,
    memory: &Memory,
) -> Result<GraphBuilder, GapReason> {
    let targets = resolve_edges(&mut log, &mut index, runtime, memory)?;
    let Log { mut addresses, header_ids, first_edges, tags, headers, names, texts, node_labels, .. } = log;
    let mut builder = GraphBuilder::new(Properties::default())?;
    *builder.names_mut() = names;

    // Keys with one name and one location are one type.
    let (mut types, mut describe) = (HashMap::new(), runtime.type_describer(memory));
    let shapes = all_collected(headers.iter().map(|header| {
        let type_id = types.get_or_make(header.type_key, || {
            let (name, location) = describe(header.type_key);
            let name = builder.add_name(&name)?;
            builder.add_type(Type { location, ..Type::named(name) })
        })?;
        builder.add_shape(Shape { flags: header.flags, ..Shape::new(type_id, header.kind, header.bytes) })
    }))?;
    let mut shape_ids = header_ids;
    shape_ids.iter_mut().for_each(|id| *id = shapes[*id as usize]);

    reserve(&mut addresses, index.ranges.len() + 1)?;
    reserve(&mut shape_ids, index.ranges.len() + 1)?;
    builder.add_nodes(addresses, shape_ids)?;
    for range in &index.ranges {
        let shape = Shape::new(builder.add_named_type(&range.name)?, Kind::Bytes, range.length);
        let shape =
            builder.add_shape(Shape { flags: ObjectFlags::STATIC | ObjectFlags::REGISTERED, ..shape })?;
        builder.add_node(range.start, shape)?;
    }
    texts.into_iter().try_for_each(|(node, name)| builder.set_text(node, name))?;
    node_labels.into_iter().try_for_each(|(node, name)| builder.set_label_id(node, name))?;
    builder.set_edges(first_edges, targets, tags);
    Ok(builder)
}

/// Gives the node of each edge's target, names the fields, and drops from the
/// log the edges that lead to no node.
fn resolve_edges(
    log: &mut Log,
    index: &mut NodeIndex,
    runtime: &impl Runtime,
    memory: &Memory,
) -> Result<Vec<u32>, GapReason> {
    let addresses = std::mem::take(&mut log.targets);
    let mut targets = Vec::new();
    reserve(&mut targets, addresses.len())?;
    let mut field_names = FieldNames::new(log.headers.len())?;
    let mut start = 0;
    // Before the first object come the roots, which have their names.
    let mut source = None;
    for next_node in 0..=log.addresses.len() {
        let end = log.first_edges.get(next_node).map_or(addresses.len(), |&end| end as usize);
        for (edge, &address) in (start..).zip(&addresses[start..end]) {
            let Some(target) = index.node(address) else { continue };
            let mut tag = log.tags[edge];
            if let (Some(header), Some(number)) =
                (source.filter(|_| tag.name().is_none()), tag.field().number())
            {
                let ask = || {
                    let name = runtime.field_name(memory, log.headers[header as usize].type_key, number);
                    name.map(|name| log.names.try_intern(&name)).transpose()
                };
                tag = field_names.get(header, number, ask)?.map_or(tag, |name| tag.named(name));
            }
            log.tags[targets.len()] = tag;
            targets.push(target);
        }
        if let Some(first_edge) = log.first_edges.get_mut(next_node) {
            *first_edge = targets.len() as u32;
            source = Some(log.header_ids[next_node]);
        }
        start = end;
    }
    log.tags.truncate(targets.len());
    Ok(targets)
}

/// A direct-mapped cache from a header's id and a field's number to a name's id.
struct FieldNames(Vec<((u32, u32), Option<u32>)>);

impl FieldNames {
    fn new(headers: usize) -> Result<Self, GapReason> {
        let (mut slots, count) = (Vec::new(), (32 * headers).next_power_of_two().min(1 << 14));
        reserve(&mut slots, count)?;
        slots.resize(count, ((NONE, 0), None));
        Ok(Self(slots))
    }

    #[inline]
    fn get(
        &mut self,
        header: u32,
        number: u32,
        ask: impl FnOnce() -> Result<Option<u32>, OutOfMemory>,
    ) -> Result<Option<u32>, OutOfMemory> {
        let slot = header.wrapping_mul(31).wrapping_add(number ^ number >> 20) as usize & (self.0.len() - 1);
        let (key, name) = &mut self.0[slot];
        if *key != (header, number) {
            (*key, *name) = ((header, number), ask()?);
        }
        Ok(*name)
    }
}
