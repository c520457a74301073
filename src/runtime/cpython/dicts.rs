//! Dicts, and the arrays of values that instances have in place of one.

use super::names::Owner;
use super::pointers::Pointers;
use super::reader::{Object, Reader, Result, length};
use crate::memory::Address;
use crate::model::{Elements, Fault, Field, Visitor};

/// A dict's table. In each entry the value follows the key.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Keys {
    pub(super) first_key: Address,
    pub(super) count: u64,
    pub(super) stride: u64,
    /// The entries that are taken, and those that still can be.
    room: u64,
    pub(super) bytes: u64,
    /// Then they are a class's, or those of all empty dicts.
    is_shared: bool,
}

impl Keys {
    pub(super) fn key(&self, reader: Reader<'_>, index: u64) -> Result<Option<Address>> {
        if index < self.count { reader.optional(self.first_key, index * self.stride) } else { Ok(None) }
    }

    pub(super) fn value(&self, reader: Reader<'_>, index: u64) -> Result<Option<Address>> {
        reader.optional(self.first_key, index * self.stride + 8)
    }
}

/// Values that lie apart from their keys, which are their class's.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Values {
    pub(super) start: Address,
    pub(super) count: u64,
    pub(super) bytes: u64,
    /// Whether they lie within their instance.
    is_inline: bool,
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Dict {
    pub(super) keys: Keys,
    values: Option<Values>,
}

impl Dict {
    #[inline(always)]
    pub(super) fn bytes(&self) -> u64 {
        let of_keys = if self.keys.is_shared { 0 } else { self.keys.bytes };
        of_keys + self.values.filter(|values| !values.is_inline).map_or(0, |values| values.bytes)
    }
}

impl Reader<'_> {
    #[inline(always)]
    pub(super) fn keys(self, address: Address) -> Result<Keys> {
        let (layout, keys) = (self.layout, &self.object(address));
        let (slots, index_bytes, stride) = if layout.minor == 10 {
            let slots = length(self.member(keys, layout.keys_size)?)?;
            (slots, slots << [0xff, 0xffff, 0xffff_ffff].iter().filter(|&&most| slots > most).count(), 24)
        } else {
            let power = |offset| length(1 << (self.member(keys, offset)? & 63));
            // Strings know their hashes, so a table with no other keys stores none.
            let stride = if self.member(keys, layout.keys_kind)? as u8 == 0 { 24 } else { 16 };
            (power(layout.keys_size)?, power(layout.keys_index_bytes)?, stride)
        };
        let (entries, count) = (layout.keys_indices + index_bytes, self.member(keys, layout.keys_count)?);
        let most = 2 * slots / 3;
        if count > most {
            return Err(Fault::bad_length(count));
        }
        Ok(Keys {
            first_key: address.plus(entries + stride - 16),
            count,
            stride,
            room: count.saturating_add(self.member(keys, layout.keys_usable)?).min(most),
            bytes: entries + most * stride,
            is_shared: self.member(keys, 0)? != 1,
        })
    }

    #[inline(always)]
    pub(super) fn values(self, address: Address, keys: &Keys) -> Result<Values> {
        let layout = self.layout;
        let (room, other_bytes, is_inline) = match layout.minor {
            10 => (keys.room, 0, false),
            // Only the bytes before them, one for each value and two more, say how many they were made for.
            11 | 12 => {
                let before = self.byte(address.minus(1), 0)?;
                (keys.room.max(before.saturating_sub(9)), before, false)
            }
            _ => {
                let header = self.word(address, 0)?.to_le_bytes();
                let byte = |offset: u64| u64::from(header[offset as usize % 8]);
                let room = byte(layout.values_room);
                (room, layout.values_start + room.next_multiple_of(8), byte(layout.values_are_inline) != 0)
            }
        };
        let start = address.plus(layout.values_start);
        Ok(Values { start, count: keys.count.min(room), bytes: 8 * room + other_bytes, is_inline })
    }

    #[inline(always)]
    pub(super) fn dict(self, dict: &Object) -> Result<Dict> {
        let keys = self.keys(Address::new(self.member(dict, self.layout.dict_keys)?))?;
        let values = match self.member(dict, self.layout.dict_values)? {
            0 => None,
            values => Some(self.values(Address::new(values), &keys)?),
        };
        Ok(Dict { keys, values })
    }
}

impl<V: Visitor> Pointers<'_, V> {
    /// With an `owner`, the keys are the names of its variables.
    #[inline(always)]
    pub(super) fn of_dict(&mut self, dict: &Dict, owner: Option<Owner>) -> Result<()> {
        let Dict { keys, values } = *dict;
        if self.visitor.takes_names() || self.stops_at_statics {
            return self.of_dict_by_name(dict, owner);
        }
        let column = |start| Elements::new(start, keys.count).with_stride(keys.stride);
        match values {
            None if keys.stride == 16 => self.visitor.array(keys.first_key, 2 * keys.count),
            None => {
                self.visitor.elements(column(keys.first_key));
                self.visitor.elements(column(keys.first_key.plus(8)));
            }
            Some(values) => {
                self.visitor.array(values.start, values.count);
                if !keys.is_shared {
                    self.visitor.elements(column(keys.first_key));
                }
            }
        }
        Ok(())
    }

    #[inline(never)]
    fn of_dict_by_name(&mut self, &Dict { keys, values }: &Dict, owner: Option<Owner>) -> Result<()> {
        let reader = self.reader;
        for index in 0..keys.count {
            if index % 64 == 63 && self.visitor.has_enough() {
                break;
            }
            let Some(key) = keys.key(reader, index)? else { continue };
            let value = match values {
                None => keys.value(reader, index)?,
                Some(values) if index < values.count => reader.optional(values.start, 8 * index)?,
                Some(_) => None,
            };
            if let Some(value) = value {
                self.tell(Field::element(index), value, || Some(reader.name_of_key(key, owner.is_some())));
            }
            if !keys.is_shared {
                self.tell(Field::element(index), key, || Some(reader.memory.text("[key]")));
            }
        }
        Ok(())
    }
}
