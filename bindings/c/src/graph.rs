//! Graphs, and their totals.

use std::ffi::c_char;
use std::sync::LazyLock;

use heapwalk::{CensusRow, Graph, Location, Node};

use crate::arguments::{CRoot, Structs};
use crate::boundary::{Error, Out, Result, Status, call_for, required};
use crate::parcel::{Contents, List, Parcel};
use crate::size;
use crate::walker::{Walker, with_any};

type Finish = Box<dyn FnOnce() -> Graph + Send>;

/// Finished at the first question, when the host's collector is free again.
pub type LazyGraph = LazyLock<Graph, Finish>;

pub fn graph_of(graph: Option<&LazyGraph>) -> Result<&Graph> {
    required(graph, "graph").map(LazyLock::force)
}

pub fn node_of(graph: Option<&LazyGraph>, id: u64) -> Result<Node<'_>> {
    graph_of(graph)?.node(id).ok_or_else(|| Error(Status::NotFound, format!("the graph has no node {id}")))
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

type Census = Box<Parcel<List<CCensusRow>>>;

#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapwalk_capture<'a>(
    walker: Option<&Walker>,
    roots: Structs<'a, CRoot<'a>>,
    count: usize,
    out: Out<'_, Box<LazyGraph>>,
) -> Status {
    call_for(out, || {
        // SAFETY: the header asks for an array of `count` roots.
        let (walker, roots) = (required(walker, "walker")?, unsafe { roots.roots(count) }?);
        let graph = Box::new(LazyGraph::new(with_any!(walker.clone(), |walker| {
            let trace = walker.trace(roots);
            Box::new(move || walker.finish(trace)) as Finish
        })));
        // A table's names may lie in the heap, or come from callbacks.
        if let Walker::Table(_) = walker {
            LazyLock::force(&graph);
        }
        Ok(graph)
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn heapwalk_graph_size(graph: Option<&LazyGraph>, out: Out<'_, size::Packed>) -> Status {
    call_for(out, || Ok(size::pack(graph_of(graph)?.size())))
}

#[unsafe(no_mangle)]
pub extern "C" fn heapwalk_graph_census(graph: Option<&LazyGraph>, out: Out<'_, Census>) -> Status {
    call_for(out, || Ok(List::pack(graph_of(graph)?.census(), CCensusRow::new)))
}

#[unsafe(no_mangle)]
pub extern "C" fn heapwalk_graph_free(_: Option<Box<LazyGraph>>) {}

#[unsafe(no_mangle)]
pub extern "C" fn heapwalk_census_free(_: Option<Census>) {}
