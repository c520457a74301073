//! The pointers that have been found.

use std::collections::VecDeque;
use std::ops::Range;

use super::{Cursor, Scan};
use crate::graph::OutOfMemory;
use crate::graph::fallible::{TryVec, filled};
use crate::memory::{Address, prefetch};
use crate::model::{Gap, GapReason, Referrer};
use crate::native::layout::{Hold, Route};

/// A block or a root, in 32 bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Source(u32);

impl Source {
    const IS_ROOT: u32 = 1 << 31;

    pub(super) fn of_block(block: u32) -> Self {
        Self(block)
    }

    pub(super) fn of_root(root: usize) -> Self {
        Self(root as u32 | Self::IS_ROOT)
    }

    pub(super) fn block(self) -> Option<u32> {
        (self.0 & Self::IS_ROOT == 0).then_some(self.0)
    }

    /// Roots come after all blocks.
    pub(super) fn index(self, blocks: u32) -> usize {
        self.block().unwrap_or_else(|| blocks + (self.0 & !Self::IS_ROOT)) as usize
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Edge {
    pub(super) source: Source,
    pub(super) target: u32,
    pub(super) route: Route,
    pub(super) hold: Hold,
    /// It is void if its source has got a better type since.
    revision: u8,
}

impl Edge {
    pub(super) fn new(source: Source, target: u32, route: Route, hold: Hold) -> Self {
        Self { source, target, route, hold, revision: 0 }
    }
}

/// Edges by their sources.
pub(super) struct Grouped {
    pub(super) blocks: u32,
    pub(super) edges: Vec<Edge>,
    starts: Vec<u32>,
}

impl Grouped {
    pub(super) fn of(&self, source: usize) -> &[Edge] {
        &self.edges[self.starts[source] as usize..self.starts[source + 1] as usize]
    }

    pub(super) fn roots(&self) -> Range<u32> {
        self.blocks..self.starts.len() as u32 - 1
    }

    /// The edges of the next source in a queue. Those of later ones are fetched meanwhile, since a scattered heap waits for memory.
    #[inline]
    pub(super) fn of_next(&self, queue: &mut VecDeque<u32>) -> Option<&[Edge]> {
        if let (Some(&soon), Some(&later)) = (queue.get(8), queue.get(16)) {
            prefetch(self.starts.as_ptr().wrapping_add(later as usize).into());
            prefetch(self.edges.as_ptr().wrapping_add(self.starts[soon as usize] as usize).into());
        }
        Some(self.of(queue.pop_front()? as usize))
    }

    /// For each block, whether the roots reach it through edges that count.
    pub(super) fn reached(&self, counts: impl Fn(Hold) -> bool) -> Result<Vec<bool>, OutOfMemory> {
        let (mut is_reached, mut queue) =
            (filled(false, self.blocks as usize)?, VecDeque::from_iter(self.roots()));
        while let Some(edges) = self.of_next(&mut queue) {
            queue.try_reserve(edges.len())?;
            for edge in edges.iter().filter(|edge| counts(edge.hold)) {
                if !std::mem::replace(&mut is_reached[edge.target as usize], true) {
                    queue.push_back(edge.target);
                }
            }
        }
        Ok(is_reached)
    }
}

impl Scan<'_> {
    #[inline]
    pub(super) fn add_edge(&mut self, at: Cursor, target: u32, hold: Hold) {
        let revision = at.source.block().map_or(0, |block| self.knowledge[block as usize].revision);
        let outcome = self.edges.try_push(Edge { revision, ..Edge::new(at.source, target, at.route, hold) });
        self.or_give_up(outcome);
    }

    /// Only a value has gaps. In a whole process, a block that cannot be reached still counts.
    #[cold]
    pub(super) fn add_gap(&mut self, reason: GapReason, address: u64, at: Cursor) {
        if self.is_of_value() && self.size.count_gap(reason) {
            let (start, look) = match at.source.block() {
                Some(block) => (self.blocks.range(block).start, self.knowledge[block as usize].look),
                None => {
                    self.roots.first().map_or_else(Default::default, |root| (root.range.start, root.look))
                }
            };
            let field = self.layouts.routes.name(at.route);
            let referrer = Referrer {
                address: Address::new(start),
                type_name: self.looks.name(look).to_owned(),
                field: field.to_owned(),
            };
            self.size.list_gap(Gap {
                fault: reason.into(),
                address: Address::new(address),
                referrer: Some(referrer),
            });
        }
    }

    /// Takes the edges that are not void. Where a block was read in several ways, each target keeps its firmest.
    pub(super) fn take_grouped(&mut self) -> Result<Grouped, OutOfMemory> {
        let (blocks, mut found) = (self.blocks.count(), std::mem::take(&mut self.edges));
        self.room?;
        u32::try_from(found.len()).map_err(|_| OutOfMemory)?;
        found.retain(|edge| {
            edge.source.block().is_none_or(|block| self.knowledge[block as usize].revision == edge.revision)
        });

        let mut starts = filled(0u32, blocks as usize + self.roots.len() + 1)?;
        found.iter().for_each(|edge| starts[edge.source.index(blocks)] += 1);
        (1..starts.len()).for_each(|source| starts[source] += starts[source - 1]);
        let mut edges = filled(Edge::new(Source(0), 0, Route::EMPTY, Hold::Weak), found.len())?;
        for edge in found.into_iter().rev() {
            let start = &mut starts[edge.source.index(blocks)];
            *start -= 1;
            edges[*start as usize] = edge;
        }

        // For each target, the last edge to it that was kept.
        let (mut last_to, mut kept) = (filled(u32::MAX, blocks as usize)?, 0);
        for source in 0..starts.len() - 1 {
            let own = starts[source] as usize..starts[source + 1] as usize;
            // Each handle in a field adds to the owners that are found.
            let is_whole =
                self.knowledge.get(source).map_or(self.of_field.is_some(), |known| known.is_whole());
            let has_several = own.len() > 1;
            starts[source] = kept;
            for index in own {
                let edge = edges[index];
                let last = &mut last_to[edge.target as usize];
                match (has_several && (starts[source]..kept).contains(last))
                    .then(|| &mut edges[*last as usize])
                {
                    Some(earlier) if edge.hold < earlier.hold => *earlier = edge,
                    Some(earlier) if edge.hold > earlier.hold || !is_whole => {}
                    _ => {
                        if has_several {
                            *last = kept;
                        }
                        edges[kept as usize] = edge;
                        kept += 1;
                    }
                }
            }
        }
        edges.truncate(kept as usize);
        starts.last_mut().into_iter().for_each(|end| *end = kept);
        Ok(Grouped { blocks, edges, starts })
    }
}
