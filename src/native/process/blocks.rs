//! The live blocks under small numbers.

use std::io;
use std::ops::Range;

use hashbrown::HashMap;

use super::registry::{LEAF_BITS, Registered};
use super::{Memory, Registry};
use crate::graph::OutOfMemory;
use crate::graph::fallible::{TryMap, TryVec, reserved};

/// The index has an entry for about so many blocks, so that a search stays within a line or two of the cache.
const BLOCKS_PER_PIECE: usize = 4;

pub(in crate::native) struct Blocks {
    pub(in crate::native) registry: Registry,
    /// Each block's start and size.
    all: Vec<(u64, u64)>,
    /// Those that are followed by the number of their stack.
    pub(in crate::native) sampled: Vec<u32>,
    finder: Finder,
}

enum Finder {
    /// The blocks are all there, and sorted. For each leaf and each piece of it, how many begin before.
    Index { leaves: HashMap<u64, Vec<u32>>, span: Range<u64> },
    /// They are added as they are found. This has their numbers by their starts.
    OnDemand(HashMap<u64, u32>),
}

impl Blocks {
    /// For one value, whose cost must not follow the size of the heap.
    pub(in crate::native) fn on_demand(registry: Registry) -> Self {
        Self { registry, all: Vec::new(), sampled: Vec::new(), finder: Finder::OnDemand(HashMap::new()) }
    }

    pub(in crate::native) fn all(registry: Registry, memory: &mut Memory) -> io::Result<Self> {
        let (mut all, mut sampled, mut leaves) = (Vec::new(), Vec::new(), HashMap::new());
        let mut found: Vec<Registered> = Vec::new();
        // Two threads may have made a leaf for the same addresses.
        for same in registry.leaves(memory).chunk_by(|one, other| one.0 == other.0) {
            let (base, mut room) = (same[0].0, Ok(()));
            for &leaf in same {
                Registry::blocks_in(leaf, memory, |block| room = room.and_then(|()| found.try_push(block)))
                    .ok_or_else(|| io::Error::other("the registry of blocks cannot be read"))?;
            }
            room?;
            found.sort_unstable();
            let pieces = (found.len() / BLOCKS_PER_PIECE).next_power_of_two();
            let (mut before, piece_bits) = (reserved(pieces + 1)?, LEAF_BITS - pieces.ilog2());
            all.try_reserve(found.len())?;
            for block in found.drain(..) {
                let id = u32::try_from(all.len()).ok().filter(|&id| id < 1 << 31).ok_or(OutOfMemory)?;
                before.resize(((block.start - base) >> piece_bits) as usize + 1, id);
                if block.has_stack {
                    sampled.try_push(id)?;
                }
                all.push((block.start, block.bytes));
            }
            before.resize(pieces + 1, all.len() as u32);
            leaves.with_room()?.insert(base >> LEAF_BITS, before);
        }
        let span = all.first().zip(all.last()).map_or(0..0, |(first, last)| first.0..last.0 + last.1 + 1);
        Ok(Self { registry, all, sampled, finder: Finder::Index { leaves, span } })
    }

    pub(in crate::native) fn count(&self) -> u32 {
        self.all.len() as u32
    }

    #[inline]
    pub(in crate::native) fn range(&self, block: u32) -> Range<u64> {
        let (start, bytes) = self.all[block as usize];
        start..start + bytes
    }

    /// Those that lie in `range`, in whole or in part. All blocks must have been listed.
    pub(in crate::native) fn within(&self, range: &Range<u64>) -> Range<u32> {
        let first = self.all.partition_point(|&(start, bytes)| start + bytes <= range.start);
        first as u32..self.all.partition_point(|&(start, _)| start < range.end).max(first) as u32
    }

    /// The block that has this address. `is_near` is told early of one beside it, so that its data can be fetched meanwhile.
    #[inline]
    pub(in crate::native) fn at(
        &mut self,
        address: u64,
        memory: &mut Memory,
        is_near: impl FnOnce(u32),
    ) -> Result<Option<u32>, OutOfMemory> {
        match &mut self.finder {
            Finder::Index { span, .. } if !span.contains(&address) => Ok(None),
            Finder::Index { leaves, .. } => Ok(leaves.get(&(address >> LEAF_BITS)).and_then(|before| {
                let piece =
                    (((address % (1 << LEAF_BITS)) * (before.len() as u64 - 1)) >> LEAF_BITS) as usize;
                is_near(before[piece]);
                let near = &self.all[before[piece] as usize..before[piece + 1] as usize];
                let block = (before[piece] + near.partition_point(|&(start, _)| start <= address) as u32)
                    .checked_sub(1)?;
                let (start, bytes) = self.all[block as usize];
                (address - start < bytes.max(1)).then_some(block)
            })),
            Finder::OnDemand(ids) => {
                let Some(Registered { start, bytes, .. }) = self.registry.around(address, memory) else {
                    return Ok(None);
                };
                let add = || self.all.try_push((start, bytes)).map(|()| self.all.len() as u32 - 1);
                ids.get_or_make(start, add).map(Some)
            }
        }
    }
}
