//! Tells the heap from static data.
//!
//! The RTS reserves one range for its heap, but hides the bounds. Its public
//! `getNextMBlock` takes time in proportion to the heap, and reads a list that
//! other capabilities free meanwhile. So we use that a megablock begins with
//! descriptors that point at its blocks: all between two such megablocks is heap.

use std::ops::Range;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use super::layout::Blocks;
use crate::memory::{Address, Memory, RangeSet, loaded_images};

/// The part of the reservation that has been proved so far. It only grows.
#[derive(Debug)]
pub(super) struct HeapSpan {
    start: AtomicU64,
    end: AtomicU64,
    images: RangeSet,
}

/// One walk's copy of a [`HeapSpan`].
#[derive(Debug, Default)]
pub(super) struct KnownSpan {
    start: u64,
    length: u64,
    /// The last megablock that was disproved, which may have cost a fault.
    disproved: Option<u64>,
}

impl KnownSpan {
    #[inline(always)]
    pub(super) fn contains(&self, address: Address) -> bool {
        address.get().wrapping_sub(self.start) < self.length
    }
}

impl HeapSpan {
    pub(super) fn new() -> Self {
        Self { start: u64::MAX.into(), end: 0.into(), images: loaded_images() }
    }

    pub(super) fn contains(
        &self,
        address: Address,
        known: &mut KnownSpan,
        blocks: &Blocks,
        memory: &Memory,
    ) -> bool {
        if known.contains(address) {
            return true;
        }
        let span = self.refresh(known);
        let megablock = address.get() - address.get() % blocks.megablock;
        if known.contains(address) || self.images.contains(address) || known.disproved == Some(megablock) {
            return known.contains(address);
        }
        let megablock = Address::new(megablock)..Address::new(megablock).plus(blocks.megablock);
        if !has_descriptors(megablock.start, blocks, memory) {
            known.disproved = Some(megablock.start.get());
            return false;
        }
        // A compact region mapped from a file has descriptors too, but can lie anywhere.
        if !self.images.overlaps(&(span.start.min(megablock.start)..span.end.max(megablock.end))) {
            self.start.fetch_min(megablock.start.get(), Relaxed);
            self.end.fetch_max(megablock.end.get(), Relaxed);
            self.refresh(known);
        }
        true
    }

    fn refresh(&self, known: &mut KnownSpan) -> Range<Address> {
        let (start, end) = (self.start.load(Relaxed), self.end.load(Relaxed));
        (known.start, known.length) = (start, end.saturating_sub(start));
        Address::new(start)..Address::new(end)
    }
}

fn has_descriptors(megablock: Address, blocks: &Blocks, memory: &Memory) -> bool {
    let count = blocks.megablock / blocks.block;
    [count - 1, count / 2].into_iter().all(|index| {
        let start = blocks.descriptor_start.read(memory, megablock.plus(index * blocks.descriptor));
        start == Ok(megablock.plus(index * blocks.block).get())
    })
}
