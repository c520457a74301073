//! Graphs, and the answers that they give.

use std::ffi::c_char;
use std::sync::LazyLock;

use heapwalk::{CensusRow, Edge, Graph, Location, Node};

use crate::arguments::{self, CRoot};
use crate::boundary::{Out, Result, Status, bad_argument, call_for, required};
use crate::codes::{KINDS, code, decode};
use crate::parcel::{Contents, List, Parcel, Rows};
use crate::size;
use crate::walker::Walker;

/// Finished at the first question, when the host's collector is free again.
pub type LazyGraph = LazyLock<Graph, Box<dyn FnOnce() -> Graph + Send>>;

fn graph_of(graph: Option<&LazyGraph>) -> Result<&Graph> {
    required(graph, "graph").map(LazyLock::force)
}

fn node_of(graph: Option<&LazyGraph>, id: u64) -> Result<Node<'_>> {
    graph_of(graph)?.node(id).ok_or_else(|| bad_argument(format!("the graph has no node {id}")))
}

#[derive(Debug)]
#[repr(C)]
pub struct CNode {
    struct_size: usize,
    id: u64,
    address: u64,
    type_name: *const c_char,
    file: *const c_char,
    line: u32,
    kind: u32,
    is_static: bool,
    bytes: u64,
    retained_bytes: u64,
}

impl CNode {
    fn new(node: Node<'_>, contents: &mut Contents) -> Self {
        Self {
            struct_size: size_of::<Self>(),
            id: node.id(),
            address: node.address().get(),
            type_name: contents.text(node.type_name()),
            file: contents.optional_text(node.location().map(Location::file)),
            line: node.location().map_or(0, Location::line),
            kind: code(KINDS, node.kind()),
            is_static: node.is_static(),
            bytes: node.bytes(),
            retained_bytes: node.retained_bytes(),
        }
    }
}

#[derive(Debug)]
#[repr(C)]
pub struct CEdge {
    struct_size: usize,
    source: *const CNode,
    label: *const c_char,
    target: *const CNode,
    count: u64,
    is_weak: bool,
}

impl CEdge {
    fn new((edge, count): (Edge<'_>, u64), contents: &mut Contents) -> Self {
        Self {
            struct_size: size_of::<Self>(),
            source: contents.optional(edge.source(), CNode::new),
            label: contents.text(&edge.label()),
            target: contents.optional(Some(edge.target()), CNode::new),
            count,
            is_weak: edge.is_weak(),
        }
    }
}

#[derive(Debug)]
#[repr(C)]
pub struct CEdges {
    struct_size: usize,
    rows: Rows<CEdge>,
    omitted: usize,
    text: *const c_char,
}

impl CEdges {
    fn pack<'g>(edges: impl Iterator<Item = (Edge<'g>, u64)>, omitted: usize, text: &str) -> Edges {
        Parcel::pack(|contents| Self {
            struct_size: size_of::<Self>(),
            rows: contents.rows(edges, CEdge::new),
            omitted,
            text: contents.text(text),
        })
    }
}

#[derive(Debug)]
#[repr(C)]
pub struct CCensusRow {
    struct_size: usize,
    type_name: *const c_char,
    file: *const c_char,
    line: u32,
    count: u64,
    bytes: u64,
    retained_bytes: u64,
}

impl CCensusRow {
    fn new(row: CensusRow<'_>, contents: &mut Contents) -> Self {
        Self {
            struct_size: size_of::<Self>(),
            type_name: contents.text(row.type_name()),
            file: contents.optional_text(row.location().map(Location::file)),
            line: row.location().map_or(0, Location::line),
            count: row.count(),
            bytes: row.bytes(),
            retained_bytes: row.retained_bytes(),
        }
    }
}

type Nodes = Box<Parcel<List<CNode>>>;
type Edges = Box<Parcel<CEdges>>;
type Census = Box<Parcel<List<CCensusRow>>>;

#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapwalk_capture(
    walker: Option<&Walker>,
    roots: *const CRoot<'_>,
    count: usize,
    out: Out<'_, Box<LazyGraph>>,
) -> Status {
    call_for(out, || {
        let walker = required(walker, "walker")?.clone();
        // SAFETY: the header asks for an array of `count` roots.
        let trace = walker.trace(unsafe { arguments::roots(roots, count) }?);
        Ok(Box::new(LazyGraph::new(Box::new(move || walker.finish(trace)))))
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn heapwalk_graph_size(graph: Option<&LazyGraph>, out: Out<'_, size::Packed>) -> Status {
    call_for(out, || Ok(size::pack(graph_of(graph)?.size())))
}

#[unsafe(no_mangle)]
pub extern "C" fn heapwalk_graph_largest(
    graph: Option<&LazyGraph>,
    limit: usize,
    out: Out<'_, Nodes>,
) -> Status {
    call_for(out, || Ok(List::pack(graph_of(graph)?.largest(limit), CNode::new)))
}

#[unsafe(no_mangle)]
pub extern "C" fn heapwalk_graph_top_retainers(
    graph: Option<&LazyGraph>,
    limit: usize,
    out: Out<'_, Nodes>,
) -> Status {
    call_for(out, || Ok(List::pack(graph_of(graph)?.top_retainers(limit), CNode::new)))
}

#[unsafe(no_mangle)]
pub extern "C" fn heapwalk_graph_find_kind(
    graph: Option<&LazyGraph>,
    kind: u32,
    limit: usize,
    out: Out<'_, Nodes>,
) -> Status {
    call_for(out, || {
        let kind = decode(KINDS, kind.into(), "kind")?;
        Ok(List::pack(graph_of(graph)?.nodes().filter(|node| node.kind() == kind).take(limit), CNode::new))
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn heapwalk_graph_path(graph: Option<&LazyGraph>, id: u64, out: Out<'_, Edges>) -> Status {
    call_for(out, || {
        const AT_EACH_END: usize = 1000;
        let path = node_of(graph, id)?.path();
        let (first, rest) = path.steps().split_at(path.steps().len().min(AT_EACH_END));
        let (omitted, last) = rest.split_at(rest.len().saturating_sub(AT_EACH_END));
        let edges = first.iter().chain(last).map(|step| (step.edge(), step.count()));
        Ok(CEdges::pack(edges, omitted.len(), &path.to_string()))
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn heapwalk_graph_retainers(
    graph: Option<&LazyGraph>,
    id: u64,
    limit: usize,
    out: Out<'_, Edges>,
) -> Status {
    call_for(out, || {
        let mut retainers = node_of(graph, id)?.retainers();
        let edges: Vec<_> = retainers.by_ref().take(limit).collect();
        let lines: Vec<_> = edges.iter().map(Edge::to_string).collect();
        Ok(CEdges::pack(edges.into_iter().map(|edge| (edge, 1)), retainers.count(), &lines.join("\n")))
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn heapwalk_graph_census(graph: Option<&LazyGraph>, out: Out<'_, Census>) -> Status {
    call_for(out, || Ok(List::pack(graph_of(graph)?.census(), CCensusRow::new)))
}

#[unsafe(no_mangle)]
pub extern "C" fn heapwalk_graph_free(_: Option<Box<LazyGraph>>) {}

#[unsafe(no_mangle)]
pub extern "C" fn heapwalk_nodes_free(_: Option<Nodes>) {}

#[unsafe(no_mangle)]
pub extern "C" fn heapwalk_edges_free(_: Option<Edges>) {}

#[unsafe(no_mangle)]
pub extern "C" fn heapwalk_census_free(_: Option<Census>) {}
