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

/// Which addresses have marks, and where those lie in one endless row of bits.
#[derive(Clone, Copy, Debug)]
pub(super) struct Grid {
    /// An address with any of these bits has no mark.
    off_grid: u64,
    /// Turning an address right by so much gives the number of its mark's first bit.
    rotation: u32,
    /// A mark has 1, 2, 4, 8 or 16 bits.
    greatest_mark: u64,
}

impl Grid {
    /// For pointers of Rust.
    const WORDS: Self = Self::new(align_of::<usize>() as u64, 0);

    /// Its marks have room for so many hints.
    #[inline(always)]
    pub(super) const fn new(alignment: u64, hint_count: u16) -> Self {
        let hints = if hint_count == u16::MAX { hint_count - 1 } else { hint_count };
        let bits = ((hints as u32 + 1).ilog2() + 1).next_power_of_two();
        let (alignment_log2, bits_log2) = ((alignment | 1 << 63).trailing_zeros(), bits.ilog2());
        let turned_out = !(u64::MAX >> bits_log2.saturating_sub(alignment_log2));
        Self {
            off_grid: ((1 << alignment_log2) - 1) | turned_out,
            rotation: alignment_log2.wrapping_sub(bits_log2) % 64,
            greatest_mark: (1 << bits) - 1,
        }
    }

    /// `None` if `address` is misaligned.
    #[inline(always)]
    pub(super) fn place(self, address: Address) -> Option<Place> {
        let place =
            Place { bit: address.get().rotate_right(self.rotation), greatest_mark: self.greatest_mark };
        (address.get() & self.off_grid == 0).then_some(place)
    }

    /// The addresses that share a place's chunk.
    pub(super) fn chunk_range(self, place: Place) -> Range<Address> {
        let start = Address::new((place.key() * CHUNK_BITS).rotate_left(self.rotation));
        start..start.plus(CHUNK_BITS.rotate_left(self.rotation))
    }

    /// Leaves the lowest bit of each mark that is not 0.
    fn narrow(self, words: &mut [u64]) {
        for distance in (0..self.greatest_mark.count_ones().ilog2()).map(|step| 1 << step) {
            let lowest_bits = u64::MAX / ((1 << (2 * distance)) - 1);
            words.iter_mut().for_each(|word| *word = (*word | *word >> distance) & lowest_bits);
        }
    }
}

impl Default for Grid {
    fn default() -> Self {
        Self::WORDS
    }
}

/// Where the mark of an address lies.
#[derive(Clone, Copy, Debug)]
pub(super) struct Place {
    bit: u64,
    greatest_mark: u64,
}

impl Place {
    /// As [`Grid::place`] where there are no hints. A plain shift costs less than a rotation.
    #[inline(always)]
    pub(super) fn without_hints(address: Address, alignment: u64) -> Option<Self> {
        let grid = Grid::new(alignment, 0);
        grid.place(address).map(|place| Self { bit: address.get() >> grid.rotation, ..place })
    }

    /// The mark that stands for `hint`, if there is room for it.
    #[inline(always)]
    pub(super) fn mark_for(self, hint: TypeHint) -> Option<u64> {
        (u64::from(hint.0) < self.greatest_mark).then_some(u64::from(hint.0) + 1)
    }

    #[inline(always)]
    fn key(self) -> u64 {
        self.bit / CHUNK_BITS
    }

    #[inline(always)]
    fn word(self) -> usize {
        (self.bit / 64) as usize
    }

    #[inline(always)]
    fn shift(self) -> u64 {
        self.bit % 64
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Chunk {
    /// Added to the number of any word in the address space, gives its index in `bits`.
    bias: usize,
    /// A pointer into it with a hint below this needs only to be marked and queued.
    plain_hints: u32,
    /// How many of its marks could not hold their hints.
    rare_hints: u32,
}

impl Chunk {
    /// The mark for a pointer with this hint, if it needs only to be marked and queued.
    #[inline(always)]
    pub(super) fn plain_mark_for(self, hint: TypeHint) -> Option<u64> {
        (u32::from(hint.0) < self.plain_hints).then_some(u64::from(hint.0) + 1)
    }

    #[inline(always)]
    pub(super) fn has_rare_hint(self) -> bool {
        self.rare_hints != 0
    }

    #[inline(always)]
    fn word(self, place: Place) -> usize {
        self.bias.wrapping_add(place.word())
    }
}

/// Made at its first use, since seeding a hash table is much of the cost of a short walk.
#[derive(Debug, Default)]
struct RareMap<V>(Option<HashMap<Address, V>>);

impl<V> RareMap<V> {
    fn get(&self, address: &Address) -> Option<&V> {
        self.0.as_ref()?.get(address)
    }

    fn remove(&mut self, address: &Address) {
        self.0.iter_mut().for_each(|map| _ = map.remove(address));
    }

    fn len(&self) -> usize {
        self.0.as_ref().map_or(0, HashMap::len)
    }

    fn made(&mut self) -> &mut HashMap<Address, V> {
        self.0.get_or_insert_default()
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
    misaligned: RareMap<(u32, TypeHint)>,
    /// The hints that no mark stands for. Their marks are those of no hint.
    rare_hints: RareMap<TypeHint>,
    grid: Grid,
}

impl Marks {
    pub(super) fn new(grid: Grid) -> Self {
        Self { grid, ..Self::default() }
    }

    #[inline(always)]
    pub(super) fn grid(&self) -> Grid {
        self.grid
    }

    /// The place's chunk, if that can be told at once.
    #[inline(always)]
    pub(super) fn recent_chunk(&self, place: Place) -> Option<Chunk> {
        let &(key, chunk) = self.recent.get(self.recent_slot(place.key()))?;
        (key == place.key()).then_some(chunk)
    }

    #[inline(always)]
    pub(super) fn chunk(&mut self, place: Place) -> Option<Chunk> {
        match self.recent_chunk(place) {
            None => self.recall(place.key()),
            recent => recent,
        }
    }

    #[inline(never)]
    fn recall(&mut self, key: u64) -> Option<Chunk> {
        let chunk = *self.chunks.get(&key)?;
        self.remember(key, chunk);
        Some(chunk)
    }

    pub(super) fn add_chunk(
        &mut self,
        place: Place,
        is_plain: bool,
        scratch: &mut Scratch,
    ) -> Result<Chunk, GapReason> {
        let bias = self.bits.len().wrapping_sub((place.key() as usize).wrapping_mul(CHUNK_WORDS));
        let plain_hints = if is_plain { place.greatest_mark as u32 } else { 0 };
        let chunk = Chunk { bias, plain_hints, rare_hints: 0 };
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

    /// 0 if it is unmarked.
    #[inline(always)]
    pub(super) fn get(&self, chunk: Chunk, place: Place) -> u64 {
        self.bits[chunk.word(place)] >> place.shift() & place.greatest_mark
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
            let rare = chunk.has_rare_hint().then(|| self.rare_hints.get(&address).copied()).flatten();
            return Ok(Some(rare.unwrap_or(TypeHint((mark - 1) as u16))));
        }
        let mark = place.mark_for(hint);
        if mark.is_none() {
            scratch.insert(self.rare_hints.made(), address, hint)?;
            let chunk = Chunk { rare_hints: chunk.rare_hints.saturating_add(1), ..chunk };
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
        scratch.insert(self.misaligned.made(), address, (number, hint)).map(|()| None)
    }

    /// For the default grid, and no budget. Returns whether it was unmarked.
    #[inline(always)]
    pub(crate) fn insert(&mut self, address: Address) -> Result<bool, GapReason> {
        match Grid::WORDS.place(address).and_then(|place| Some((self.recent_chunk(place)?, place))) {
            Some((chunk, place)) => {
                let (word, bit) = (&mut self.bits[chunk.word(place)], 1 << place.shift());
                Ok(std::mem::replace(word, *word | bit) & bit == 0)
            }
            None => self.insert_slowly(address),
        }
    }

    #[cold]
    fn insert_slowly(&mut self, address: Address) -> Result<bool, GapReason> {
        let scratch = &mut Scratch::new(None);
        let first_hint = match Grid::WORDS.place(address) {
            None => self.mark_misaligned(address, TypeHint::NONE, scratch)?,
            Some(place) => {
                let chunk = self.chunk(place).map_or_else(|| self.add_chunk(place, true, scratch), Ok)?;
                self.mark(address, (chunk, place), TypeHint::NONE, scratch)?
            }
        };
        Ok(first_hint.is_none())
    }

    /// True only if it is marked, and for the default grid. It looks no further than the recent chunks.
    #[inline(always)]
    pub(crate) fn surely_contains(&self, address: Address) -> bool {
        let place = Grid::WORDS.place(address);
        place.is_some_and(|place| self.recent_chunk(place).is_some_and(|chunk| self.get(chunk, place) != 0))
    }

    #[inline]
    pub(crate) fn is_unused(&self) -> bool {
        self.bits.is_empty() && self.misaligned.0.is_none()
    }

    /// The memory that it has allocated.
    pub(crate) fn bytes(&self) -> usize {
        let misaligned = self.misaligned.0.as_ref().map_or(0, HashMap::allocation_size);
        let recent = self.recent.capacity() * size_of::<(u64, Chunk)>();
        self.bits.capacity() * size_of::<u64>() + self.chunks.allocation_size() + recent + misaligned
    }

    #[inline]
    pub(crate) fn contains(&mut self, address: Address) -> bool {
        match self.grid.place(address) {
            Some(place) => self.chunk(place).is_some_and(|chunk| self.get(chunk, place) != 0),
            None => self.misaligned.get(&address).is_some(),
        }
    }

    /// Ranks are meaningless afterwards.
    #[inline]
    pub(crate) fn remove(&mut self, address: Address) {
        match self.grid.place(address).and_then(|place| Some((self.chunk(place)?, place))) {
            Some((chunk, place)) => self.bits[chunk.word(place)] &= !(place.greatest_mark << place.shift()),
            None => self.misaligned.remove(&address),
        }
        if self.rare_hints.len() > 0 {
            self.rare_hints.remove(&address);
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
    pub(crate) fn into_ranks(mut self) -> Result<Ranks, GapReason> {
        let mut before = Vec::new();
        reserve(&mut before, self.bits.len())?;
        self.grid.narrow(&mut self.bits);
        // In a pass of its own, the compiler counts several words at a time.
        before.extend(self.bits.iter().map(|word| word.count_ones()));
        let mut count = 0u64;
        before.iter_mut().for_each(|own| count += u64::from(std::mem::replace(own, count as u32)));
        let count = u32::try_from(count).map_err(|_| GapReason::OutOfMemory)?;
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
    #[inline(always)]
    pub(crate) fn rank(&mut self, address: Address) -> Option<usize> {
        let Some(place) = self.marks.grid.place(address) else { return self.rank_of_misaligned(address) };
        let word = self.marks.chunk(place)?.word(place);
        let (bits, bit) = (self.marks.bits[word], 1 << place.shift());
        (bits & bit != 0).then(|| (self.before[word] + (bits & (bit - 1)).count_ones()) as usize)
    }

    #[inline(never)]
    fn rank_of_misaligned(&self, address: Address) -> Option<usize> {
        self.marks.misaligned.get(&address).map(|&(number, _)| self.count - 1 - number as usize)
    }
}
