//! The other containers that hold a suspect. While there is one, clearing the suspect's own frees nothing.

use std::collections::{BTreeMap, BTreeSet};

use hashbrown::HashMap;
use heapwalk::toolkit::inspect::{EdgeParts, NodeParts, SuspectParts};
use heapwalk::{Edge, Node, Suspect};

use super::Finding;
use crate::places::Places;

/// Each costs some paths, and a path along a list is as long as the list.
const MOST_SUSPECTS: usize = 20;
const SAMPLES: usize = 5;
const MOST_RETAINERS: usize = 8;

/// A few of the things that pile up. One alone may be the newest, which a variable still holds.
fn samples<'g>(suspect: &Suspect<'g>) -> Vec<Node<'g>> {
    let (head, is_one_of_many) = suspect.head();
    let is_like = |node: &Node<'_>| node.type_id() == head.type_id() && node.dominator() == head.dominator();
    let all = Vec::from_iter(suspect.nodes().filter(is_like));
    // A container of its elements' type heads their group. Another name for it is no other container.
    if is_one_of_many && all.len() == 1 {
        return Vec::new();
    }
    all.iter().copied().step_by(all.len().div_ceil(SAMPLES).max(1)).collect()
}

/// The firm edges to each of `nodes`, by its id. It takes one pass over the graph.
fn retainers<'g>(places: &Places<'g>, nodes: impl Iterator<Item = Node<'g>>) -> HashMap<u64, Vec<Edge<'g>>> {
    let (mut found, mut is_wanted) = (HashMap::new(), vec![false; places.graph.nodes().len() + 1]);
    nodes.for_each(|node| is_wanted[node.id() as usize] = true);
    for edge in places.graph.roots().chain(places.graph.nodes().flat_map(Node::edges)) {
        if is_wanted[edge.target().id() as usize] && !edge.is_weak() && !edge.is_bookkeeping() {
            let edges: &mut Vec<_> = found.entry(edge.target().id()).or_default();
            edges.extend((edges.len() < MOST_RETAINERS).then_some(edge));
        }
    }
    found
}

pub(super) fn find_other_holders<'g>(places: &Places<'g>, findings: &mut [Finding<'g>]) {
    let samples = Vec::from_iter(findings.iter().take(MOST_SUSPECTS).map(|found| samples(&found.suspect)));
    let mut retainers = retainers(places, samples.iter().flatten().copied());
    retainers.retain(|_, edges| edges.len() > 1);
    for (finding, samples) in findings.iter_mut().zip(samples) {
        let shared = Vec::from_iter(samples.iter().filter_map(|node| retainers.get(&node.id())));
        if 2 * shared.len() <= samples.len() {
            continue;
        }
        // Its parts may point at each other, as in a list with two links.
        let own = Vec::from_iter(finding.suspect.nodes().map(Node::id));
        let is_from_outside =
            |edge: &&Edge<'_>| edge.source().is_none_or(|source| own.binary_search(&source.id()).is_err());
        let place = |edge: &Edge<'g>| places.along(edge.target(), &edge.path(), finding.suspect.head().1);
        let mut votes = BTreeMap::<String, usize>::new();
        for edges in shared {
            let holders = edges.iter().filter(is_from_outside).map(place).filter(|at| !at.is_in_runtime);
            for holder in BTreeSet::from_iter(holders.map(|at| at.text)) {
                *votes.entry(holder).or_default() += 1;
            }
        }
        votes.retain(|holder, count| 2 * *count > samples.len() && *holder != finding.place);
        finding.other_holders = votes.into_keys().collect();
    }
}
