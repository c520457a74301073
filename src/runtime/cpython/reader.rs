//! Reads the members of CPython's structs.

use super::layout::{LENGTH, Layout, TYPE};
use crate::memory::{Address, Memory};
use crate::model::Fault;

pub(super) type Result<T> = std::result::Result<T, Fault>;

/// A count of items. None is so large that a sum of a few products with sizes overflows.
#[inline(always)]
pub(super) fn length(word: u64) -> Result<u64> {
    if word >> 44 == 0 { Ok(word) } else { Err(Fault::bad_length(word)) }
}

/// A struct whose first six words have been read, which is all of most objects.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Object {
    pub(super) address: Address,
    head: [u64; 6],
    has_head: bool,
}

impl Object {
    #[inline(always)]
    pub(super) fn load(&mut self, memory: &Memory, address: Address) {
        self.address = address;
        // The next page may be unmapped, and a fault is slow.
        self.has_head = address.get() % 4096 <= 4096 - 48 && memory.first_words(address, &mut self.head);
    }

    #[inline(always)]
    pub(super) fn head(&self) -> Option<&[u64; 6]> {
        self.has_head.then_some(&self.head)
    }
}

#[derive(Clone, Copy)]
pub(super) struct Reader<'r> {
    pub(super) layout: &'r Layout,
    pub(super) memory: &'r Memory,
}

impl Reader<'_> {
    #[inline(always)]
    pub(super) fn object(self, address: Address) -> Object {
        let mut object = Object::default();
        object.load(self.memory, address);
        object
    }

    /// The word at `offset`. A narrower member is in its low bits.
    #[inline(always)]
    pub(super) fn member(self, object: &Object, offset: u64) -> Result<u64> {
        let word = match object.head.get((offset / 8) as usize) {
            Some(&word) if object.has_head => word,
            _ => self.word(object.address, offset & !7)?,
        };
        Ok(word >> (offset % 8 * 8))
    }

    #[inline(always)]
    pub(super) fn word(self, start: Address, offset: u64) -> Result<u64> {
        Ok(self.memory.word(start.plus(offset))?)
    }

    #[inline(always)]
    pub(super) fn pointer(self, start: Address, offset: u64) -> Result<Address> {
        self.word(start, offset).map(Address::new)
    }

    pub(super) fn optional(self, start: Address, offset: u64) -> Result<Option<Address>> {
        Ok(Some(self.pointer(start, offset)?).filter(|target| target.get() != 0))
    }

    pub(super) fn byte(self, start: Address, offset: u64) -> Result<u64> {
        let mut byte = [0];
        self.memory.read(start.plus(offset), &mut byte)?;
        Ok(byte[0].into())
    }

    /// A C `int`. One below 0 is taken as 0.
    pub(super) fn int(self, start: Address, offset: u64) -> Result<u64> {
        let mut bytes = [0; 4];
        self.memory.read(start.plus(offset), &mut bytes)?;
        Ok(i32::from_le_bytes(bytes).max(0) as u64)
    }

    pub(super) fn class_of(self, object: Address) -> Result<Address> {
        self.pointer(object, TYPE)
    }

    pub(super) fn length_of(self, object: Address) -> Result<u64> {
        length(self.word(object, LENGTH)?)
    }

    pub(super) fn item_of_tuple(self, tuple: Address, index: u64) -> Result<Option<Address>> {
        if index < self.length_of(tuple)? {
            self.optional(tuple, self.layout.tuple_items + 8 * index)
        } else {
            Ok(None)
        }
    }
}

/// Stops a walk along a linked list that has become a ring, in time that is linear in its length.
pub(super) struct RingCheck {
    remembered: Option<Address>,
    steps: u64,
}

impl RingCheck {
    pub(super) fn new() -> Self {
        Self { remembered: None, steps: 0 }
    }

    pub(super) fn step(&mut self, link: Address) -> Result<()> {
        if self.remembered == Some(link) {
            return Err(Fault::bad_length(self.steps));
        }
        self.steps += 1;
        if self.steps.is_power_of_two() {
            self.remembered = Some(link);
        }
        Ok(())
    }
}
