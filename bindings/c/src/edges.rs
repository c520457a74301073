//! The questions whose answers are edges.

use std::ffi::c_char;
use std::fmt::Display;

use heapwalk::toolkit::fallible::{OutOfMemory, append, collected};
use heapwalk::{Edge, Node};

use crate::boundary::{Out, Result, Status, call_for};
use crate::graph::{LazyGraph, graph_of, node_of};
use crate::nodes::CNode;
use crate::results::{Arena, Rows, WithArena};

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
    fn new((edge, count): (Edge<'_>, u64), arena: &mut Arena) -> Result<Self> {
        Ok(Self {
            struct_size: size_of::<Self>(),
            source: arena.optional(edge.source(), CNode::new)?,
            label: arena.text(edge.label())?,
            target: arena.optional(Some(edge.target()), CNode::new)?,
            count,
            is_weak: edge.is_weak(),
        })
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
    fn new<'g>(
        edges: impl Iterator<Item = (Edge<'g>, u64)>,
        omitted: usize,
        text: impl Display,
        arena: &mut Arena,
    ) -> Result<Self> {
        let (rows, text) = (arena.rows(edges, CEdge::new)?, arena.text(text)?);
        Ok(Self { struct_size: size_of::<Self>(), rows, omitted, text })
    }

    pub fn of_path_to(node: Node<'_>, arena: &mut Arena) -> Result<Self> {
        const AT_EACH_END: usize = 1000;
        let path = node.path();
        let (first, rest) = path.steps().split_at(path.steps().len().min(AT_EACH_END));
        let (middle, last) = rest.split_at(rest.len().saturating_sub(AT_EACH_END));
        let omitted = middle.iter().map(|step| if step.is_mixed() { step.count() as usize } else { 1 }).sum();
        Self::new(first.iter().chain(last).map(|step| (step.edge(), step.count())), omitted, &path, arena)
    }
}

type Edges = Box<WithArena<CEdges>>;

fn first<'g>(
    mut all: impl Iterator<Item = Edge<'g>>,
    limit: usize,
    add_line: fn(&mut String, Edge<'_>) -> std::result::Result<(), OutOfMemory>,
) -> Result<Edges> {
    let (edges, mut text) = (collected(all.by_ref().take(limit))?, String::new());
    for (index, &edge) in edges.iter().enumerate() {
        append(&mut text, if index == 0 { "" } else { "\n" })?;
        add_line(&mut text, edge)?;
    }
    WithArena::build(|arena| CEdges::new(edges.into_iter().map(|edge| (edge, 1)), all.count(), text, arena))
}

#[unsafe(no_mangle)]
pub extern "C" fn heapwalk_graph_path(graph: Option<&LazyGraph>, id: u64, out: Out<'_, Edges>) -> Status {
    call_for(out, || WithArena::build(|arena| CEdges::of_path_to(node_of(graph, id)?, arena)))
}

#[unsafe(no_mangle)]
pub extern "C" fn heapwalk_graph_retainers(
    graph: Option<&LazyGraph>,
    id: u64,
    limit: usize,
    out: Out<'_, Edges>,
) -> Status {
    call_for(out, || first(node_of(graph, id)?.retainers(), limit, |text, edge| append(text, edge)))
}

#[unsafe(no_mangle)]
pub extern "C" fn heapwalk_graph_edges(
    graph: Option<&LazyGraph>,
    id: u64,
    limit: usize,
    out: Out<'_, Edges>,
) -> Status {
    let line: fn(&mut String, Edge<'_>) -> _ =
        |text, edge| append(text, format_args!("{} -> {}", edge.label(), edge.target().type_name()));
    call_for(out, || match id {
        0 => first(graph_of(graph)?.roots(), limit, line),
        _ => first(node_of(graph, id)?.edges(), limit, line),
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn heapwalk_edges_free(_: Option<Edges>) {}
