//! Lengauer and Tarjan's simple algorithm, without recursion. The iterative
//! and semi-NCA algorithms go quadratic on doubly linked lists and on combs.
//!
//! Except in the result, nodes go by their number in depth-first preorder.

use super::storage::{NONE, Storage, reserved};

#[derive(Debug)]
pub(super) struct Dominators {
    /// For each node, the nearest one that lies on every path to it.
    pub(super) immediate: Vec<u32>,
    pub(super) retained: Vec<u64>,
}

impl Dominators {
    pub(super) fn of(storage: &Storage) -> Self {
        let Search { nodes, parents, sources } = Search::of(storage);
        let dominators = solve(storage, parents, sources);

        let mut immediate = storage.per_node(0);
        let mut retained = storage.per_node(0u64);
        // A dominator comes first in preorder, so it is summed after all that it dominates.
        for (&node, &dominator) in nodes.iter().zip(&dominators).skip(1).rev() {
            let dominator = nodes[dominator as usize];
            let total = retained[node as usize].saturating_add(storage.shape(node).heap_bytes());
            immediate[node as usize] = dominator;
            retained[node as usize] = total;
            retained[dominator as usize] = retained[dominator as usize].saturating_add(total);
        }
        Self { immediate, retained }
    }
}

struct Search {
    nodes: Vec<u32>,
    parents: Vec<u32>,
    sources: Sources,
}

/// For each node, a linked list of what points at it besides its parent. Most
/// of a heap is a tree, and then these are empty.
struct Sources {
    first: Vec<u32>,
    /// A source, and the index of the next link.
    links: Vec<(u32, u32)>,
}

impl Search {
    fn of(storage: &Storage) -> Self {
        let explains = storage.explaining_edges();
        let count = storage.node_count() as usize;
        let mut numbers = storage.per_node(NONE);
        let (mut nodes, mut parents) = (reserved(count), reserved(count));
        let mut sources = Sources { first: storage.per_node(NONE), links: reserved(storage.targets.len()) };
        // The nodes on the path that have edges left, each with the next of them.
        let mut unfinished = reserved(count);
        numbers[0] = 0;
        nodes.push(0);
        parents.push(0);
        unfinished.push((0, 0));

        while let Some((mut number, first_edge)) = unfinished.pop() {
            let mut node = nodes[number as usize];
            let mut edges = first_edge..storage.edges(node).end;
            while let Some(edge) = edges.next() {
                if !explains(node, edge) {
                    continue;
                }
                let target = storage.targets[edge as usize];
                match numbers[target as usize] {
                    NONE => {
                        if !edges.is_empty() {
                            unfinished.push((number, edges.start));
                        }
                        parents.push(number);
                        (number, node, edges) = (nodes.len() as u32, target, storage.edges(target));
                        numbers[node as usize] = number;
                        nodes.push(node);
                    }
                    seen => {
                        let first = &mut sources.first[seen as usize];
                        sources.links.push((number, *first));
                        *first = sources.links.len() as u32 - 1;
                    }
                }
            }
        }
        Self { nodes, parents, sources }
    }
}

/// The part of the search tree that has been processed, with compressed paths.
struct Forest {
    /// At first each node's parent.
    ancestors: Vec<u32>,
    semidominators: Vec<u32>,
    /// The node with the least semidominator between each node and its ancestor.
    best: Vec<u32>,
    path: Vec<u32>,
}

impl Forest {
    /// The node with the least semidominator among `node` and those of its
    /// ancestors that come after `current`.
    fn least(&mut self, node: u32, current: u32) -> u32 {
        let mut upper = node as usize;
        while self.ancestors[upper] > current {
            self.path.push(upper as u32);
            upper = self.ancestors[upper] as usize;
        }
        while let Some(lower) = self.path.pop() {
            let lower = lower as usize;
            if self.semidominator(self.best[upper]) < self.semidominator(self.best[lower]) {
                self.best[lower] = self.best[upper];
            }
            self.ancestors[lower] = self.ancestors[upper];
            upper = lower;
        }
        self.best[node as usize]
    }

    fn semidominator(&self, node: u32) -> u32 {
        self.semidominators[node as usize]
    }
}

fn solve(storage: &Storage, parents: Vec<u32>, sources: Sources) -> Vec<u32> {
    let count = parents.len();
    let mut forest = Forest {
        ancestors: parents,
        semidominators: storage.per_node(0),
        best: storage.per_node(0),
        path: reserved(count),
    };
    // For each node, the first of those that wait for it as their semidominator.
    let mut waiting = storage.per_node(NONE);
    // Each entry is in turn the head of the node's sources, the link to the next
    // node that waits with it, and its dominator.
    let Sources { first: mut slots, links } = sources;

    for current in (0..count as u32).rev() {
        let mut waiter = waiting[current as usize];
        while waiter != NONE {
            let least = forest.least(waiter, current);
            let dominator = if forest.semidominator(least) < current { least } else { current };
            waiter = std::mem::replace(&mut slots[waiter as usize], dominator);
        }

        let parent = forest.ancestors[current as usize];
        let mut semidominator = parent;
        let mut link = slots[current as usize];
        while link != NONE {
            let source;
            (source, link) = links[link as usize];
            semidominator = semidominator.min(if source <= current {
                source
            } else {
                let least = forest.least(source, current);
                forest.semidominator(least)
            });
        }
        forest.semidominators[current as usize] = semidominator;
        forest.best[current as usize] = current;
        slots[current as usize] = if semidominator == parent {
            parent
        } else {
            std::mem::replace(&mut waiting[semidominator as usize], current)
        };
    }

    for node in 1..count {
        if slots[node] != forest.semidominators[node] {
            slots[node] = slots[slots[node] as usize];
        }
    }
    slots
}
