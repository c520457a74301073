//! What some nodes point at and what points at them: the first few, and how many there are.

use std::cmp::Reverse;

use heapwalk::toolkit::inspect::EdgeParts;
use heapwalk::{Edge, Graph, Node};

use super::routes::{Routes, is_firm};

const MOST_FIELDS: usize = 30;
const MOST_RETAINERS: usize = 20;

/// Its edges to the nodes that retain the most, those first.
pub(super) fn heaviest_fields(node: Node<'_>) -> Vec<Edge<'_>> {
    let rank = |edge: &Edge<'_>| (Reverse(edge.target().retained_bytes()), edge.index());
    let (mut fields, mut worst) = (Vec::new(), None);
    for edge in node.edges() {
        if worst.is_none_or(|worst| rank(&edge) < worst) {
            fields.push(edge);
        }
        if fields.len() == 2 * MOST_FIELDS {
            fields.sort_unstable_by_key(rank);
            fields.truncate(MOST_FIELDS);
            worst = fields.last().map(rank);
        }
    }
    fields.sort_unstable_by_key(rank);
    fields.truncate(MOST_FIELDS);
    fields
}

/// An edge with its source. That of a root has none.
pub(super) type Retainer<'g> = (Edge<'g>, Option<Node<'g>>);

#[derive(Default)]
pub(super) struct Retainers<'g> {
    pub(super) count: u64,
    /// The node before it on its path.
    before: Option<Node<'g>>,
    arrival: Option<Retainer<'g>>,
    firm: Vec<Retainer<'g>>,
    others: Vec<Retainer<'g>>,
}

impl<'g> Retainers<'g> {
    /// Those of each of `nodes`, in one pass over the graph.
    pub(super) fn of_all(graph: &'g Graph, routes: &Routes<'g>, nodes: &[Node<'g>]) -> Vec<Self> {
        // By a node's id, its place in `nodes` from 1 on.
        let mut places = vec![0u32; graph.nodes().len() + 1];
        (1..).zip(nodes).for_each(|(place, node)| places[node.id() as usize] = place);
        let mut all =
            Vec::from_iter(nodes.iter().map(|&node| Self { before: routes.before(node), ..Self::default() }));
        let mut note = |edge: Edge<'g>, source| {
            if let Some(place) = places[edge.target().id() as usize].checked_sub(1) {
                all[place as usize].add((edge, source));
            }
        };
        graph.roots().for_each(|edge| note(edge, None));
        graph.nodes().for_each(|node| node.edges().for_each(|edge| note(edge, Some(node))));
        all
    }

    fn add(&mut self, mut retainer: Retainer<'g>) {
        self.count += 1;
        let (edge, source) = retainer;
        if source == self.before && self.arrival.is_none_or(|(known, _)| !is_firm(known) && is_firm(edge)) {
            let Some(replaced) = self.arrival.replace(retainer) else { return };
            retainer = replaced;
        }
        let list = if is_firm(retainer.0) { &mut self.firm } else { &mut self.others };
        if list.len() < MOST_RETAINERS {
            list.push(retainer);
        }
    }

    /// The last edge of its path comes first, and those that do not keep it alive last.
    pub(super) fn listed(&self) -> impl Iterator<Item = Retainer<'g>> {
        self.arrival.iter().chain(&self.firm).chain(&self.others).copied().take(MOST_RETAINERS)
    }
}
