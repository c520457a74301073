//! Snapshots and flame graphs.

use std::path::Path;

use heapwalk::Graph;

use crate::arguments::{CRoot, Structs, Text};
use crate::boundary::{Error, Result, Status, call};
use crate::graph::{LazyGraph, graph_of};
use crate::walker::{Walker, walker_of};

pub(crate) fn written(path: &Path, outcome: std::result::Result<(), impl std::fmt::Display>) -> Result<()> {
    outcome.map_err(|error| Error::new(Status::BadFile, format_args!("{}: {error}", path.display())))
}

pub(crate) fn append(path: &Path, graph: &Graph) -> Result<()> {
    written(path, heapwalk::snapshot::append(path, graph))
}

fn draw(path: &Path, graph: &Graph) -> Result<()> {
    written(path, std::fs::write(path, graph.flame_graph()))
}

/// # Safety
/// There are `count` roots.
unsafe fn capture<'a>(walker: Option<&Walker>, roots: Structs<'a, CRoot<'a>>, count: usize) -> Result<Graph> {
    // SAFETY: our caller's promise.
    let roots = unsafe { roots.roots(count) }?;
    Ok(walker_of(walker)?.capture(&roots))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapwalk_snapshot<'a>(
    walker: Option<&Walker>,
    roots: Structs<'a, CRoot<'a>>,
    count: usize,
    path: Text<'_>,
) -> Status {
    // SAFETY: the header asks for an array of `count` roots.
    call(|| append(path.path()?, &unsafe { capture(walker, roots, count) }?))
}

#[unsafe(no_mangle)]
pub extern "C" fn heapwalk_graph_append(graph: Option<&LazyGraph>, path: Text<'_>) -> Status {
    call(|| append(path.path()?, graph_of(graph)?))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapwalk_flame_graph<'a>(
    walker: Option<&Walker>,
    roots: Structs<'a, CRoot<'a>>,
    count: usize,
    path: Text<'_>,
) -> Status {
    // SAFETY: the header asks for an array of `count` roots.
    call(|| draw(path.path()?, &unsafe { capture(walker, roots, count) }?))
}

#[unsafe(no_mangle)]
pub extern "C" fn heapwalk_graph_draw(graph: Option<&LazyGraph>, path: Text<'_>) -> Status {
    call(|| draw(path.path()?, graph_of(graph)?))
}
