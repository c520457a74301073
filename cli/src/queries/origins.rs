//! The lines that allocated some nodes.

use hashbrown::HashMap;
use heapwalk::toolkit::inspect::{GraphParts, NodeParts};
use heapwalk::toolkit::stacks::CallTree;
use heapwalk::{Graph, Node};
use serde_json::Value;

use super::{Page, stacks};
use crate::output::{Answer, short};
use crate::subject::View;

pub(super) struct Origins {
    /// The first line and its function, in words.
    pub(super) heaviest: String,
    pub(super) is_estimate: bool,
    pub(super) text: String,
    pub(super) rows: Value,
}

fn has_stack(node: &Node<'_>) -> bool {
    node.allocation_stack().next().is_some()
}

fn bytes_of<'g>(nodes: impl Iterator<Item = &'g Node<'g>>) -> f64 {
    nodes.map(|node| node.bytes() as f64).sum()
}

/// Puts in the place of each node without a stack a sampled one that is like it, and drops it if there is none.
/// A large block is more often sampled than a small one, so only those of about one size are alike.
fn scale_up(nodes: &mut Vec<Node<'_>>) {
    let sort = |node: &Node<'_>| (node.type_id(), node.bytes().checked_ilog2());
    let mut samples = HashMap::<_, (Vec<_>, usize)>::new();
    for node in nodes.iter().filter(|node| has_stack(node)) {
        samples.entry(sort(node)).or_default().0.push(*node);
    }
    for node in nodes.iter_mut().filter(|node| !has_stack(node)) {
        if let Some((alike, turn)) = samples.get_mut(&sort(node)) {
            (*node, *turn) = (alike[*turn], (*turn + 1) % alike.len());
        }
    }
    nodes.retain(has_stack);
}

/// `None` unless the heap knows.
pub(super) fn origins<'g>(graph: &'g Graph, nodes: impl IntoIterator<Item = Node<'g>>) -> Option<Origins> {
    // The places in another tool's heap are those of definitions.
    let graph = Some(graph).filter(|graph| !graph.properties().addresses_are_ids)?;
    let mut nodes = Vec::from_iter(nodes);
    let sampled = bytes_of(nodes.iter().filter(|node| has_stack(node))) / bytes_of(nodes.iter());
    let is_estimate = graph.has_sampled_stacks() && sampled < 1.0;
    let mut heading = "Allocated at".to_owned();
    if is_estimate {
        scale_up(&mut nodes);
        heading +=
            &format!(", as estimated from a sample of {}% of its bytes", (100.0 * sampled).ceil().min(99.0));
    }
    let view =
        if graph.properties().is_of_whole_process { View::without_dependencies() } else { View::default() };
    let weighed = view.cleaned(CallTree::of_origins(graph, nodes)?).ok()?;
    let Answer { text, mut json } = stacks::lines(&weighed, Page::rows(5)).ok()?;
    let first = json["rows"].as_array()?.iter().find(|row| row["file"] != stacks::NO_SOURCE)?;
    let mut heaviest = short(&stacks::place(first["file"].as_str()?, first["line"].as_u64()? as u32));
    if let Some(function) = first["function"].as_str().filter(|function| !function.is_empty()) {
        heaviest += &format!(", in {}", short(function));
    }
    Some(Origins { heaviest, is_estimate, text: format!("\n{heading}:\n{text}"), rows: json["rows"].take() })
}

pub(super) fn how_to_get_lines(graph: &Graph) -> &'static str {
    if graph.properties().is_of_whole_process {
        "For the lines that allocate, build the program with debug information. From inside, also call \
         `track::start_sampling`. In Python, start tracemalloc.\n"
    } else {
        "For the lines that allocate, start the tracker in Rust or C, tracemalloc in Python or `Allocations` in OCaml, \
         or build Haskell with -finfo-table-map.\n"
    }
}
