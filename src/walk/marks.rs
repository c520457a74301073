//! The visited set: a bit for each place where an object can begin, kept in
//! chunks for the parts of the address space that the walk meets.
//!
//! Where pointers give types to their targets, a mark is a few bits wide and holds
//! the type, so that a second pointer that disagrees is noticed.

use std::ops::Range;

use hashbrown::HashMap;

use super::scratch::{Scratch, reserve};
use crate::memory::Address;
use crate::model::{GapReason, TypeHint};

/// With 8-byte alignment a chunk is 1 KiB for 64 KiB of heap. Larger ones would
/// waste much on a small value that is scattered over a large heap.
const CHUNK_WORDS: usize = 128;
const CHUNK_BITS: u64 = CHUNK_WORDS as u64 * 64;

/// How many bits a mark has: 1, 2, 4, 8 or 16.
#[derive(Clone, Copy, Debug)]
pub(super) struct Width {
    log2: u32,
    mask: u64,
}

impl Width {
    pub(super) const ONE_BIT: Self = Self { log2: 0, mask: 1 };

    pub(super) fn for_hints(count: u16) -> Self {
        let greatest_mark = u64::from(count.min(TypeHint::UNKNOWN.0 - 1)) + 1;
        let bits = (greatest_mark.ilog2() + 1).next_power_of_two();
        Self { log2: bits.ilog2(), mask: (1 << bits) - 1 }
    }

    pub(super) fn bits(self) -> usize {
        1 << self.log2
    }

    /// The mark that stands for `hint`, if it has one.
    #[inline(always)]
    pub(super) fn mark_for(self, hint: TypeHint) -> Option<u64> {
        Some(u64::from(hint.0) + 1).filter(|&mark| mark <= self.mask)
    }

    /// Leaves the lowest bit of each mark in `word` that is not 0.
    fn narrowed(self, word: u64) -> u64 {
        (0..self.log2).fold(word, |word, step| word | word >> (1 << step)) & (u64::MAX / self.mask)
    }
}

impl Default for Width {
    fn default() -> Self {
        Self::ONE_BIT
    }
}

/// Where the mark of an address lies.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Place {
    /// The address divided by the runtime's alignment.
    number: u64,
    width: Width,
}

impl Place {
    /// `None` if `address` is misaligned.
    #[inline(always)]
    pub(crate) fn of(address: Address, alignment: u64) -> Option<Self> {
        let place = address.get() >> alignment.trailing_zeros();
        (place << alignment.trailing_zeros() == address.get())
            .then_some(Self { number: place, width: Width::ONE_BIT })
    }

    /// For marks that were made with this width.
    #[inline(always)]
    pub(super) fn with_width(self, width: Width) -> Self {
        Self { width, ..self }
    }

    /// The addresses that share this place's chunk.
    pub(crate) fn chunk_range(self, alignment: u64) -> Range<Address> {
        let start = Address::new((self.key() * CHUNK_BITS) << alignment.trailing_zeros());
        start..start.plus(CHUNK_BITS.saturating_mul(alignment))
    }

    #[inline(always)]
    fn key(self) -> u64 {
        self.number / CHUNK_BITS
    }

    #[inline(always)]
    fn word(self) -> usize {
        ((self.number << self.width.log2) / 64) as usize
    }

    #[inline(always)]
    fn shift(self) -> u64 {
        (self.number << self.width.log2) % 64
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Chunk {
    /// Added to the number of any word in the address space, gives its index in `bits`.
    bias: usize,
    /// Whether a pointer into it needs only to be marked and queued.
    pub(crate) is_plain: bool,
    /// Whether some mark in it could not hold its hint.
    pub(super) has_rare_hint: bool,
}

impl Chunk {
    #[inline(always)]
    fn word(self, place: Place) -> usize {
        self.bias.wrapping_add(place.word())
    }
}

#[derive(Debug, Default)]
pub(crate) struct Marks {
    bits: Vec<u64>,
    chunks: HashMap<u64, Chunk>,
    /// `chunks` again, indexed by the low bits of the key. Its length is a power
    /// of two above their number, so a contiguous heap has no collision in it.
    recent: Vec<(u64, Chunk)>,
    /// The addresses that have no bit, each with its number among them and its hint.
    misaligned: HashMap<Address, (u32, TypeHint)>,
    /// The hints that no mark stands for. Their marks are those of no hint.
    rare_hints: HashMap<Address, TypeHint>,
    width: Width,
}

impl Marks {
    pub(super) fn new(width: Width) -> Self {
        Self { width, ..Self::default() }
    }

    #[inline(always)]
    pub(super) fn width(&self) -> Width {
        self.width
    }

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
        let (first, words) =
            (Place { number: place.key() * CHUNK_BITS, ..place }, CHUNK_WORDS << self.width.log2);
        let chunk =
            Chunk { bias: self.bits.len().wrapping_sub(first.word()), is_plain, has_rare_hint: false };
        if self.chunks.len() * 2 >= self.recent.len() {
            let more = self.recent.len().max(16);
            scratch.reserve(&mut self.recent, more)?;
            // Stale entries stay true, and no place has the key that fills the new ones.
            self.recent.resize(self.recent.len() + more, (u64::MAX, chunk));
        }
        if self.bits.len() + words > self.bits.capacity() {
            scratch.reserve(&mut self.bits, (self.chunks.len() / 4).max(2) * words)?;
        }
        self.bits.resize(self.bits.len() + words, 0);
        scratch.insert(&mut self.chunks, place.key(), chunk)?;
        self.remember(place.key(), chunk);
        Ok(chunk)
    }

    /// 0 if it is unmarked.
    #[inline(always)]
    pub(crate) fn get(&self, chunk: Chunk, place: Place) -> u64 {
        self.bits[chunk.word(place)] >> place.shift() & place.width.mask
    }

    /// For a place that is unmarked.
    #[inline(always)]
    pub(super) fn set(&mut self, chunk: Chunk, place: Place, mark: u64) {
        self.bits[chunk.word(place)] |= mark << place.shift();
    }

    /// Marks an address, unless it is marked. Then it gives the hint that it was marked with.
    #[inline]
    pub(super) fn mark(
        &mut self,
        address: Address,
        (chunk, place): (Chunk, Place),
        hint: TypeHint,
        scratch: &mut Scratch,
    ) -> Result<Option<TypeHint>, GapReason> {
        if let mark @ 1.. = self.get(chunk, place) {
            let rare = chunk.has_rare_hint.then(|| self.rare_hints.get(&address).copied()).flatten();
            return Ok(Some(rare.unwrap_or(TypeHint((mark - 1) as u16))));
        }
        let mark = place.width.mark_for(hint);
        if mark.is_none() {
            scratch.insert(&mut self.rare_hints, address, hint)?;
            let chunk = Chunk { has_rare_hint: true, ..chunk };
            self.chunks.get_mut(&place.key()).into_iter().for_each(|known| *known = chunk);
            self.remember(place.key(), chunk);
        }
        self.set(chunk, place, mark.unwrap_or(1));
        Ok(None)
    }

    /// As [`mark`](Self::mark).
    pub(super) fn mark_misaligned(
        &mut self,
        address: Address,
        hint: TypeHint,
        scratch: &mut Scratch,
    ) -> Result<Option<TypeHint>, GapReason> {
        if let Some(&(_, first)) = self.misaligned.get(&address) {
            return Ok(Some(first));
        }
        let number = self.misaligned.len().try_into().map_err(|_| GapReason::OutOfMemory)?;
        scratch.insert(&mut self.misaligned, address, (number, hint)).map(|()| None)
    }

    /// Marks an address that has no hint and is in no budget. Returns whether it was unmarked.
    #[inline]
    pub(crate) fn insert(&mut self, address: Address, alignment: u64) -> Result<bool, GapReason> {
        let scratch = &mut Scratch::new(None);
        let Some(place) = Place::of(address, alignment) else {
            return self.mark_misaligned(address, TypeHint::NONE, scratch).map(|first| first.is_none());
        };
        let chunk = match self.chunk(place) {
            Some(chunk) => chunk,
            None => self.add_chunk(place, true, scratch)?,
        };
        let (word, bit) = (&mut self.bits[chunk.word(place)], 1 << place.shift());
        Ok(std::mem::replace(word, *word | bit) & bit == 0)
    }

    #[inline]
    pub(crate) fn contains(&mut self, address: Address, alignment: u64) -> bool {
        match self.place(address, alignment) {
            Some(place) => self.chunk(place).is_some_and(|chunk| self.get(chunk, place) != 0),
            None => self.misaligned.contains_key(&address),
        }
    }

    /// Ranks are meaningless afterwards.
    pub(crate) fn remove(&mut self, address: Address, alignment: u64) {
        match self.place(address, alignment).and_then(|place| Some((self.chunk(place)?, place))) {
            Some((chunk, place)) => self.bits[chunk.word(place)] &= !(place.width.mask << place.shift()),
            None => _ = self.misaligned.remove(&address),
        }
        if !self.rare_hints.is_empty() {
            self.rare_hints.remove(&address);
        }
    }

    #[inline(always)]
    fn place(&self, address: Address, alignment: u64) -> Option<Place> {
        Some(Place::of(address, alignment)?.with_width(self.width))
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
    pub(crate) fn into_ranks(mut self) -> Result<Ranks, GapReason> {
        let mut before = Vec::new();
        reserve(&mut before, self.bits.len())?;
        let mut count = 0u32;
        for word in &mut self.bits {
            *word = self.width.narrowed(*word);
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
    /// With marks of one bit.
    pub(crate) const BYTES_PER_CHUNK: usize = CHUNK_WORDS * size_of::<u32>();

    /// A number below `count` that is this address's own, if it is marked.
    #[inline]
    pub(crate) fn rank(&mut self, address: Address, alignment: u64) -> Option<usize> {
        let Some(place) = self.marks.place(address, alignment) else {
            return self.marks.misaligned.get(&address).map(|&(number, _)| self.count - 1 - number as usize);
        };
        let word = self.marks.chunk(place)?.word(place);
        let (bits, bit) = (self.marks.bits[word], 1 << place.shift());
        (bits & bit != 0).then(|| (self.before[word] + (bits & (bit - 1)).count_ones()) as usize)
    }
}
