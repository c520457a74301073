//! The live blocks of some parts of the address space, and what each stack has allocated there.
//! Nothing here calls the global allocator, or panics when memory runs out.

use std::alloc::System;
use std::sync::atomic::AtomicU16;
use std::sync::atomic::Ordering::Relaxed;

use allocator_api2::vec::Vec;
use hashbrown::HashTable;
use hashbrown::hash_table::Entry;

use super::large::{LARGEST_SMALL, LargeBlocks};
use super::unwind::Fingerprint;

pub(super) const SHARDS: usize = 64;
/// Allocators keep each thread to regions of its own, so threads seldom meet in a shard.
pub(super) const REGION: usize = 2 << 20;
const COUNTERS: usize = 1024;

/// How many live blocks have each hash, so that most frees need no lock. The greatest count sticks.
static FILTER: Filter = Filter([const { [const { AtomicU16::new(0) }; COUNTERS] }; SHARDS]);

#[repr(align(128))]
struct Filter([[AtomicU16; COUNTERS]; SHARDS]);

#[inline(always)]
pub(super) fn hash(address: usize) -> u64 {
    (address as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(32)
}

#[inline(always)]
pub(super) fn shard_of(address: usize) -> usize {
    (hash(address / REGION) as u32 >> (32 - SHARDS.ilog2())) as usize
}

#[inline(always)]
fn counter(address: usize) -> &'static AtomicU16 {
    &FILTER.0[shard_of(address)][(hash(address) as u32 >> (32 - COUNTERS.ilog2())) as usize]
}

/// Whoever frees a block has heard of it from the thread that allocated it, and so sees its count.
#[inline(always)]
pub(super) fn is_in_filter(address: usize) -> bool {
    counter(address).load(Relaxed) != 0
}

/// The caller has every shard's lock.
pub(super) fn clear_filter() {
    FILTER.0.as_flattened().iter().for_each(|count| count.store(0, Relaxed));
}

/// Only the holder of the shard's lock writes.
#[inline]
fn count(address: usize, change: i16) {
    let count = counter(address).load(Relaxed);
    counter(address)
        .store(if count == u16::MAX { count } else { count.wrapping_add_signed(change) }, Relaxed);
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Block {
    pub(crate) address: usize,
    pub(crate) bytes: usize,
    /// Within a shard, the index of its tally there.
    pub(crate) stack: u32,
    pub(super) weights: Weights,
    /// The check that it was allocated in, or 0.
    pub(super) check: u32,
}

/// How many blocks one stands for.
///
/// The highest of many estimates is too high. So one sample chooses the moment of
/// the peak, and another, drawn apart from it, tells what was live then.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Weights {
    pub(super) in_profile: u32,
    pub(super) in_timing_the_peak: u32,
}

impl Block {
    pub(super) fn contains(&self, address: usize) -> bool {
        address.wrapping_sub(self.address) < self.bytes
    }

    /// Bytes and blocks.
    pub(super) fn amounts(&self) -> [u64; 2] {
        let weight = u64::from(self.weights.in_profile);
        [(self.bytes as u64).wrapping_mul(weight), weight]
    }

    fn bytes_towards_peak(&self) -> i64 {
        (self.bytes as i64).wrapping_mul(self.weights.in_timing_the_peak.into())
    }
}

/// What one stack has allocated in one shard, as bytes and blocks.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Tally {
    fingerprint: Fingerprint,
    /// Its id among [all stacks](super::stacks::Stacks).
    pub(super) stack: u32,
    pub(super) allocated: [u64; 2],
    pub(super) live: [u64; 2],
    /// What was live at the peak with this number. At any later peak, it was `live`.
    at_peak: ([u64; 2], u64),
}

impl Tally {
    pub(super) fn at_peak(&self, peak: u64) -> [u64; 2] {
        if self.at_peak.1 == peak { self.at_peak.0 } else { self.live }
    }

    #[inline(always)]
    fn change_live(&mut self, block: &Block, peak: u64, change: fn(u64, u64) -> u64) {
        if self.at_peak.1 != peak {
            self.at_peak = (self.live, peak);
        }
        let [bytes, blocks] = block.amounts();
        self.live = [change(self.live[0], bytes), change(self.live[1], blocks)];
    }
}

#[repr(align(128))]
pub(super) struct Shard {
    blocks: HashTable<Block, System>,
    large: LargeBlocks,
    /// Each bit that any block's address has had. The lowest tells how they are aligned.
    address_bits: usize,
    pub(super) tallies: Vec<Tally, System>,
    tally_ids: HashTable<u32, System>,
    /// So many more bytes can be live here with no new peak. Below 0, there may be one.
    pub(super) credit: i64,
    /// Whether it is listed among the shards that may have credit.
    pub(super) is_listed: bool,
    /// How many allocations there was no room for.
    pub(super) lost: u64,
}

impl Shard {
    pub(super) const fn new() -> Self {
        Self {
            blocks: HashTable::new_in(System),
            large: LargeBlocks::new(),
            address_bits: 0,
            tallies: Vec::new_in(System),
            tally_ids: HashTable::new_in(System),
            credit: 0,
            is_listed: false,
            lost: 0,
        }
    }

    pub(super) fn block_count(&self) -> usize {
        self.blocks.len()
    }

    /// Each has its id among all stacks.
    pub(super) fn blocks(&self) -> impl Iterator<Item = Block> {
        self.blocks.iter().map(|&block| self.for_others(block))
    }

    fn for_others(&self, block: Block) -> Block {
        Block { stack: self.tallies[block.stack as usize].stack, ..block }
    }

    pub(super) fn may_have_more_than_a_region(&self) -> bool {
        self.large.may_have_more_than(REGION)
    }

    /// Its block that `address` lies in. The cost does not depend on how many there are.
    pub(super) fn containing(&self, address: usize) -> Option<Block> {
        let at = |start: usize| self.blocks.find(hash(start), |block| block.address == start).copied();
        let alignment = 1 << (self.address_bits | LARGEST_SMALL).trailing_zeros();
        let nearest = address & !(alignment - 1);
        let starts = (0..LARGEST_SMALL / alignment).map(|back| nearest.wrapping_sub(back * alignment));
        // Blocks do not overlap, so only the nearest one before it can hold it.
        let near = starts.filter(|&start| is_in_filter(start)).find_map(at);
        near.filter(|block| block.contains(address))
            .map(|block| self.for_others(block))
            .or_else(|| self.large_containing(address))
    }

    pub(super) fn large_containing(&self, address: usize) -> Option<Block> {
        let start = self.large.start_of(address)?;
        self.blocks.find(hash(start), |block| block.address == start).map(|&block| self.for_others(block))
    }

    /// `stack_id` is asked only for a stack that is new here. `peak` is how often the peak has risen.
    #[inline]
    pub(super) fn add(
        &mut self,
        block: Block,
        fingerprint: Fingerprint,
        peak: u64,
        stack_id: impl FnOnce() -> Option<u32>,
    ) {
        let is_it = |&id: &u32| self.tallies[id as usize].fingerprint == fingerprint;
        let known = self.tally_ids.find(fingerprint.hash(), is_it).copied();
        let Some(stack) = known.or_else(|| self.add_tally(fingerprint, stack_id()?)) else {
            return self.lost += 1;
        };
        let (allocated, [bytes, blocks]) = (&mut self.tallies[stack as usize].allocated, block.amounts());
        *allocated = [allocated[0].wrapping_add(bytes), allocated[1].wrapping_add(blocks)];
        self.insert(Block { stack, ..block }, peak);
    }

    #[cold]
    fn add_tally(&mut self, fingerprint: Fingerprint, stack: u32) -> Option<u32> {
        let Self { tallies, tally_ids, .. } = self;
        let id = u32::try_from(tallies.len()).ok()?;
        tallies.try_reserve(1).ok()?;
        tally_ids.try_reserve(1, |&id| tallies[id as usize].fingerprint.hash()).ok()?;
        tallies.push(Tally { fingerprint, stack, ..Tally::default() });
        tally_ids.insert_unique(fingerprint.hash(), id, |&id| tallies[id as usize].fingerprint.hash());
        Some(id)
    }

    /// A block that was known at its address counts as freed. Its tally may have been cleared since it was removed.
    #[inline]
    pub(super) fn insert(&mut self, block: Block, peak: u64) {
        let rehash = |block: &Block| hash(block.address);
        if block.stack as usize >= self.tallies.len() || self.blocks.try_reserve(1, rehash).is_err() {
            return self.lost += 1;
        }
        match self.blocks.entry(hash(block.address), |known| known.address == block.address, rehash) {
            Entry::Occupied(mut place) => {
                let old = std::mem::replace(place.get_mut(), block);
                self.count_as_freed(&old, peak);
            }
            Entry::Vacant(place) => _ = place.insert(block),
        }
        self.address_bits |= block.address;
        count(block.address, 1);
        self.tallies[block.stack as usize].change_live(&block, peak, u64::wrapping_add);
        self.credit = self.credit.wrapping_sub(block.bytes_towards_peak());
        if block.bytes > LARGEST_SMALL && !self.large.insert(block.address, block.bytes) {
            self.remove(block.address, peak);
            self.lost += 1;
        }
    }

    #[inline]
    pub(super) fn remove(&mut self, address: usize, peak: u64) -> Option<Block> {
        let (block, _) =
            self.blocks.find_entry(hash(address), |block| block.address == address).ok()?.remove();
        self.count_as_freed(&block, peak);
        Some(block)
    }

    #[inline(always)]
    fn count_as_freed(&mut self, block: &Block, peak: u64) {
        if block.bytes > LARGEST_SMALL {
            self.large.remove(block.address, block.bytes);
        }
        count(block.address, -1);
        self.tallies[block.stack as usize].change_live(block, peak, u64::wrapping_sub);
        self.credit = self.credit.wrapping_add(block.bytes_towards_peak());
    }
}
