//! Knows the standard containers by their invariants. One that is too small for those to tell gets no name.

use super::clues::{Block, Clue, LEAST_BUCKETS};
use super::description::Standard;
use super::shapes::{Shapes, field_count};
use crate::graph::Renaming;
use crate::graph::fallible::{OutOfMemory, TryVec, filled};

/// A shorter chain may be pairs within pairs.
const SHORTEST_LIST: u32 = 8;
const SHORTEST_QUEUE: u32 = 2;
const LOWEST_TREE: u8 = 3;
/// No memory holds a higher one.
const HIGHEST_TREE: u8 = 64;
/// By how much `Map` and `Set` let the heights of two sides differ.
const MOST_IMBALANCE: u8 = 2;

/// For a block of two fields: how many cells lead from it to the end of a list, and the last of them.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Chain {
    length: u32,
    last: u32,
}

const UNSEEN: Chain = Chain { length: 0, last: 0 };
const NO_LIST: Chain = Chain { length: 0, last: u32::MAX };

struct Heap<'h, 'g> {
    blocks: &'h [Block],
    graph: &'h Renaming<'g>,
}

pub(super) fn recognise(
    blocks: &[Block],
    graph: &mut Renaming<'_>,
    shapes: &mut Shapes<'_>,
) -> Result<(), OutOfMemory> {
    let chains = Heap { blocks, graph }.chains()?;
    let mut are_sound = filled(None, blocks.len())?;
    for node in 1..blocks.len() as u32 {
        let found =
            (!shapes.is_named(node)).then(|| Heap { blocks, graph }.container(node, &chains, &mut are_sound));
        if let Some(standard) = found.flatten() {
            shapes.apply(graph, node, standard as u32)?;
        }
    }
    // The cells of a queue look like a list's, so lists come last.
    for (node, _) in (0..).zip(&chains).filter(|(_, chain)| chain.length >= SHORTEST_LIST) {
        if !shapes.is_named(node) {
            shapes.apply(graph, node, Standard::List as u32)?;
        }
    }
    Ok(())
}

impl Heap<'_, '_> {
    fn is_tuple(&self, node: u32, fields: u64) -> bool {
        self.blocks.get(node as usize).is_some_and(|block| block.tag == 0)
            && field_count(self.graph, node) == fields
    }

    /// What a field of a small block holds, if that is a block and the field has no name yet.
    fn field(&self, node: u32, number: u32) -> Option<u32> {
        let edge = self.graph.edges(node).find(|&edge| self.graph.position(edge) == Some(number))?;
        Some(self.graph.target(edge)).filter(|&target| (target as usize) < self.blocks.len())
    }

    fn chains(&self) -> Result<Vec<Chain>, OutOfMemory> {
        let (mut chains, mut cells) = (filled(UNSEEN, self.blocks.len())?, Vec::new());
        for first in 1..self.blocks.len() as u32 {
            let mut next = Some(first);
            while let Some(cell) =
                next.filter(|&cell| chains[cell as usize] == UNSEEN && self.is_tuple(cell, 2))
            {
                // A ring comes back to this.
                chains[cell as usize] = NO_LIST;
                cells.try_push(cell)?;
                next = self.field(cell, 1);
            }
            let mut rest = match (next, cells.last()) {
                (None, Some(&last)) if self.blocks[last as usize].clue == Clue::LastCell => {
                    Some(Chain { length: 0, last })
                }
                _ => next.map(|cell| chains[cell as usize]).filter(|chain| chain.length > 0),
            };
            while let Some(cell) = cells.pop() {
                rest = rest.map(|chain| Chain { length: chain.length + 1, ..chain });
                chains[cell as usize] = rest.unwrap_or(NO_LIST);
            }
        }
        Ok(chains)
    }

    fn container(&self, node: u32, chains: &[Chain], are_sound: &mut [Option<bool>]) -> Option<Standard> {
        match self.blocks[node as usize].clue {
            Clue::Buffer => Some(Standard::Buffer),
            Clue::Hashtbl { bindings } => {
                self.has_buckets(self.field(node, 1)?, bindings).then_some(Standard::Hashtbl)
            }
            Clue::Queue { length: length @ SHORTEST_QUEUE.. } => {
                let expected = Chain { length, last: self.field(node, 2)? };
                (chains[self.field(node, 1)? as usize] == expected).then_some(Standard::Queue)
            }
            Clue::Tree { height: LOWEST_TREE.., .. } => {
                let fields = field_count(self.graph, node);
                self.height(node, fields, HIGHEST_TREE + 1, are_sound)?;
                Some(if fields == 5 { Standard::Map } else { Standard::Set })
            }
            _ => None,
        }
    }

    /// Whether the chains in this array have just so many cells.
    fn has_buckets(&self, array: u32, bindings: u32) -> bool {
        let length = field_count(self.graph, array);
        let chain = |edge| std::iter::successors(Some(self.graph.target(edge)), |&cell| self.field(cell, 2));
        let cells = self.graph.edges(array).flat_map(chain).take(bindings as usize + 1);
        let count = || cells.map(|cell| self.is_tuple(cell, 3).then_some(1)).sum::<Option<u32>>();
        self.is_tuple(array, length)
            && length.is_power_of_two()
            && length >= LEAST_BUCKETS
            && (bindings as usize) < self.blocks.len()
            && count() == Some(bindings)
    }

    /// That of a tree in which every node is balanced and knows its height. Heights must fall, which
    /// bounds the recursion. Versions of a map share most nodes, so each verdict is kept.
    fn height(&self, node: u32, fields: u64, above: u8, are_sound: &mut [Option<bool>]) -> Option<u8> {
        let Clue::Tree { height, has_left, has_right } = self.blocks[node as usize].clue else { return None };
        if height >= above || !self.is_tuple(node, fields) {
            return None;
        }
        if are_sound[node as usize].is_none() {
            let sides =
                [(has_left, 0), (has_right, fields as u32 - 2)].map(|(is_there, number)| match is_there {
                    true => self.height(self.field(node, number)?, fields, height, are_sound),
                    false => Some(0),
                });
            are_sound[node as usize] = Some(matches!(sides, [Some(left), Some(right)]
                if left.abs_diff(right) <= MOST_IMBALANCE && left.max(right) + 1 == height));
        }
        are_sound[node as usize]?.then_some(height)
    }
}
