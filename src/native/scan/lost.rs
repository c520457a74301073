//! The blocks that no root reaches.

use std::collections::BTreeMap;

use hashbrown::HashMap;

use super::edges::Grouped;
use super::ownership::{Ownership, Reach};
use super::{Cursor, Scan, Source, Stacks};
use crate::graph::OutOfMemory;
use crate::graph::fallible::{TryMap, TryVec, collected, filled};
use crate::native::layout::Hold;

/// Lost blocks that have the same story, and that no other lost block holds. Of a cycle, it has one member.
pub(super) struct LostGroup {
    /// `cycle of Arc<Node>, from link`
    pub(super) title: String,
    pub(super) blocks: Vec<u32>,
}

impl Scan<'_> {
    /// Looks in numbers, buffers and mapped memory for the addresses of blocks that would otherwise be lost.
    pub(super) fn find_hidden_pointers(&mut self, is_reached: &[bool]) {
        let mut places = Vec::new();
        for (index, root) in self.roots.iter().enumerate().filter(|(_, root)| root.may_hide_pointers) {
            places.push((
                root.range.clone(),
                Cursor::new(Source::of_root(index), Hold::Hidden, root.range.end),
            ));
        }
        let mapped = self.add_untyped_root("(mapped memory)".to_owned(), "(mapped memory)", 0..0);
        places.extend(self.own_mapped_memory().into_iter().map(|range| (range, mapped)));
        let search = |scan: &mut Self, range, at| {
            scan.for_each_address(range, |scan, _, block, _| {
                if !is_reached[block as usize] {
                    scan.add_guess(at, block, Hold::Hidden, true);
                }
            });
        };
        places.into_iter().for_each(|(range, at)| search(self, range, at));
        for block in 0..self.blocks.count() {
            let (known, range) = (&self.knowledge[block as usize], self.blocks.range(block));
            if known.may_hide_pointers && !known.needs_scan {
                search(self, range.clone(), Cursor::new(Source::of_block(block), Hold::Hidden, range.end));
            }
        }
    }

    /// The lost blocks, in the order in which a search depth first has finished with them.
    /// So each comes before those that reach it, unless it reaches them too.
    fn in_finishing_order(&self, graph: &Grouped, reach: &[Reach]) -> Result<Vec<u32>, OutOfMemory> {
        let mut starts =
            collected((0..graph.blocks).filter(|&block| reach[block as usize] == Reach::NotYet))?;
        // Then like cycles are entered at like members.
        let ranks = self.looks.ranks();
        starts.sort_unstable_by_key(|&block| (ranks[self.knowledge[block as usize].look.index()], block));
        let (mut is_seen, mut path, mut finished) = (filled(false, reach.len())?, Vec::new(), Vec::new());
        for start in starts {
            let mut next = Some(start);
            loop {
                if let Some(block) =
                    next.filter(|&block| !std::mem::replace(&mut is_seen[block as usize], true))
                {
                    path.try_push((block, graph.of(block as usize).iter()))?;
                }
                let Some((block, edges)) = path.last_mut() else { break };
                next = edges
                    .find(|edge| edge.hold != Hold::Weak && reach[edge.target as usize] == Reach::NotYet)
                    .map(|edge| edge.target);
                if next.is_none() {
                    finished.try_push(*block)?;
                    path.pop();
                }
            }
        }
        Ok(finished)
    }

    pub(super) fn group_lost(
        &mut self,
        graph: &Grouped,
        ownership: &mut Ownership,
        stacks: &mut Stacks,
    ) -> Result<Vec<LostGroup>, OutOfMemory> {
        let (order, mut heads) = (self.in_finishing_order(graph, &ownership.reach)?, Vec::new());
        let mut is_held = filled(false, if order.is_empty() { 0 } else { graph.blocks as usize })?;
        for &block in &order {
            let edges = graph.of(block as usize).iter().filter(|edge| edge.hold != Hold::Weak);
            edges.for_each(|edge| is_held[edge.target as usize] = true);
        }
        for block in order.into_iter().rev() {
            if ownership.reach[block as usize] == Reach::NotYet {
                ownership.reach[block as usize] = Reach::Lost;
                ownership.spread(graph, [block].into(), Reach::Lost)?;
                heads.try_push(block)?;
            }
        }

        self.by_story(heads, &is_held, stacks)
    }

    /// One that was not sampled goes with most of those of its type that were.
    fn by_story(
        &mut self,
        heads: Vec<u32>,
        is_held: &[bool],
        stacks: &mut Stacks,
    ) -> Result<Vec<LostGroup>, OutOfMemory> {
        let mut by_stack = HashMap::<_, Vec<u32>>::new();
        for block in heads {
            let key = (self.knowledge[block as usize].look, is_held[block as usize], stacks.of(block));
            by_stack.with_room()?.entry(key).or_default().try_push(block)?;
        }
        let mut stories = BTreeMap::<_, BTreeMap<Option<String>, Vec<u32>>>::new();
        for ((look, is_cycle, stack), blocks) in by_stack {
            let function =
                stack.and_then(|stack| self.allocator_of(stacks, stack)).map(|call| call.function.clone());
            let all = stories
                .entry((self.looks.name(look).to_owned(), is_cycle))
                .or_default()
                .entry(function)
                .or_default();
            all.try_reserve(blocks.len())?;
            all.extend(blocks);
        }
        let mut groups = Vec::new();
        for ((name, is_cycle), mut by_function) in stories {
            if by_function.len() > 1 {
                let unsampled = by_function.remove(&None).unwrap_or_default();
                if let Some(most) = by_function.values_mut().max_by_key(|blocks| blocks.len()) {
                    unsampled.into_iter().try_for_each(|block| most.try_push(block))?;
                }
            }
            for (function, mut blocks) in by_function {
                blocks.sort_unstable();
                let from = function.filter(|function| !name.ends_with(&format!("from {function})")));
                let from = from.map_or(String::new(), |function| format!(", from {function}"));
                groups.push(LostGroup {
                    title: format!("{}{name}{from}", if is_cycle { "cycle of " } else { "" }),
                    blocks,
                });
            }
        }
        Ok(groups)
    }
}
