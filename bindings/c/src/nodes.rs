//! The questions whose answers are nodes.

use std::ffi::{c_char, c_void};

use heapwalk::{Location, Node};

use crate::arguments::Text;
use crate::boundary::{Error, Out, Result, Status, call_for};
use crate::codes::{KINDS, code, decode};
use crate::graph::{LazyGraph, graph_of, node_of};
use crate::results::{Arena, List, WithArena};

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
    dominator: u64,
    text: *const c_char,
    label: *const c_char,
    external_bytes: u64,
    allocation_file: *const c_char,
    allocation_line: u32,
}

impl CNode {
    pub fn new(node: Node<'_>, arena: &mut Arena) -> Result<Self> {
        let allocation = node.allocation_stack().find_map(|call| call.location());
        Ok(Self {
            struct_size: size_of::<Self>(),
            id: node.id(),
            address: node.address().get(),
            type_name: arena.text(node.type_name())?,
            file: arena.optional_text(node.location().map(Location::file))?,
            line: node.location().map_or(0, Location::line),
            kind: code(KINDS, node.kind()),
            is_static: node.is_static(),
            bytes: node.bytes(),
            retained_bytes: node.retained_bytes(),
            dominator: node.dominator().map_or(0, Node::id),
            text: arena.optional_text(node.text())?,
            label: arena.optional_text(node.label())?,
            external_bytes: node.external_bytes(),
            allocation_file: arena.optional_text(allocation.as_ref().map(Location::file))?,
            allocation_line: allocation.as_ref().map_or(0, Location::line),
        })
    }
}

type OneNode = Box<WithArena<CNode>>;
type Nodes = Box<WithArena<List<CNode>>>;
type Cycles = Box<WithArena<List<List<CNode>>>>;

#[unsafe(no_mangle)]
pub extern "C" fn heapwalk_graph_node_count(graph: Option<&LazyGraph>, out: Out<'_, u64>) -> Status {
    call_for(out, || Ok(graph_of(graph)?.nodes().len() as u64))
}

#[unsafe(no_mangle)]
pub extern "C" fn heapwalk_graph_node(graph: Option<&LazyGraph>, id: u64, out: Out<'_, OneNode>) -> Status {
    call_for(out, || node_of(graph, id).and_then(|node| WithArena::build(|arena| CNode::new(node, arena))))
}

#[unsafe(no_mangle)]
pub extern "C" fn heapwalk_graph_node_at(
    graph: Option<&LazyGraph>,
    address: *const c_void,
    out: Out<'_, OneNode>,
) -> Status {
    call_for(out, || {
        let missing = || Error::new(Status::NotFound, format_args!("the graph has no node at {address:?}"));
        let node = graph_of(graph)?.node_at(address.into()).ok_or_else(missing)?;
        WithArena::build(|arena| CNode::new(node, arena))
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn heapwalk_graph_largest(
    graph: Option<&LazyGraph>,
    limit: usize,
    out: Out<'_, Nodes>,
) -> Status {
    call_for(out, || List::pack(graph_of(graph)?.largest(limit), CNode::new))
}

#[unsafe(no_mangle)]
pub extern "C" fn heapwalk_graph_top_retainers(
    graph: Option<&LazyGraph>,
    limit: usize,
    out: Out<'_, Nodes>,
) -> Status {
    call_for(out, || List::pack(graph_of(graph)?.top_retainers(limit), CNode::new))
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
        List::pack(graph_of(graph)?.nodes().filter(|node| node.kind() == kind).take(limit), CNode::new)
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn heapwalk_graph_find_type(
    graph: Option<&LazyGraph>,
    type_name: Text<'_>,
    limit: usize,
    out: Out<'_, Nodes>,
) -> Status {
    call_for(out, || {
        let name = type_name.required("type_name")?;
        List::pack(graph_of(graph)?.nodes().filter(|node| node.type_name() == name).take(limit), CNode::new)
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn heapwalk_graph_cycles(graph: Option<&LazyGraph>, out: Out<'_, Cycles>) -> Status {
    call_for(out, || {
        List::pack(graph_of(graph)?.cycles(), |nodes, arena| List::new(nodes, CNode::new, arena))
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn heapwalk_node_free(_: Option<OneNode>) {}

#[unsafe(no_mangle)]
pub extern "C" fn heapwalk_nodes_free(_: Option<Nodes>) {}

#[unsafe(no_mangle)]
pub extern "C" fn heapwalk_cycles_free(_: Option<Cycles>) {}
