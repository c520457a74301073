//! The largest instances of each suspect, type and box of the picture.

use std::cmp::Reverse;

use heapwalk::toolkit::inspect::NodeParts;
use heapwalk::{Graph, Node, Suspect};

const OF_A_SUSPECT: usize = 50;
const OF_THE_HEAP: usize = 500;

/// The nodes that retain the most, of those that it was offered.
pub(super) struct Largest<'g> {
    /// How many it was offered.
    pub(super) count: u64,
    /// The largest first. Of equals, the one that came first.
    pub(super) nodes: Vec<Node<'g>>,
    limit: usize,
    /// Once it has had to drop some, what a node must exceed.
    floor: Option<u64>,
}

impl<'g> Largest<'g> {
    fn new(limit: usize) -> Self {
        Self { count: 0, nodes: Vec::new(), limit, floor: None }
    }

    /// For a type or a box. They come heaviest first, and the light ones are many.
    fn at_rank(rank: usize) -> Self {
        Self::new(match rank {
            ..100 => 25,
            100..1000 => 5,
            _ => 1,
        })
    }

    #[inline]
    fn offer(&mut self, node: Node<'g>, retained: u64) {
        self.count += 1;
        if self.floor.is_none_or(|floor| retained > floor) {
            self.nodes.push(node);
            if self.nodes.len() >= 2 * self.limit {
                self.settle();
            }
        }
    }

    fn settle(&mut self) {
        self.nodes.sort_by_key(|node| Reverse(node.retained_bytes()));
        self.nodes.truncate(self.limit);
        self.floor = self.nodes.last().map(|node| node.retained_bytes());
    }
}

pub(super) struct Groups<'g> {
    pub(super) heap: Largest<'g>,
    /// The node that stands for each suspect.
    pub(super) examples: Vec<Node<'g>>,
    /// Of each suspect's nodes, those of the type that it is named after.
    pub(super) suspects: Vec<Largest<'g>>,
    pub(super) types: Vec<Largest<'g>>,
    pub(super) boxes: Vec<Largest<'g>>,
}

impl<'g> Groups<'g> {
    /// `boxes` has the box of each node from id 0 on, or is empty if the picture is not of nodes.
    pub(super) fn of(
        graph: &'g Graph,
        suspects: &[Suspect<'g>],
        rows_of_types: &[Option<u32>],
        boxes: impl Iterator<Item = Option<u32>>,
    ) -> Self {
        let mut groups = Self {
            heap: Largest::new(OF_THE_HEAP),
            examples: suspects.iter().map(Suspect::example).collect(),
            suspects: suspects.iter().map(of_suspect).collect(),
            types: Vec::new(),
            boxes: Vec::new(),
        };
        let mut boxes = boxes.skip(1);
        for node in graph.nodes() {
            let retained = node.retained_bytes();
            groups.heap.offer(node, retained);
            if let Some(row) = rows_of_types[node.type_id() as usize] {
                ranked(&mut groups.types, row).offer(node, retained);
            }
            if let Some(place) = boxes.next().flatten() {
                ranked(&mut groups.boxes, place).offer(node, retained);
            }
        }
        let Self { heap, suspects, types, boxes, .. } = &mut groups;
        [heap].into_iter().chain(suspects).chain(types).chain(boxes).for_each(Largest::settle);
        groups
    }
}

fn of_suspect<'g>(suspect: &Suspect<'g>) -> Largest<'g> {
    let (mut largest, wanted) = (Largest::new(OF_A_SUSPECT), suspect.example().type_id());
    for node in suspect.nodes().filter(|node| node.type_id() == wanted) {
        largest.offer(node, node.retained_bytes());
    }
    largest
}

#[inline]
fn ranked<'l, 'g>(groups: &'l mut Vec<Largest<'g>>, rank: u32) -> &'l mut Largest<'g> {
    while groups.len() <= rank as usize {
        groups.push(Largest::at_rank(groups.len()));
    }
    &mut groups[rank as usize]
}
