//! The questions whose answers are edges.

use std::ffi::c_char;

use heapwalk::Edge;

use crate::boundary::{Out, Status, call_for};
use crate::graph::{LazyGraph, graph_of, node_of};
use crate::nodes::CNode;
use crate::parcel::{Contents, Parcel, Rows};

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

type Edges = Box<Parcel<CEdges>>;

fn first<'g>(mut all: impl Iterator<Item = Edge<'g>>, limit: usize, line: fn(&Edge<'g>) -> String) -> Edges {
    let edges: Vec<_> = all.by_ref().take(limit).collect();
    let lines: Vec<_> = edges.iter().map(line).collect();
    CEdges::pack(edges.into_iter().map(|edge| (edge, 1)), all.count(), &lines.join("\n"))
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
    call_for(out, || Ok(first(node_of(graph, id)?.retainers(), limit, Edge::to_string)))
}

#[unsafe(no_mangle)]
pub extern "C" fn heapwalk_graph_edges(
    graph: Option<&LazyGraph>,
    id: u64,
    limit: usize,
    out: Out<'_, Edges>,
) -> Status {
    let line = |edge: &Edge<'_>| format!("{} -> {}", edge.label(), edge.target().type_name());
    call_for(out, || match id {
        0 => Ok(first(graph_of(graph)?.roots(), limit, line)),
        _ => Ok(first(node_of(graph, id)?.edges(), limit, line)),
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn heapwalk_edges_free(_: Option<Edges>) {}
