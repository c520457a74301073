//! Reads the registry of blocks. `cbits/registry.h` describes it.

use std::ops::Range;

use super::Memory;

const VERSION: u64 = 1;
const ADDRESS_BITS: u32 = 47;
pub(super) const LEAF_BITS: u32 = 26;
const SPAN_BITS: u32 = 16;
const GRANULES: u64 = 1 << (LEAF_BITS - 4);
const IS_START: u8 = 0x80;
const HAS_STACK: u8 = 0x40;
const MEDIUM: u8 = 32;
const LARGE: u8 = 63;
const SMALLEST_LARGE: u64 = 3968;

// Offsets in a leaf.
const BASE: u64 = 8;
const HAS_ODD_STARTS: u64 = 16;
const COVERS: u64 = 64;
const PLANES: u64 = COVERS + (8 << (LEAF_BITS - SPAN_BITS));
const PLANE_BYTES: u64 = GRANULES + 64;

const DEEPEST_STACK: u64 = 256;
const STACK_TABLE_BYTES: u64 = 32 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Registered {
    pub(super) start: u64,
    pub(super) bytes: u64,
    pub(super) has_stack: bool,
}

#[derive(Clone, Copy, Debug)]
pub(in crate::native) struct Registry {
    leaves: u64,
    newest: u64,
    /// How many blocks it does not know.
    pub(in crate::native) missed: u64,
    stacks: u64,
}

/// `shadow` begins with the block's own byte.
fn decode(start: u64, shadow: &[u8]) -> Option<Registered> {
    let digits = shadow.get(1..8)?;
    let bytes = match shadow[0] & LARGE {
        small @ ..MEDIUM => u64::from(small),
        LARGE => digits.iter().rev().fold(0, |bytes, &digit| bytes << 7 | u64::from(digit & 0x7f)),
        medium => u64::from(medium - MEDIUM) << 7 | u64::from(digits[0] & 0x7f),
    };
    (shadow[0] & IS_START != 0).then_some(Registered { start, bytes, has_stack: shadow[0] & HAS_STACK != 0 })
}

impl Registered {
    pub(super) fn contains(&self, address: u64) -> bool {
        address.wrapping_sub(self.start) < self.bytes.max(1)
    }
}

impl Registry {
    /// `None` if none has been opened there.
    pub(in crate::native) fn at(address: u64, memory: &mut Memory) -> Option<Self> {
        let [version, leaves, newest, missed, stacks] =
            [0, 8, 16, 24, 32].map(|offset| memory.word(address + offset));
        (version? == VERSION && leaves? != 0).then_some(Self {
            leaves: leaves?,
            newest: newest?,
            missed: missed?,
            stacks: stacks?,
        })
    }

    /// Each leaf with the first address that it covers, in the order of those.
    pub(super) fn leaves(&self, memory: &mut Memory) -> Vec<(u64, u64)> {
        let (mut leaves, mut leaf) = (Vec::new(), self.newest);
        while leaf != 0 && leaves.len() < 1 << (ADDRESS_BITS - LEAF_BITS) {
            leaves.extend(memory.word(leaf + BASE).map(|base| (base, leaf)));
            leaf = memory.word(leaf).unwrap_or(0);
        }
        leaves.sort_unstable();
        leaves
    }

    /// Its own memory, which is full of addresses that keep nothing alive.
    pub(in crate::native) fn own_ranges(&self, memory: &mut Memory) -> Vec<Range<u64>> {
        let leaves = self.leaves(memory).into_iter().map(|(_, leaf)| (leaf, PLANES + 2 * PLANE_BYTES));
        let tables = [(self.leaves, 8 << (ADDRESS_BITS - LEAF_BITS)), (self.stacks, STACK_TABLE_BYTES)];
        leaves
            .chain(tables)
            .filter(|&(start, _)| start != 0)
            .map(|(start, bytes)| start..start + bytes)
            .collect()
    }

    fn planes(leaf: u64, memory: &mut Memory) -> Range<u64> {
        0..1 + u64::from(memory.word(leaf + HAS_ODD_STARTS).is_some_and(|flag| flag != 0))
    }

    /// Those that begin in one leaf, in the order of their addresses within each plane. `None` if it cannot be read.
    pub(super) fn blocks_in(
        (base, leaf): (u64, u64),
        memory: &mut Memory,
        mut found: impl FnMut(Registered),
    ) -> Option<()> {
        const STEP: usize = 4096;
        let mut shadow = [0; STEP + 8];
        for plane in Self::planes(leaf, memory) {
            let first = leaf + PLANES + plane * PLANE_BYTES;
            for part in memory.used_parts(first..first + GRANULES) {
                for from in part.clone().step_by(STEP) {
                    memory.read(from, &mut shadow).then_some(())?;
                    let start = base + (from - first) * 16 + plane * 8;
                    let starts = (0..STEP.min((part.end - from) as usize))
                        .filter(|&index| shadow[index] & IS_START != 0);
                    starts
                        .filter_map(|index| decode(start + index as u64 * 16, &shadow[index..]))
                        .for_each(&mut found);
                }
            }
        }
        Some(())
    }

    fn leaf_of(&self, address: u64, memory: &mut Memory) -> Option<u64> {
        memory
            .word(self.leaves + 8 * (address >> LEAF_BITS))
            .filter(|&leaf| leaf != 0 && address >> ADDRESS_BITS == 0)
    }

    fn starting_at(&self, start: u64, memory: &mut Memory) -> Option<Registered> {
        let (leaf, mut shadow) = (self.leaf_of(start, memory).filter(|_| start % 8 == 0)?, [0; 8]);
        memory
            .read(leaf + PLANES + (start >> 3 & 1) * PLANE_BYTES + (start >> 4) % GRANULES, &mut shadow)
            .then_some(())?;
        decode(start, &shadow)
    }

    /// The block around an address, without a look at any other.
    pub(super) fn around(&self, address: u64, memory: &mut Memory) -> Option<Registered> {
        if let Some(found) = self.starting_at(address, memory) {
            return Some(found);
        }
        // A large block that began before this span has left its address there. A smaller one is near.
        let span = address >> SPAN_BITS << SPAN_BITS;
        let cover = self
            .leaf_of(address, memory)
            .and_then(|leaf| memory.word(leaf + COVERS + 8 * ((span % (1 << LEAF_BITS)) >> SPAN_BITS)));
        let covering = cover.and_then(|start| self.starting_at(start, memory));
        let near = [span..address, span.saturating_sub(SMALLEST_LARGE)..span.saturating_sub(1)];
        let mut candidates =
            covering.into_iter().chain(near.into_iter().filter_map(|range| self.last_start(range, memory)));
        candidates.find(|found| found.contains(address))
    }

    /// The last block that begins from `range.start` up to and at `range.end`, which lie in one leaf.
    fn last_start(&self, range: Range<u64>, memory: &mut Memory) -> Option<Registered> {
        let leaf = self.leaf_of(range.start, memory)?;
        let mut shadow = [0; 1 << (SPAN_BITS - 4)];
        let starts = Self::planes(leaf, memory).filter_map(|plane| {
            let (first, last) = (range.start >> 4, range.end.checked_sub(plane * 8)? >> 4);
            let shadow = shadow.get_mut(..(last + 1).checked_sub(first)? as usize)?;
            memory.read(leaf + PLANES + plane * PLANE_BYTES + first % GRANULES, shadow).then_some(())?;
            Some((first + shadow.iter().rposition(|byte| byte & IS_START != 0)? as u64) * 16 + plane * 8)
        });
        let start = starts.max()?;
        self.starting_at(start, memory)
    }

    /// The return addresses of the stack with this number, the innermost first.
    pub(in crate::native) fn stack(&self, id: u64, memory: &mut Memory) -> Vec<u64> {
        let start = self.stacks + 8 * id;
        let depth =
            memory.number(start + 4, 4).filter(|&depth| depth <= DEEPEST_STACK && 8 * id < STACK_TABLE_BYTES);
        (1..=depth.unwrap_or(0)).filter_map(|frame| memory.word(start + 8 * frame)).collect()
    }
}
