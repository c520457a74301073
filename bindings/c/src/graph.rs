//! Graphs, and their totals.

use std::ffi::c_char;
use std::sync::{Mutex, OnceLock};

use heapwalk::{CensusRow, Graph, Location, Node};

use crate::allocation::boxed;
use crate::arguments::{CRoot, Structs};
use crate::boundary::{Error, Out, Result, Status, call_for, required};
use crate::results::{Arena, List, WithArena};
use crate::size;
use crate::walker::{Walker, walker_of};

type Finish = Box<dyn FnOnce() -> Graph + Send>;

/// Finished at the first question, when the host's collector is free again.
pub struct LazyGraph {
    graph: OnceLock<Graph>,
    finish: Mutex<Option<Finish>>,
}

impl LazyGraph {
    pub fn new(finish: Finish) -> Self {
        Self { graph: OnceLock::new(), finish: Mutex::new(Some(finish)) }
    }

    fn finished(&self) -> &Graph {
        self.graph.get_or_init(|| {
            let finish = self.finish.lock().ok().and_then(|mut finish| finish.take());
            finish.expect("an earlier attempt to finish this graph failed")()
        })
    }

    pub fn finished_mut(&mut self) -> &mut Graph {
        self.finished();
        self.graph.get_mut().expect("it has just been finished")
    }
}

impl std::fmt::Debug for LazyGraph {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.graph.fmt(f)
    }
}

pub fn graph_of(graph: Option<&LazyGraph>) -> Result<&Graph> {
    required(graph, "graph").map(LazyGraph::finished)
}

pub fn node_of(graph: Option<&LazyGraph>, id: u64) -> Result<Node<'_>> {
    graph_of(graph)?
        .node(id)
        .ok_or_else(|| Error::new(Status::NotFound, format_args!("the graph has no node {id}")))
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
    fn new(row: CensusRow<'_>, arena: &mut Arena) -> Result<Self> {
        Ok(Self {
            struct_size: size_of::<Self>(),
            type_name: arena.text(row.type_name())?,
            file: arena.optional_text(row.location().map(Location::file))?,
            line: row.location().map_or(0, Location::line),
            count: row.count(),
            bytes: row.bytes(),
            retained_bytes: row.retained_bytes(),
        })
    }
}

type Census = Box<WithArena<List<CCensusRow>>>;

#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapwalk_capture<'a>(
    walker: Option<&Walker>,
    roots: Structs<'a, CRoot<'a>>,
    count: usize,
    out: Out<'_, Box<LazyGraph>>,
) -> Status {
    call_for(out, || {
        // SAFETY: the header asks for an array of `count` roots.
        let (walker, roots) = (walker_of(walker)?.clone(), unsafe { roots.roots(count) }?);
        let trace = walker.trace(&roots);
        boxed(LazyGraph::new(boxed(move || walker.finish(trace))?))
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn heapwalk_graph_size(graph: Option<&LazyGraph>, out: Out<'_, size::Packed>) -> Status {
    call_for(out, || size::pack(graph_of(graph)?.size()))
}

#[unsafe(no_mangle)]
pub extern "C" fn heapwalk_graph_census(graph: Option<&LazyGraph>, out: Out<'_, Census>) -> Status {
    call_for(out, || List::pack(graph_of(graph)?.census(), CCensusRow::new))
}

#[unsafe(no_mangle)]
pub extern "C" fn heapwalk_graph_free(_: Option<Box<LazyGraph>>) {}

#[unsafe(no_mangle)]
pub extern "C" fn heapwalk_census_free(_: Option<Census>) {}
