//! Lengauer and Tarjan's simple algorithm, without recursion. The iterative
//! and semi-NCA algorithms go quadratic on doubly linked lists and on combs.
//!
//! Except in the result, nodes go by their number in depth-first preorder.

use super::fallible::{OutOfMemory, reserved};
use super::storage::{NONE, Storage};

#[derive(Debug)]
pub(super) struct Dominators {
    /// For each node, the nearest one that lies on every path to it.
    pub(super) immediate: Vec<u32>,
    pub(super) retained: Vec<u64>,
    /// Every node, each after its dominator.
    pub(super) order: Vec<u32>,
}

impl Dominators {
    /// `counts` tells, from its source and its index, whether an edge retains its target.
    pub(super) fn of(storage: &Storage, counts: impl Fn(u32, u32) -> bool) -> Result<Self, OutOfMemory> {
        let mut search = Search::from_roots(storage, counts)?;
        search.adopt_strays()?;
        Self::of_search(search)
    }

    /// Every edge counts, but for those from what no root reaches to what one does.
    pub(super) fn of_all_edges(storage: &Storage) -> Result<Self, OutOfMemory> {
        let mut search = Search::from_roots(storage, |_, _| true)?;
        search.settled = search.nodes.len() as u32;
        search.adopt_strays()?;
        Self::of_search(search)
    }

    fn of_search<F>(search: Search<'_, F>) -> Result<Self, OutOfMemory> {
        let Search { storage, nodes, parents, sources, numbers, unfinished, .. } = search;
        drop((numbers, unfinished));
        let dominators = solve(storage, parents, sources)?;

        let mut immediate = storage.per_node(0)?;
        let mut retained = storage.per_node(0u64)?;
        // A dominator comes first in preorder, so it is summed after all that it dominates.
        for (&node, &dominator) in nodes.iter().zip(&dominators).skip(1).rev() {
            let dominator = nodes[dominator as usize];
            let total = retained[node as usize].saturating_add(storage.retainable_bytes(node));
            immediate[node as usize] = dominator;
            retained[node as usize] = total;
            retained[dominator as usize] = retained[dominator as usize].saturating_add(total);
        }
        Ok(Self { immediate, retained, order: nodes })
    }
}

struct Search<'s, F> {
    storage: &'s Storage,
    counts: F,
    numbers: Vec<u32>,
    nodes: Vec<u32>,
    parents: Vec<u32>,
    sources: Sources,
    /// The nodes on the path that have edges left, each with the next of them.
    unfinished: Vec<(u32, u32)>,
    /// Further edges to the numbers below this are ignored.
    settled: u32,
}

/// For each node, a linked list of what points at it besides its parent. Most
/// of a heap is a tree, and then these are empty.
struct Sources {
    first: Vec<u32>,
    /// A source, and the index of the next link.
    links: Vec<(u32, u32)>,
}

impl Sources {
    fn add(&mut self, source: u32, target: u32) {
        let next = std::mem::replace(&mut self.first[target as usize], self.links.len() as u32);
        self.links.push((source, next));
    }
}

impl<'s, F: Fn(u32, u32) -> bool> Search<'s, F> {
    fn from_roots(storage: &'s Storage, counts: F) -> Result<Self, OutOfMemory> {
        let count = storage.node_count() as usize;
        let mut search = Self {
            storage,
            counts,
            numbers: storage.per_node(NONE)?,
            nodes: reserved(count)?,
            parents: reserved(count)?,
            sources: Sources {
                first: storage.per_node(NONE)?,
                links: reserved(storage.targets.len() + count)?,
            },
            unfinished: reserved(count)?,
            settled: 0,
        };
        search.descend(0, 0);
        Ok(search)
    }

    /// Hangs what was not reached from the top: first the nodes that nothing
    /// points at, with all that they reach, and then each of the rest by itself.
    fn adopt_strays(&mut self) -> Result<(), OutOfMemory> {
        if self.nodes.len() == self.numbers.len() {
            return Ok(());
        }
        let storage = self.storage;
        let top = if self.nodes.len() > 1 { storage.top() } else { 0 };
        let mut strays = reserved(self.numbers.len() - self.nodes.len())?;
        strays.extend((0..storage.node_count()).filter(|&node| self.numbers[node as usize] == NONE));
        let mut is_held = storage.per_node(false)?;
        for &source in &strays {
            for edge in storage.edges(source).filter(|&edge| (self.counts)(source, edge)) {
                let target = storage.targets[edge as usize];
                is_held[target as usize] |= target != source;
            }
        }
        strays.iter().filter(|&&node| !is_held[node as usize]).for_each(|&node| self.descend(top, node));
        strays.retain(|&node| self.numbers[node as usize] == NONE);
        for node in strays {
            match self.numbers[node as usize] {
                NONE => self.descend(top, node),
                number => self.sources.add(top, number),
            }
        }
        Ok(())
    }

    fn descend(&mut self, parent: u32, start: u32) {
        let Self { storage, counts, numbers, nodes, parents, sources, unfinished, settled } = self;
        numbers[start as usize] = nodes.len() as u32;
        unfinished.push((nodes.len() as u32, storage.edges(start).start));
        nodes.push(start);
        parents.push(parent);

        while let Some((mut number, first_edge)) = unfinished.pop() {
            let mut node = nodes[number as usize];
            let mut edges = first_edge..storage.edges(node).end;
            while let Some(edge) = edges.next() {
                if !counts(node, edge) {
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
                    seen if seen < *settled => {}
                    seen => sources.add(number, seen),
                }
            }
        }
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

fn solve(storage: &Storage, parents: Vec<u32>, sources: Sources) -> Result<Vec<u32>, OutOfMemory> {
    let count = parents.len();
    let mut forest = Forest {
        ancestors: parents,
        semidominators: storage.per_node(0)?,
        best: storage.per_node(0)?,
        path: reserved(count)?,
    };
    // For each node, the first of those that wait for it as their semidominator.
    let mut waiting = storage.per_node(NONE)?;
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
    Ok(slots)
}
