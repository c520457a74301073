//! From a snapshot's columns to a graph. A node's id is its place in the file.

use anyhow::{Result, anyhow, bail};
use heapwalk::toolkit::build::{EdgeTag, GraphBuilder, OutOfMemory, Properties, Type};
use heapwalk::{Address, Graph, Kind, Location};

use super::{
    Columns, FRAME, INTER_GENERATIONAL_ROOTS, LAST_KIND, OBJECT, TYPE_OBJECT, TYPE_TABLE, Tables, tag,
};
use crate::formats::shapes::Shapes;
use crate::formats::{FRAMES, ROOTS, TYPE_OBJECTS, TYPE_TABLES};
use crate::input::limits;

/// The kinds after `FRAME`.
const ROOT_NAMES: [&str; (LAST_KIND - FRAME) as usize] = [
    "Permanent roots",
    "VM instance roots",
    "C stack roots",
    "Thread roots",
    "Root",
    "Inter-generational roots",
    "Call stack roots",
];

/// The labels of pointers that the VM keeps for its own ends.
const BOOKKEEPING: [&str; 7] = [
    "Strings heap entry",
    "Boxed integer cache entry",
    "Integer to string cache entry",
    "Type cache entry",
    "Specialization log",
    "Specialization log queue",
    "Spesh log entry",
];

pub(super) fn build(columns: Columns, tables: &Tables) -> Result<Graph> {
    let Columns { kinds, rows, sizes, first_edges, edge_counts, labels, targets } = &columns;
    let lengths = [rows.len(), sizes.len(), first_edges.len(), edge_counts.len()];
    if kinds.is_empty() || lengths != [kinds.len(); 4] || labels.len() != targets.len() {
        bail!("the columns are empty or differ in length");
    }
    if kinds.len() as u64 > limits::NODES || targets.len() as u64 > limits::EDGES {
        bail!("there are more nodes or references than the limit");
    }
    let mut builder = GraphBuilder::new(Properties::OF_HEAP_DUMP)?;
    *builder.names_mut() = tables.strings.try_clone()?;
    add_nodes(&columns, tables, &mut builder)?;
    add_edges(&columns, tables, &mut builder)?;
    let size = builder.count();
    Ok(builder.finish(size)?)
}

fn add_nodes(columns: &Columns, tables: &Tables, builder: &mut GraphBuilder) -> Result<()> {
    let is_text = |id: u32| (id as usize) < tables.strings.count();
    let mut shapes = Shapes::default();
    builder.reserve(columns.kinds.len(), 0)?;
    for (node, ((&kind, &row), &bytes)) in
        columns.kinds.iter().zip(&columns.rows).zip(&columns.sizes).enumerate()
    {
        let is_valid = match kind {
            OBJECT..=TYPE_TABLE => {
                tables.types.get(row as usize).is_some_and(|texts| texts.iter().copied().all(is_text))
            }
            FRAME => {
                tables.frames.get(row as usize).is_some_and(|&[name, _, file]| is_text(name) && is_text(file))
            }
            _ => (FRAME..=LAST_KIND).contains(&kind),
        };
        if !is_valid {
            bail!("node {node} has the unknown kind {kind} or row {row}");
        }
        let key = u64::from(kind) << 32 | u64::from(if kind > FRAME { 0 } else { row });
        let shape =
            shapes.id(builder, key, bytes, |builder| describe(kind, row as usize, tables, builder))?;
        builder.add_node(Address::new(node as u64), shape)?;
    }
    Ok(())
}

fn describe(
    kind: u16,
    row: usize,
    tables: &Tables,
    builder: &mut GraphBuilder,
) -> Result<(Type, Kind), OutOfMemory> {
    let text = |id| Some(tables.strings.text(id)).filter(|text| !text.is_empty()).unwrap_or("<anon>");
    let mut name = |text: &str| builder.add_name(text);
    Ok(match kind {
        OBJECT..=TYPE_TABLE => {
            let [representation, own] = tables.types[row].map(|id| name(text(id)));
            let group = [(TYPE_OBJECT, TYPE_OBJECTS), (TYPE_TABLE, TYPE_TABLES)]
                .into_iter()
                .find(|&(of, _)| of == kind);
            let found = Type {
                name: own?,
                location: None,
                representation: Some(representation?),
                group: group.map(|(_, group)| name(group)).transpose()?,
            };
            (found, Kind::Record)
        }
        FRAME => {
            let [own, line, file] = tables.frames[row];
            let location = Some(Location::new(tables.strings.text(file), line));
            (
                Type { name: name(text(own))?, location, representation: None, group: Some(name(FRAMES)?) },
                Kind::Stack,
            )
        }
        _ => (
            Type {
                group: Some(name(ROOTS)?),
                ..Type::named(name(ROOT_NAMES[usize::from(kind - FRAME - 1)])?)
            },
            Kind::Internal,
        ),
    })
}

fn add_edges(columns: &Columns, tables: &Tables, builder: &mut GraphBuilder) -> Result<()> {
    let strings = 0..tables.strings.count() as u32;
    let is_bookkeeping: Vec<_> = strings.map(|id| BOOKKEEPING.contains(&tables.strings.text(id))).collect();
    let (unknown, log) = (builder.add_name("?")?, builder.add_name("MVMSpeshLog")?);
    // Ranges that overlap could otherwise make a small file huge.
    if columns.edge_counts.iter().map(|&count| u64::from(count)).sum::<u64>() != columns.targets.len() as u64
    {
        bail!("the nodes have not as many references as the file");
    }
    let mut starts = Vec::with_capacity(columns.kinds.len() + 2);
    let (mut targets, mut tags) =
        (Vec::with_capacity(columns.targets.len() + 1), Vec::with_capacity(columns.targets.len() + 1));
    targets.push(1);
    tags.push(EdgeTag::of_name(builder.add_name("root")?));
    for (node, (&first, &count)) in columns.first_edges.iter().zip(&columns.edge_counts).enumerate() {
        let wrong = || anyhow!("node {node} has a reference, a label or a target that is out of range");
        let representation = builder.type_of(node as u32 + 1).and_then(|found| found.representation);
        let is_log = columns.kinds[node] == OBJECT && representation == Some(log);
        starts.push(targets.len() as u32);
        let is_remembered = columns.kinds[node] == INTER_GENERATIONAL_ROOTS;
        let range = if count == 0 { 0..0 } else { first as usize..first as usize + count as usize };
        for (&packed, &target) in
            columns.labels.get(range.clone()).ok_or_else(wrong)?.iter().zip(&columns.targets[range])
        {
            let tag =
                tag(packed, unknown).filter(|_| (target as usize) < columns.kinds.len()).ok_or_else(wrong)?;
            let is_cache = packed & 3 == 2 && *is_bookkeeping.get(packed as usize >> 2).ok_or_else(wrong)?;
            tags.push(if is_cache || is_log || is_remembered { tag.into_bookkeeping() } else { tag });
            targets.push(target + 1);
        }
    }
    builder.set_edges(starts, targets, tags);
    Ok(())
}
