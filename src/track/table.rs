//! All live blocks, in shards with a lock each, and their peak.
//!
//! One count of live bytes would make threads wait for each other. So what lies between the live bytes
//! and their peak is dealt out to the shards as *credit*, and only a shard that runs out asks the others.
//!
//! Locks are taken in this order: the spare credit, shards, stacks.

use std::alloc::System;
use std::mem::take;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};

use allocator_api2::vec::Vec;

use super::large::LARGEST_SMALL;
use super::locks::{Guard, HAS_GIVEN_UP, Lock, Turn};
use super::shard::{Block, REGION, SHARDS, Shard, Tally, clear_filter, is_in_filter, shard_of};
use super::stacks::Stacks;
use super::unwind::Fingerprint;

/// The credit that no shard has.
static SPARE: Lock<i64> = Lock::new(0);
static ALL_SHARDS: [Lock<Shard>; SHARDS] = [const { Lock::new(Shard::new()) }; SHARDS];
static STACKS: Lock<Stacks> = Lock::new(Stacks::new(0));
/// A bit for each shard that may have credit.
static LISTED: AtomicU64 = AtomicU64::new(0);
/// How often the peak has risen.
static PEAK: AtomicU64 = AtomicU64::new(0);
static IS_IN_USE: AtomicBool = AtomicBool::new(false);
/// Whether any block has stood for more than itself.
pub(super) static HAS_SAMPLES: AtomicBool = AtomicBool::new(false);

#[inline(always)]
pub(super) fn may_have(address: usize) -> bool {
    IS_IN_USE.load(Relaxed) && is_in_filter(address)
}

#[inline]
pub(super) fn add(block: Block, (returns, fingerprint): (&[usize], Fingerprint)) {
    change_shard(block.address, |shard, peak, turn| {
        shard.add(block, fingerprint, peak, || {
            IS_IN_USE.store(true, Relaxed);
            turn.lock(&STACKS)?.id_of(returns, fingerprint)
        })
    });
}

#[inline]
pub(super) fn remove(address: usize) -> Option<Block> {
    change_shard(address, |shard, peak, _| shard.remove(address, peak)).flatten()
}

/// Undoes a removal, for a free that did not happen.
#[cold]
pub(super) fn restore(block: &Block) {
    change_shard(block.address, |shard, peak, _| shard.insert(*block, peak));
}

#[inline(always)]
fn change_shard<T>(address: usize, change: impl FnOnce(&mut Shard, u64, &Turn) -> T) -> Option<T> {
    let (turn, index) = (Turn::take()?, shard_of(address));
    let mut shard = turn.lock(&ALL_SHARDS[index])?;
    let result = change(&mut shard, PEAK.load(Relaxed), &turn);
    if shard.credit < 0 {
        drop(shard);
        settle(index, &turn);
    } else {
        list(&mut shard, index);
    }
    Some(result)
}

#[inline(always)]
fn list(shard: &mut Shard, index: usize) {
    if !shard.is_listed {
        shard.is_listed = true;
        LISTED.fetch_or(1 << index, Relaxed);
    }
}

/// Pays a shard's debt from the spare credit, or else from that of the others, or else by a new peak.
#[inline(never)]
fn settle(debtor: usize, turn: &Turn) -> Option<()> {
    let mut spare = turn.lock(&SPARE)?;
    *spare = spare.wrapping_add(take(&mut turn.lock(&ALL_SHARDS[debtor])?.credit));
    let mut listed = if *spare < 0 { LISTED.load(Relaxed) & !(1 << debtor) } else { 0 };
    while listed != 0 {
        let index = listed.trailing_zeros() as usize;
        listed &= listed - 1;
        let mut shard = turn.lock(&ALL_SHARDS[index])?;
        (*spare, shard.is_listed) = (spare.wrapping_add(take(&mut shard.credit)), false);
        LISTED.fetch_and(!(1 << index), Relaxed);
    }
    if *spare < 0 {
        *spare = 0;
        PEAK.fetch_add(1, Relaxed);
    } else if let share @ 1.. = *spare / 2 {
        let mut shard = turn.lock(&ALL_SHARDS[debtor])?;
        (*spare, shard.credit) = (*spare - share, shard.credit.wrapping_add(share));
        list(&mut shard, debtor);
    }
    Some(())
}

pub(super) fn with_stacks<T>(work: impl FnOnce(&Stacks) -> T) -> Option<T> {
    let turn = Turn::take()?;
    turn.lock(&STACKS).map(|stacks| work(&stacks))
}

/// The whole table, held still. Its holder must not call the global allocator.
pub(super) struct Table {
    spare: Guard<'static, i64>,
    shards: [Option<Guard<'static, Shard>>; SHARDS],
    pub(super) stacks: Guard<'static, Stacks>,
    /// It comes last, so that it outlasts the locks.
    _turn: Turn,
}

pub(super) fn with<T>(work: impl FnOnce(&mut Table) -> T) -> Option<T> {
    Table::lock(Turn::take()?).as_mut().map(work)
}

/// How many blocks are live, and how often the table has been cleared. `None` if none was ever recorded.
pub(super) fn census() -> Option<(usize, u64)> {
    let count = |table: &mut Table| (table.shards().map(Shard::block_count).sum(), table.stacks.clears);
    IS_IN_USE.load(Relaxed).then(|| with(count))?
}

impl Table {
    pub(super) fn lock(turn: Turn) -> Option<Self> {
        let (spare, mut shards) = (turn.lock(&SPARE)?, [const { None }; SHARDS]);
        for (guard, shard) in shards.iter_mut().zip(&ALL_SHARDS) {
            *guard = Some(turn.lock(shard)?);
        }
        Some(Self { spare, shards, stacks: turn.lock(&STACKS)?, _turn: turn })
    }

    fn shards(&self) -> impl Iterator<Item = &Shard> {
        self.shards.iter().flatten().map(|shard| &**shard)
    }

    pub(super) fn clear(&mut self) {
        self.shards.iter_mut().flatten().for_each(|shard| **shard = Shard::new());
        (*self.spare, *self.stacks) = (0, Stacks::new(self.stacks.clears + 1));
        [&HAS_GIVEN_UP, &IS_IN_USE, &HAS_SAMPLES].iter().for_each(|flag| flag.store(false, Relaxed));
        LISTED.store(0, Relaxed);
        clear_filter();
    }

    pub(super) fn is_complete(&self) -> bool {
        self.shards().all(|shard| shard.lost == 0) && !HAS_GIVEN_UP.load(Relaxed)
    }

    pub(super) fn blocks(&self) -> impl Iterator<Item = Block> {
        self.shards().flat_map(Shard::blocks)
    }

    /// Finds the block that an address lies in. It begins in that region or the one before, unless it is larger than one.
    pub(super) fn finder(&self) -> impl Fn(usize) -> Option<Block> {
        let has_huge = self.shards().any(Shard::may_have_more_than_a_region);
        move |address| {
            let [own, before] =
                [address, address.wrapping_sub(REGION)].map(|start| self.shards[shard_of(start)].as_deref());
            let is_near_start = address % REGION < LARGEST_SMALL;
            let mut with_huge = self.shards().filter(|shard| shard.may_have_more_than_a_region());
            own?.containing(address)
                .or_else(|| {
                    if is_near_start {
                        before?.containing(address)
                    } else {
                        before?.large_containing(address)
                    }
                })
                .or_else(|| has_huge.then(|| with_huge.find_map(|shard| shard.large_containing(address)))?)
        }
    }

    /// For each stack, the sums of some figures over the shards. `figures` is also told how often the peak has risen.
    pub(super) fn sums<const N: usize>(
        &self,
        figures: impl Fn(&Tally, u64) -> [u64; N],
    ) -> Option<Vec<[u64; N], System>> {
        let mut sums = Vec::new_in(System);
        sums.try_reserve_exact(self.stacks.count()).ok()?;
        sums.resize(self.stacks.count(), [0u64; N]);
        for tally in self.shards().flat_map(|shard| &shard.tallies) {
            for (sum, figure) in sums[tally.stack as usize].iter_mut().zip(figures(tally, PEAK.load(Relaxed)))
            {
                *sum = sum.wrapping_add(figure);
            }
        }
        Some(sums)
    }
}
