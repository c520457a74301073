//! Which of the edges to a block own it.
//!
//! The firmest do. Where those come only from what the block itself keeps alive, as in a
//! cycle, the firmest edge from outside is let in too.

use std::collections::VecDeque;

use super::edges::{Edge, Grouped};
use crate::graph::OutOfMemory;
use crate::graph::fallible::filled;
use crate::native::layout::Hold;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Reach {
    NotYet,
    FromRoots,
    /// Only from blocks that no root reaches.
    Lost,
}

pub(super) struct Ownership {
    /// For each block, the least firm hold that owns it.
    needed: Vec<Hold>,
    pub(super) reach: Vec<Reach>,
}

impl Ownership {
    pub(super) fn from_roots(graph: &Grouped) -> Result<Self, OutOfMemory> {
        let blocks = graph.blocks as usize;
        let mut ownership =
            Self { needed: filled(Hold::Hidden, blocks)?, reach: filled(Reach::NotYet, blocks)? };
        for edge in &graph.edges {
            let needed = &mut ownership.needed[edge.target as usize];
            *needed = edge.hold.min(*needed);
        }
        ownership.spread(graph, graph.roots().collect(), Reach::FromRoots)?;
        Ok(ownership)
    }

    /// Marks what the sources in `queue` reach.
    pub(super) fn spread(
        &mut self,
        graph: &Grouped,
        mut queue: VecDeque<u32>,
        reach: Reach,
    ) -> Result<(), OutOfMemory> {
        // By their holds, the targets of edges that were not firm enough.
        let mut passed_over: [VecDeque<u32>; Hold::COUNT] = Default::default();
        loop {
            while let Some(edges) = graph.of_next(&mut queue) {
                queue.try_reserve(edges.len())?;
                for &Edge { target, hold, .. } in edges {
                    if self.reach[target as usize] != Reach::NotYet || hold == Hold::Weak {
                    } else if hold <= self.needed[target as usize] {
                        self.reach[target as usize] = reach;
                        queue.push_back(target);
                    } else {
                        passed_over[hold as usize].try_reserve(1)?;
                        passed_over[hold as usize].push_back(target);
                    }
                }
            }
            let next = Hold::ALL.into_iter().zip(&mut passed_over).find_map(|(hold, targets)| {
                let mut targets = std::iter::from_fn(|| targets.pop_front());
                targets
                    .find(|&target| self.reach[target as usize] == Reach::NotYet)
                    .map(|target| (target as usize, hold))
            });
            let Some((target, hold)) = next else { return Ok(()) };
            (self.reach[target], self.needed[target]) = (reach, hold);
            queue.push_back(target as u32);
        }
    }

    pub(super) fn owns(&self, edge: &Edge) -> bool {
        let is_from_lost =
            edge.source.block().is_some_and(|source| self.reach[source as usize] == Reach::Lost);
        let target = edge.target as usize;
        edge.hold <= self.needed[target] && (!is_from_lost || self.reach[target] == Reach::Lost)
    }
}
