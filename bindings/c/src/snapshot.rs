//! `.heapwalk` files.

use std::path::Path;

use heapwalk::Graph;

use crate::arguments::{CRoot, Structs, Text};
use crate::boundary::{Error, Result, Status, call, required};
use crate::graph::{LazyGraph, graph_of};
use crate::walker::{Walker, with_any};

fn append(path: &Path, graph: &Graph) -> Result<()> {
    heapwalk::snapshot::append(path, graph)
        .map_err(|error| Error(Status::BadFile, format!("{}: {error}", path.display())))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapwalk_snapshot<'a>(
    walker: Option<&Walker>,
    roots: Structs<'a, CRoot<'a>>,
    count: usize,
    path: Text<'_>,
) -> Status {
    call(|| {
        // SAFETY: the header asks for an array of `count` roots.
        let roots = unsafe { roots.roots(count) }?;
        append(path.path()?, &with_any!(required(walker, "walker")?, |walker| walker.capture(roots)))
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn heapwalk_graph_append(graph: Option<&LazyGraph>, path: Text<'_>) -> Status {
    call(|| append(path.path()?, graph_of(graph)?))
}
