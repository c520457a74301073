//! The live blocks and their stacks, under one lock, so that the peak is exact.
//! Nothing here calls the global allocator, or panics when memory runs out.

use std::alloc::System;
use std::cell::Cell;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU16, AtomicU32};
use std::time::Duration;

use allocator_api2::vec::Vec;
use hashbrown::HashTable;
use spin::mutex::{SpinMutex, SpinMutexGuard};

use super::large::{LARGEST_SMALL, LargeBlocks};
use super::unwind::Fingerprint;

/// It is held for nanoseconds, and a lock that can wake a sleeper costs twice as much.
static TABLE: SpinMutex<BlockTable> = SpinMutex::new(BlockTable::new());
/// How many live blocks have each hash, so that most frees need no lock. The greatest count sticks.
static FILTER: [AtomicU16; 1 << 16] = [const { AtomicU16::new(0) }; 1 << 16];
static IS_IN_USE: AtomicBool = AtomicBool::new(false);
/// A thread that forks keeps the lock while other handlers run, and those may wait for our caller.
pub(super) static IS_FORKING: AtomicBool = AtomicBool::new(false);
/// The process in which the lock is known to be sound, or 0. A child that was forked without
/// our handlers has another id, and may have inherited the lock from a thread that it lacks.
pub(super) static HOME_PROCESS: AtomicU32 = AtomicU32::new(0);
static HAS_GIVEN_UP: AtomicBool = AtomicBool::new(false);
/// About a second.
const TRIES_BEFORE_GIVING_UP: u64 = 10_000;

thread_local! {
    /// A signal handler or a handler of `fork` may allocate while its own thread has the lock.
    static HAS_LOCK: Cell<bool> = const { Cell::new(false) };
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Block {
    pub(crate) address: usize,
    pub(crate) bytes: usize,
    pub(crate) stack: u32,
    /// How many blocks it stands for in the profile.
    pub(super) weight: u32,
    /// The check that it was allocated in, or 0.
    pub(super) check: u32,
}

impl Block {
    pub(super) fn contains(&self, address: usize) -> bool {
        address.wrapping_sub(self.address) < self.bytes
    }

    /// Bytes and blocks.
    fn amounts(&self) -> [u64; 2] {
        [(self.bytes as u64).wrapping_mul(self.weight.into()), self.weight.into()]
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Stack {
    fingerprint: Fingerprint,
    /// Where its return addresses end, and those of the next begin.
    end: usize,
    pub(super) allocated: [u64; 2],
    pub(super) live: [u64; 2],
    /// What was live at the peak with this number. At any later peak, it was `live`.
    at_peak: ([u64; 2], u64),
}

/// The stacks, apart from the blocks.
#[derive(Debug)]
pub(super) struct Stacks {
    pub(super) all: Vec<Stack, System>,
    returns: Vec<usize, System>,
    /// How often the peak has risen.
    peak: u64,
}

impl Stacks {
    /// The innermost comes first.
    pub(super) fn returns(&self, stack: u32) -> &[usize] {
        let start = stack.checked_sub(1).map_or(0, |before| self.all[before as usize].end);
        &self.returns[start..self.all[stack as usize].end]
    }

    pub(super) fn at_peak(&self, stack: &Stack) -> [u64; 2] {
        if stack.at_peak.1 == self.peak { stack.at_peak.0 } else { stack.live }
    }

    pub(super) fn copy(&self) -> Option<Self> {
        Some(Self {
            all: copy(self.all.iter().copied())?,
            returns: copy(self.returns.iter().copied())?,
            ..*self
        })
    }
}

fn copy<T>(items: impl ExactSizeIterator<Item = T>) -> Option<Vec<T, System>> {
    let mut copy = Vec::new_in(System);
    copy.try_reserve_exact(items.len()).ok()?;
    copy.extend(items);
    Some(copy)
}

pub(super) struct BlockTable {
    blocks: HashTable<Block, System>,
    large: LargeBlocks,
    /// Each bit that any block's address has had. The lowest tells how they are aligned.
    address_bits: usize,
    pub(super) stacks: Stacks,
    stack_ids: HashTable<u32, System>,
    live_bytes: u64,
    peak_bytes: u64,
    /// How many allocations there was no room for.
    lost: u64,
    pub(super) clears: u64,
}

#[inline(always)]
pub(super) fn hash(address: usize) -> u64 {
    (address as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(32)
}

#[inline(always)]
fn counter(address: usize) -> &'static AtomicU16 {
    &FILTER[(hash(address) >> 16) as u16 as usize]
}

/// Whoever frees a block has heard of it from the thread that allocated it, and so sees its count.
#[inline(always)]
pub(super) fn may_have(address: usize) -> bool {
    IS_IN_USE.load(Relaxed) && counter(address).load(Relaxed) != 0
}

/// Only the holder of the lock writes.
#[inline]
fn count(address: usize, change: i16) {
    let count = counter(address).load(Relaxed);
    counter(address)
        .store(if count == u16::MAX { count } else { count.wrapping_add_signed(change) }, Relaxed);
}

pub(super) struct Lock(Option<SpinMutexGuard<'static, BlockTable>>);

impl Lock {
    /// `None` if this thread has it already, or if waiting might never end.
    #[inline]
    pub(super) fn take() -> Option<Self> {
        Self::take_unless(|| IS_FORKING.load(Relaxed) || is_stray_child())
    }

    /// It outwaits another `fork`, since its own child would otherwise inherit the lock.
    #[cfg(unix)]
    pub(super) fn take_for_fork() -> Option<Self> {
        Self::take_unless(is_stray_child)
    }

    #[inline]
    fn take_unless(may_never_end: fn() -> bool) -> Option<Self> {
        let mut lock = (!HAS_LOCK.replace(true)).then(|| Self(None))?;
        lock.0 = Some(TABLE.try_lock().or_else(|| Self::wait(may_never_end))?);
        Some(lock)
    }

    /// It ends by sleeping, so that a holder of lower priority gets to run.
    #[cold]
    fn wait(may_never_end: fn() -> bool) -> Option<SpinMutexGuard<'static, BlockTable>> {
        let mut tries = 0u64;
        loop {
            match tries {
                0..200 => std::hint::spin_loop(),
                _ if (tries > TRIES_BEFORE_GIVING_UP || HAS_GIVEN_UP.load(Relaxed)) && may_never_end() => {
                    HAS_GIVEN_UP.store(true, Relaxed);
                    return None;
                }
                _ => std::thread::sleep(Duration::from_micros(20)),
            }
            if let Some(guard) = (!TABLE.is_locked()).then(|| TABLE.try_lock()).flatten() {
                return Some(guard);
            }
            tries += 1;
        }
    }
}

fn is_stray_child() -> bool {
    HOME_PROCESS.load(Relaxed) != std::process::id()
}

impl Drop for Lock {
    #[inline]
    fn drop(&mut self) {
        self.0 = None;
        HAS_LOCK.set(false);
    }
}

#[inline]
pub(super) fn with<T>(work: impl FnOnce(&mut BlockTable) -> T) -> Option<T> {
    Lock::take()?.0.as_deref_mut().map(work)
}

/// How many blocks are live, and how often the table has been cleared. `None` if none was ever recorded.
pub(super) fn census() -> Option<(usize, u64)> {
    IS_IN_USE.load(Relaxed).then(|| with(|table| (table.blocks.len(), table.clears)))?
}

impl BlockTable {
    const fn new() -> Self {
        Self {
            blocks: HashTable::new_in(System),
            large: LargeBlocks::new(),
            address_bits: 0,
            stacks: Stacks { all: Vec::new_in(System), returns: Vec::new_in(System), peak: 0 },
            stack_ids: HashTable::new_in(System),
            live_bytes: 0,
            peak_bytes: 0,
            lost: 0,
            clears: 0,
        }
    }

    pub(super) fn clear(&mut self) {
        *self = Self { clears: self.clears + 1, ..Self::new() };
        HAS_GIVEN_UP.store(false, Relaxed);
        IS_IN_USE.store(false, Relaxed);
        FILTER.iter().for_each(|count| count.store(0, Relaxed));
    }

    pub(super) fn is_complete(&self) -> bool {
        self.lost == 0 && !HAS_GIVEN_UP.load(Relaxed)
    }

    /// The block that `address` lies in. Its cost does not depend on how many there are.
    pub(super) fn containing(&self, address: usize) -> Option<Block> {
        let at = |start: usize| self.blocks.find(hash(start), |block| block.address == start).copied();
        let alignment = 1 << (self.address_bits | LARGEST_SMALL).trailing_zeros();
        let nearest = address & !(alignment - 1);
        let starts = (0..LARGEST_SMALL / alignment).map(|back| nearest.wrapping_sub(back * alignment));
        // Blocks do not overlap, so only the nearest one before it can hold it.
        let near = starts.filter(|&start| may_have(start)).find_map(at);
        near.or_else(|| at(self.large.start_of(address)?)).filter(|block| block.contains(address))
    }

    pub(super) fn blocks(&self) -> impl Iterator<Item = &Block> {
        self.blocks.iter()
    }

    #[inline]
    pub(super) fn add(&mut self, block: Block, (returns, fingerprint): (&[usize], Fingerprint)) {
        let stacks = &self.stacks;
        let known = self
            .stack_ids
            .find(fingerprint.hash(), |&id| stacks.all[id as usize].fingerprint == fingerprint)
            .copied();
        let Some(stack) = known.or_else(|| self.add_stack(returns, fingerprint)) else {
            return self.lost += 1;
        };
        let allocated = &mut self.stacks.all[stack as usize].allocated;
        *allocated = [0, 1].map(|index| allocated[index].wrapping_add(block.amounts()[index]));
        self.insert(Block { stack, ..block });
    }

    #[cold]
    fn add_stack(&mut self, returns: &[usize], fingerprint: Fingerprint) -> Option<u32> {
        let Stacks { all, returns: all_returns, .. } = &mut self.stacks;
        let id = u32::try_from(all.len()).ok()?;
        all.try_reserve(1).and(all_returns.try_reserve(returns.len())).ok()?;
        self.stack_ids.try_reserve(1, |&id| all[id as usize].fingerprint.hash()).ok()?;
        all_returns.extend_from_slice(returns);
        all.push(Stack { fingerprint, end: all_returns.len(), ..Stack::default() });
        self.stack_ids.insert_unique(fingerprint.hash(), id, |&id| all[id as usize].fingerprint.hash());
        IS_IN_USE.store(true, Relaxed);
        Some(id)
    }

    /// Its stack may have been cleared since it was removed.
    #[inline]
    pub(super) fn insert(&mut self, block: Block) {
        if may_have(block.address) {
            self.remove(block.address);
        }
        let rehash = |block: &Block| hash(block.address);
        if block.stack as usize >= self.stacks.all.len()
            || self.blocks.try_reserve(1, rehash).is_err()
            || block.bytes > LARGEST_SMALL && !self.large.insert(&block)
        {
            return self.lost += 1;
        }
        self.blocks.insert_unique(hash(block.address), block, rehash);
        self.address_bits |= block.address;
        count(block.address, 1);
        self.change_live(block, u64::wrapping_add);
        if self.live_bytes > self.peak_bytes {
            (self.peak_bytes, self.stacks.peak) = (self.live_bytes, self.stacks.peak + 1);
        }
    }

    #[inline]
    pub(super) fn remove(&mut self, address: usize) -> Option<Block> {
        let (block, _) =
            self.blocks.find_entry(hash(address), |block| block.address == address).ok()?.remove();
        if block.bytes > LARGEST_SMALL {
            self.large.remove(&block);
        }
        count(address, -1);
        self.change_live(block, u64::wrapping_sub);
        Some(block)
    }

    #[inline(always)]
    fn change_live(&mut self, block: Block, change: fn(u64, u64) -> u64) {
        let (stack, amounts) = (&mut self.stacks.all[block.stack as usize], block.amounts());
        if stack.at_peak.1 != self.stacks.peak {
            stack.at_peak = (stack.live, self.stacks.peak);
        }
        stack.live = [0, 1].map(|index| change(stack.live[index], amounts[index]));
        self.live_bytes = change(self.live_bytes, amounts[0]);
    }
}
