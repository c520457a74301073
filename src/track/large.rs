//! Finds a large block from any address within it.
//!
//! A block's *level* is the power of two that its size rounds up to, and its *cell* is its address
//! divided by that. So it reaches into no cell but the next, and at most two begin in one.

use std::alloc::System;

use hashbrown::HashTable;

use super::shard::hash;

/// A block is large if it has more bytes. A smaller one is found by trying each address where it can begin.
pub(super) const LARGEST_SMALL: usize = 1024;

pub(super) struct LargeBlocks {
    /// Addresses and sizes.
    extents: HashTable<(usize, usize), System>,
    /// A bit for each level that has had a block.
    levels: usize,
}

fn level(bytes: usize) -> u32 {
    ((bytes - 1).ilog2() + 1).min(usize::BITS - 1)
}

fn hash_of_cell(level: u32, cell: usize) -> u64 {
    hash(cell << 6 | level as usize)
}

fn hash_of(&(address, bytes): &(usize, usize)) -> u64 {
    hash_of_cell(level(bytes), address >> level(bytes))
}

impl LargeBlocks {
    pub(super) const fn new() -> Self {
        Self { extents: HashTable::new_in(System), levels: 0 }
    }

    /// Returns whether there was room.
    #[inline(never)]
    pub(super) fn insert(&mut self, address: usize, bytes: usize) -> bool {
        let has_room = self.extents.try_reserve(1, hash_of).is_ok();
        if has_room {
            self.extents.insert_unique(hash_of(&(address, bytes)), (address, bytes), hash_of);
            self.levels |= 1 << level(bytes);
        }
        has_room
    }

    #[inline(never)]
    pub(super) fn remove(&mut self, address: usize, bytes: usize) {
        if let Ok(entry) = self.extents.find_entry(hash_of(&(address, bytes)), |&(start, _)| start == address)
        {
            entry.remove();
        }
    }

    /// `bytes` is a power of two.
    pub(super) fn may_have_more_than(&self, bytes: usize) -> bool {
        self.levels >> level(bytes) > 1
    }

    /// Where the block begins that `address` lies in.
    pub(super) fn start_of(&self, address: usize) -> Option<usize> {
        let contains = |&(start, bytes): &(usize, usize)| address.wrapping_sub(start) < bytes;
        let mut levels = self.levels;
        while levels != 0 {
            let level = levels.trailing_zeros();
            levels &= levels - 1;
            for cell in [address >> level, (address >> level).wrapping_sub(1)] {
                if let Some(&(start, _)) = self.extents.find(hash_of_cell(level, cell), contains) {
                    return Some(start);
                }
            }
        }
        None
    }
}
