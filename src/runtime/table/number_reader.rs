//! Reads [`Number`]s. Those that lie close together come in one guarded call.

use std::ops::Range;

use super::Number;
use crate::memory::{Address, Memory};
use crate::model::Fault;

const SLOTS: usize = 16;
const NO_SLOT: u8 = u8::MAX;

/// The part of an object that is copied ahead. It never passes the object's
/// end, where a memory checker would object.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Window {
    start: i64,
    length: usize,
}

impl Window {
    pub(super) fn around<'n>(numbers: impl Iterator<Item = &'n Number>, certain: Range<i64>) -> Self {
        let inside = |read: &Range<i64>| certain.start <= read.start && read.end <= certain.end;
        let reads: Vec<_> = numbers
            .filter(|number| number.through.is_none())
            .filter_map(Number::extent)
            .filter(inside)
            .collect();
        let Some(first) = reads.iter().map(|read| read.start).min() else {
            // One byte shows whether the object is there at all.
            return Self { start: 0, length: certain.contains(&0).into() };
        };
        let start = (first & !7).max(certain.start);
        let length =
            reads.iter().map(|read| read.end - start).filter(|&length| length <= 8 * SLOTS as i64).max();
        let length = (length.unwrap_or(0) as usize).next_multiple_of(8).min((certain.end - start) as usize);
        Self { start, length }
    }
}

/// The object being decoded.
#[derive(Debug, Default)]
pub(super) struct View {
    pub(super) address: Address,
    slots: [[u8; 8]; SLOTS],
}

impl View {
    #[inline(always)]
    pub(super) fn fill(&mut self, window: Window, memory: &Memory) -> Result<(), Fault> {
        if window.length > 0 {
            memory.read(
                moved(self.address, window.start),
                &mut self.slots.as_flattened_mut()[..window.length],
            )?;
        }
        Ok(())
    }

    #[inline(always)]
    pub(super) fn word(&self, slot: u8) -> u64 {
        u64::from_ne_bytes(self.slots[usize::from(slot) % SLOTS])
    }
}

/// An address that wraps is as unreadable as any other.
#[inline(always)]
fn moved(address: Address, offset: i64) -> Address {
    Address::new(address.get().wrapping_add_signed(offset))
}

/// A [`Number`], and where in the window it lies.
#[derive(Clone, Copy, Debug)]
pub(super) struct NumberReader {
    slot: u8,
    shift: u8,
    is_just_bits: bool,
    mask: u64,
    number: Number,
}

impl NumberReader {
    pub(super) fn new(number: Number, window: Window) -> Self {
        let is_just_bits = (number.times, number.plus, number.equals) == (1, 0, None);
        let Some(width) = number.width else {
            return Self { slot: 0, shift: 0, is_just_bits, mask: 0, number };
        };
        let place = (number.offset.checked_sub(window.start).and_then(|place| usize::try_from(place).ok()))
            .filter(|&place| {
                number.through.is_none() && place + width <= window.length && place % 8 + width <= 8
            });
        let byte = place.map_or(0, |place| place % 8);
        let below = if cfg!(target_endian = "little") { byte } else { 8 - byte - width };
        Self {
            slot: place.map_or(NO_SLOT, |place| (place / 8) as u8),
            shift: (8 * below as u32 + number.shift) as u8,
            is_just_bits,
            mask: (u64::MAX >> (64 - 8 * width)) >> number.shift & number.mask,
            number,
        }
    }

    /// The slot and the mask, if it is 0 just when those bits of the window are.
    pub(super) fn as_flags(&self) -> Option<(u8, u64)> {
        (self.slot != NO_SLOT && self.is_just_bits).then_some((self.slot, self.mask << self.shift))
    }

    #[inline(always)]
    pub(super) fn read(&self, view: &View, memory: &Memory) -> Result<u64, Fault> {
        let word = if self.slot == NO_SLOT { self.load(view.address, memory)? } else { view.word(self.slot) };
        let bits = word >> self.shift & self.mask;
        if self.is_just_bits {
            return Ok(bits);
        }
        let Number { times, plus, equals, .. } = self.number;
        let value = bits.checked_mul(times).and_then(|product| product.checked_add_signed(plus));
        match (value, equals) {
            (_, Some(_)) => Ok((value == equals).into()),
            (Some(value), None) => Ok(value),
            (None, None) => Err(Fault::bad_length(bits)),
        }
    }

    #[inline(always)]
    fn load(&self, mut base: Address, memory: &Memory) -> Result<u64, Fault> {
        if let Some(offset) = self.number.through {
            base = Address::new(memory.word(moved(base, offset))?);
        }
        let mut bytes = [0; 8];
        memory.read(moved(base, self.number.offset), &mut bytes[..self.number.width.unwrap_or(0).min(8)])?;
        Ok(u64::from_ne_bytes(bytes))
    }
}

/// A `when` and an `unless`.
#[derive(Clone, Copy, Debug)]
pub(super) struct Condition {
    pub(super) when: Option<NumberReader>,
    pub(super) unless: Option<NumberReader>,
}

impl Condition {
    pub(super) fn new(when: Option<Number>, unless: Option<Number>, window: Window) -> Self {
        let reader = |number| NumberReader::new(number, window);
        Self { when: when.map(reader), unless: unless.map(reader) }
    }

    #[inline(always)]
    pub(super) fn holds(&self, view: &View, memory: &Memory) -> Result<bool, Fault> {
        let is_set = |reader: &Option<NumberReader>, default| {
            reader.as_ref().map_or(Ok(default), |reader| reader.read(view, memory).map(|value| value != 0))
        };
        Ok(is_set(&self.when, true)? && !is_set(&self.unless, false)?)
    }
}
