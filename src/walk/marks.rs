//! The visited set: a bit for each place where a closure can begin, kept in
//! chunks for the parts of the address space that the walk meets.

use std::ops::Range;

use hashbrown::HashMap;

use super::scratch::{Scratch, reserve};
use crate::memory::Address;
use crate::model::GapReason;

/// With 8-byte alignment a chunk is 1 KiB for 64 KiB of heap. Larger ones would
/// waste much on a small value that is scattered over a large heap.
const CHUNK_WORDS: usize = 128;
const CHUNK_BITS: u64 = CHUNK_WORDS as u64 * 64;

/// An address divided by the runtime's alignment.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Place(u64);

impl Place {
    /// `None` if `address` is misaligned.
    #[inline(always)]
    pub(crate) fn of(address: Address, alignment: u64) -> Option<Self> {
        let place = address.get() >> alignment.trailing_zeros();
        (place << alignment.trailing_zeros() == address.get()).then_some(Self(place))
    }

    /// The addresses that share this place's chunk.
    pub(crate) fn chunk_range(self, alignment: u64) -> Range<Address> {
        let start = Address::new((self.key() * CHUNK_BITS) << alignment.trailing_zeros());
        start..start.plus(CHUNK_BITS.saturating_mul(alignment))
    }

    #[inline(always)]
    fn key(self) -> u64 {
        self.0 / CHUNK_BITS
    }

    #[inline(always)]
    fn bit(self) -> u64 {
        1 << (self.0 % 64)
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Chunk {
    /// Added to the number of any word in the address space, gives its index in `bits`.
    bias: usize,
    /// Whether a pointer into it needs only to be marked and queued.
    pub(crate) is_plain: bool,
}

impl Chunk {
    #[inline(always)]
    fn word(self, place: Place) -> usize {
        self.bias.wrapping_add((place.0 / 64) as usize)
    }
}

#[derive(Debug, Default)]
pub(crate) struct Marks {
    bits: Vec<u64>,
    chunks: HashMap<u64, Chunk>,
    /// `chunks` again, indexed by the low bits of the key. Its length is a power
    /// of two above their number, so a contiguous heap has no collision in it.
    recent: Vec<(u64, Chunk)>,
    /// The addresses that have no bit, each with its number among them.
    misaligned: HashMap<Address, usize>,
}

impl Marks {
    /// The place's chunk, if that can be told at once.
    #[inline(always)]
    pub(crate) fn recent_chunk(&self, place: Place) -> Option<Chunk> {
        let &(key, chunk) = self.recent.get(self.recent_slot(place.key()))?;
        (key == place.key()).then_some(chunk)
    }

    #[inline]
    pub(crate) fn chunk(&mut self, place: Place) -> Option<Chunk> {
        self.recent_chunk(place).or_else(|| {
            let chunk = *self.chunks.get(&place.key())?;
            self.remember(place.key(), chunk);
            Some(chunk)
        })
    }

    pub(crate) fn add_chunk(
        &mut self,
        place: Place,
        is_plain: bool,
        scratch: &mut Scratch,
    ) -> Result<Chunk, GapReason> {
        let bias = self.bits.len().wrapping_sub((place.key() as usize).wrapping_mul(CHUNK_WORDS));
        let chunk = Chunk { bias, is_plain };
        if self.chunks.len() * 2 >= self.recent.len() {
            let more = self.recent.len().max(16);
            scratch.reserve(&mut self.recent, more)?;
            // Stale entries stay true, and no place has the key that fills the new ones.
            self.recent.resize(self.recent.len() + more, (u64::MAX, chunk));
        }
        if self.bits.len() == self.bits.capacity() {
            scratch.reserve(&mut self.bits, (self.chunks.len() / 4).max(2) * CHUNK_WORDS)?;
        }
        self.bits.resize(self.bits.len() + CHUNK_WORDS, 0);
        scratch.insert(&mut self.chunks, place.key(), chunk)?;
        self.remember(place.key(), chunk);
        Ok(chunk)
    }

    #[inline(always)]
    pub(crate) fn is_marked(&self, chunk: Chunk, place: Place) -> bool {
        self.bits[chunk.word(place)] & place.bit() != 0
    }

    #[inline(always)]
    pub(crate) fn flip(&mut self, chunk: Chunk, place: Place) {
        self.bits[chunk.word(place)] ^= place.bit();
    }

    /// Returns whether it was unmarked.
    #[inline]
    pub(crate) fn mark(&mut self, chunk: Chunk, place: Place) -> bool {
        let word = &mut self.bits[chunk.word(place)];
        std::mem::replace(word, *word | place.bit()) & place.bit() == 0
    }

    /// Returns whether it was unmarked.
    pub(crate) fn mark_misaligned(
        &mut self,
        address: Address,
        scratch: &mut Scratch,
    ) -> Result<bool, GapReason> {
        let number = self.misaligned.len();
        let is_new = !self.misaligned.contains_key(&address);
        if is_new {
            scratch.insert(&mut self.misaligned, address, number)?;
        }
        Ok(is_new)
    }

    /// For a marked address. Ranks are meaningless afterwards.
    pub(crate) fn unmark(&mut self, address: Address, alignment: u64) {
        match Place::of(address, alignment).and_then(|place| Some((self.chunk(place)?, place))) {
            Some((chunk, place)) => self.flip(chunk, place),
            None => _ = self.misaligned.remove(&address),
        }
    }

    #[inline(always)]
    fn recent_slot(&self, key: u64) -> usize {
        key as usize & self.recent.len().wrapping_sub(1)
    }

    fn remember(&mut self, key: u64, chunk: Chunk) {
        let slot = self.recent_slot(key);
        self.recent[slot] = (key, chunk);
    }

    /// Numbers the marked places, which maps addresses to nodes with no hash table.
    pub(crate) fn into_ranks(self) -> Result<Ranks, GapReason> {
        let mut before = Vec::new();
        reserve(&mut before, self.bits.len())?;
        let mut count = 0u32;
        for word in &self.bits {
            before.push(count);
            count = count.checked_add(word.count_ones()).ok_or(GapReason::OutOfMemory)?;
        }
        Ok(Ranks { count: count as usize + self.misaligned.len(), marks: self, before })
    }
}

#[derive(Debug)]
pub(crate) struct Ranks {
    marks: Marks,
    /// For each word of bits, how many are set in the words before it.
    before: Vec<u32>,
    pub(crate) count: usize,
}

impl Ranks {
    pub(crate) const BYTES_PER_CHUNK: usize = CHUNK_WORDS * size_of::<u32>();

    /// A number below `count` that is this address's own, if it is marked.
    #[inline]
    pub(crate) fn rank(&mut self, address: Address, alignment: u64) -> Option<usize> {
        let Some(place) = Place::of(address, alignment) else {
            return self.marks.misaligned.get(&address).map(|number| self.count - 1 - number);
        };
        let word = self.marks.chunk(place)?.word(place);
        let bits = self.marks.bits[word];
        (bits & place.bit() != 0)
            .then(|| (self.before[word] + (bits & (place.bit() - 1)).count_ones()) as usize)
    }
}
