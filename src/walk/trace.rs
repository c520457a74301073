//! From the log of a traversal to a graph. None of this looks at the heap.

use hashbrown::HashMap;

use super::marks::{Marks, Ranks};
use super::recorder::Log;
use super::scratch::reserve;
use crate::graph::{Annotate, Graph, NONE, Shape, Storage, Type};
use crate::memory::{Address, Memory, NamedRange};
use crate::model::{ClosureFlags, GapReason, Kind, Runtime, Size};

/// A finished traversal that is not yet a [`Graph`]. See [`Walker::trace`](crate::Walker::trace).
#[derive(Debug)]
#[must_use]
pub struct Trace {
    pub(super) size: Size,
    pub(super) log: Log,
    pub(super) marks: Marks,
    pub(super) ranges: Vec<NamedRange>,
    pub(super) alignment: u64,
    pub(super) live: Option<Box<dyn Annotate>>,
}

impl Trace {
    pub(super) fn into_graph(self, runtime: &impl Runtime, memory: &Memory) -> Graph {
        let Self { mut size, log, marks, ranges, alignment, live } = self;
        let mut storage = NodeIndex::new(&log, marks, ranges, alignment)
            .and_then(|index| build(log, index, runtime, memory))
            .unwrap_or_else(|reason| {
                size.end_with(reason);
                Storage::empty()
            });
        storage.annotate(live);
        Graph::new(size, storage)
    }
}

/// Finds the node of an address. Closures come first, from 1 on, then ranges.
struct NodeIndex {
    ranks: Ranks,
    nodes_by_rank: Vec<u32>,
    ranges: Vec<NamedRange>,
    first_range_node: u32,
    alignment: u64,
}

impl NodeIndex {
    fn new(log: &Log, marks: Marks, ranges: Vec<NamedRange>, alignment: u64) -> Result<Self, GapReason> {
        if log.addresses.len() + ranges.len() >= NONE as usize {
            return Err(GapReason::OutOfMemory);
        }
        let mut ranks = marks.into_ranks()?;
        let mut nodes_by_rank = Vec::new();
        reserve(&mut nodes_by_rank, ranks.count)?;
        nodes_by_rank.resize(ranks.count, NONE);
        for (node, &address) in (1..).zip(&log.addresses) {
            nodes_by_rank[ranks.rank(address, alignment).expect("a closure is marked before it is logged")] =
                node;
        }
        let first_range_node = log.addresses.len() as u32 + 1;
        let mut index = Self { ranks, nodes_by_rank, ranges, first_range_node, alignment };
        for &(interior, base) in &log.aliases {
            if let Some(rank) = index.ranks.rank(interior, alignment) {
                index.nodes_by_rank[rank] = index.node(base).unwrap_or(NONE);
            }
        }
        Ok(index)
    }

    /// `None` for what was skipped by a rule, or is a gap.
    #[inline]
    fn node(&mut self, address: Address) -> Option<u32> {
        if let Some(rank) = self.ranks.rank(address, self.alignment) {
            return Some(self.nodes_by_rank[rank]).filter(|&node| node != NONE);
        }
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
) -> Result<Storage, GapReason> {
    let targets = resolve_edges(&mut log, &mut index, runtime, memory)?;
    let Log {
        mut addresses,
        header_ids: mut shape_ids,
        mut first_edges,
        labels,
        headers,
        names,
        texts,
        node_labels,
        ..
    } = log;
    let mut storage = Storage { targets, labels, names, ..Storage::default() };
    reserve(&mut addresses, index.ranges.len() + 1)?;
    reserve(&mut shape_ids, index.ranges.len() + 1)?;
    reserve(&mut first_edges, index.ranges.len() + 2)?;

    let mut types = TypeIds::default();
    for header in &headers {
        let type_id = types.of_key(header.type_key, &mut storage, runtime, memory);
        storage.shapes.push(Shape {
            bytes: header.bytes,
            spare_bytes: 0,
            type_id,
            kind: header.kind,
            flags: header.flags,
        });
    }
    for range in &index.ranges {
        let name = storage.names.intern(&range.name);
        let type_id = types.of(Type::named(name), &mut storage);
        addresses.push(range.start);
        shape_ids.push(storage.shapes.len() as u32);
        let flags = ClosureFlags::STATIC | ClosureFlags::REGISTERED;
        storage.shapes.push(Shape { bytes: range.length, spare_bytes: 0, type_id, kind: Kind::Bytes, flags });
    }

    addresses.insert(0, Address::default());
    shape_ids.insert(0, storage.shapes.len() as u32);
    storage.shapes.push(Shape::OF_NODE_ZERO);
    for (entries, ids) in [(texts, &mut storage.texts), (node_labels, &mut storage.node_labels)] {
        if !entries.is_empty() {
            reserve(ids, addresses.len())?;
            ids.resize(addresses.len(), NONE);
            entries.into_iter().for_each(|(node, id)| ids[node as usize] = id);
        }
    }
    first_edges.insert(0, 0);
    first_edges.resize(addresses.len() + 1, storage.targets.len() as u32);
    Ok(Storage { addresses, shape_ids, first_edges, ..storage })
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
    // Before the first closure come the roots, which have their names.
    let mut source = None;
    for next_node in 0..=log.addresses.len() {
        let end = log.first_edges.get(next_node).map_or(addresses.len(), |&end| end as usize);
        for (edge, &address) in (start..).zip(&addresses[start..end]) {
            let Some(target) = index.node(address) else { continue };
            let mut label = log.labels[edge];
            if let (Some(header), Some(number)) = (source, label.field().number()) {
                let ask = || {
                    Some(log.names.intern(&runtime.field_name(
                        memory,
                        log.headers[header as usize].type_key,
                        number,
                    )?))
                };
                label = field_names.get(header, number, ask).map_or(label, |name| label.named(name));
            }
            log.labels[targets.len()] = label;
            targets.push(target);
        }
        if let Some(first_edge) = log.first_edges.get_mut(next_node) {
            *first_edge = targets.len() as u32;
            source = Some(log.header_ids[next_node]);
        }
        start = end;
    }
    log.labels.truncate(targets.len());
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
    fn get(&mut self, header: u32, number: u32, ask: impl FnOnce() -> Option<u32>) -> Option<u32> {
        let slot = header.wrapping_mul(31).wrapping_add(number ^ number >> 20) as usize & (self.0.len() - 1);
        let (key, name) = &mut self.0[slot];
        if *key != (header, number) {
            (*key, *name) = ((header, number), ask());
        }
        *name
    }
}

/// Keys with one name and one location are one type.
#[derive(Default)]
struct TypeIds {
    by_key: HashMap<u64, u32>,
    by_type: HashMap<Type, u32>,
}

impl TypeIds {
    fn of_key(&mut self, key: u64, storage: &mut Storage, runtime: &impl Runtime, memory: &Memory) -> u32 {
        if let Some(&id) = self.by_key.get(&key) {
            return id;
        }
        let name = storage.names.intern(&runtime.type_name(memory, key));
        let id = self.of(Type { name, location: runtime.location(memory, key), ..Type::default() }, storage);
        self.by_key.insert(key, id);
        id
    }

    fn of(&mut self, found: Type, storage: &mut Storage) -> u32 {
        *self.by_type.entry(found).or_insert_with_key(|found| {
            storage.types.push(found.clone());
            storage.types.len() as u32 - 1
        })
    }
}
