//! Questions as if some nodes or edges were gone.

use heapwalk::Node;
use heapwalk::toolkit::fallible::reserved;

use crate::arguments::{Structs, Text};
use crate::boundary::{Error, Result, Status, bad_argument, call, required};
use crate::graph::{LazyGraph, node_of};

#[derive(Debug)]
#[repr(C)]
pub struct CExclusion<'a> {
    struct_size: usize,
    node: u64,
    label: Text<'a>,
}

/// The node, if there is one, and the label likewise.
fn checked<'a>(exclusion: &CExclusion<'a>, graph: &LazyGraph) -> Result<(Option<u64>, Option<&'a str>)> {
    let node = Some(exclusion.node).filter(|&id| id != 0).map(|id| node_of(Some(graph), id).map(Node::id));
    match (node.transpose()?, exclusion.label.optional("label")?) {
        (None, None) => Err(bad_argument("an exclusion needs a node or a label")),
        both => Ok(both),
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapwalk_graph_exclude<'a>(
    graph: Option<&mut LazyGraph>,
    exclusions: Structs<'a, CExclusion<'a>>,
    count: usize,
) -> Status {
    call(|| {
        // SAFETY: the header asks for an array of `count` exclusions.
        let (graph, given) =
            (required(graph, "graph")?, unsafe { exclusions.elements(count, "exclusions") }?);
        let mut all = reserved(given.len())?;
        given.iter().try_for_each(|exclusion| checked(exclusion, graph).map(|found| all.push(found)))?;
        let graph = graph.finished_mut();
        let excludes = |&(node, label): &(Option<u64>, Option<&str>), edge: heapwalk::Edge<'_>| {
            node.is_none_or(|id| id == edge.target().id()) && label.is_none_or(|label| edge.label() == label)
        };
        let edges = || graph.roots().chain(graph.nodes().flat_map(Node::edges));
        if let Some(index) = all.iter().position(|exclusion| !edges().any(|edge| excludes(exclusion, edge))) {
            return Err(Error::new(Status::NotFound, format_args!("no edge matches `exclusions[{index}]`")));
        }
        graph.exclude(|edge| all.iter().any(|exclusion| excludes(exclusion, edge)));
        Ok(())
    })
}
