//! Which nodes get a page of their own, the most wanted first. The room may end anywhere
//! in that order, so each node comes after those that its path needs.

use hashbrown::HashSet;
use heapwalk::{Edge, Graph, Node};

use super::groups::{Groups, Largest};
use super::links::{Retainers, heaviest_fields};
use super::routes::Routes;

/// How many there are at most after each stage.
const WITH_ANSWERS: usize = 5000;
const WITH_NEIGHBOURS: usize = 10_000;
const IN_ALL: usize = 25_000;
/// The heaviest types and boxes, and so many instances of each, are among the first answers.
const HEAVY_GROUPS: usize = 100;
const FIRST_INSTANCES: usize = 5;
/// The steps before a node that are kept where its path is too long to keep whole.
const LAST_STEPS: usize = 8;

pub(super) struct Chosen<'g> {
    pub(super) node: Node<'g>,
    pub(super) fields: Vec<Edge<'g>>,
    pub(super) retainers: Retainers<'g>,
}

struct Choice<'r, 'g> {
    routes: &'r Routes<'g>,
    nodes: Vec<Node<'g>>,
    ids: HashSet<u64>,
}

pub(super) fn choose<'g>(graph: &'g Graph, routes: &Routes<'g>, groups: &Groups<'g>) -> Vec<Chosen<'g>> {
    let mut choice = Choice { routes, nodes: Vec::new(), ids: HashSet::new() };
    let types_and_boxes = |most| groups.types.iter().take(most).chain(groups.boxes.iter().take(most));
    let answers = (groups.examples.iter().copied())
        .chain(in_turns(groups.suspects.iter(), usize::MAX))
        .chain(in_turns(types_and_boxes(HEAVY_GROUPS), FIRST_INSTANCES))
        .chain(groups.heap.nodes.iter().copied());
    choice.add(answers, WITH_ANSWERS);
    let mut fields = Vec::from_iter(choice.nodes.iter().map(|&node| heaviest_fields(node)));
    let mut retainers = Retainers::of_all(graph, routes, &choice.nodes);

    for (fields, retainers) in fields.iter().zip(&retainers) {
        let sources = retainers.listed().filter_map(|(_, source)| source);
        choice.add(sources.chain(fields.iter().map(|edge| edge.target())), WITH_NEIGHBOURS);
    }
    choice.add(in_turns(types_and_boxes(usize::MAX), usize::MAX), IN_ALL);
    // What room is left goes to all that those lead to, so a small heap is there whole.
    let mut next = 0;
    while let Some(&node) = choice.nodes.get(next) {
        if next == fields.len() {
            fields.push(heaviest_fields(node));
        }
        choice.add(fields[next].iter().map(|edge| edge.target()), IN_ALL);
        next += 1;
    }
    if graph.nodes().len() <= IN_ALL {
        choice.add(graph.nodes(), IN_ALL);
        fields.extend(choice.nodes[next..].iter().map(|&node| heaviest_fields(node)));
    }
    retainers.extend(Retainers::of_all(graph, routes, &choice.nodes[retainers.len()..]));

    let all = choice.nodes.into_iter().zip(fields).zip(retainers);
    all.map(|((node, fields), retainers)| Chosen { node, fields, retainers }).collect()
}

/// The largest of each group, then the second of each, up to `most` of each.
fn in_turns<'l, 'g: 'l>(
    groups: impl Iterator<Item = &'l Largest<'g>> + Clone,
    most: usize,
) -> impl Iterator<Item = Node<'g>> {
    let longest = groups.clone().map(|group| group.nodes.len()).max().unwrap_or(0);
    (0..longest.min(most))
        .flat_map(move |rank| groups.clone().filter_map(move |group| group.nodes.get(rank).copied()))
}

impl<'g> Choice<'_, 'g> {
    /// Stops once there are `most` in all.
    fn add(&mut self, nodes: impl Iterator<Item = Node<'g>>, most: usize) {
        for node in nodes {
            if self.nodes.len() >= most {
                return;
            }
            match self.routes.start(node) {
                Some(start) => {
                    self.add_with_path(start, usize::MAX);
                    self.add_with_path(node, LAST_STEPS);
                }
                None => self.add_with_path(node, usize::MAX),
            }
        }
    }

    fn add_with_path(&mut self, node: Node<'g>, most_steps: usize) {
        let (routes, known) = (self.routes, self.nodes.len());
        let backwards = std::iter::successors(Some(node), |&node| routes.before(node)).take(most_steps);
        self.nodes.extend(backwards.take_while(|node| self.ids.insert(node.id())));
        self.nodes[known..].reverse();
    }
}
