//! How many bytes an object has, with the blocks that only it points at, as they were asked of the allocator.

use super::class::{Attributes, Class, Shape};
use super::dicts::{Dict, Values};
use super::known::Storage;
use super::layout::{LENGTH, STR_STATE};
use super::reader::{Object, Reader, Result, length};
use crate::memory::Address;

/// In the two words before the collector's header.
const MANAGED_DICT: u64 = 24;
const MANAGED_VALUES_IN_3_11: u64 = 32;

/// What was read for an object's size, and is needed again for its pointers.
#[derive(Debug, Default)]
pub(super) struct Contents {
    /// Valid for that shape only.
    pub(super) dict: Dict,
    /// Valid for a class that has layers.
    pub(super) attribute_dict: Option<Address>,
    pub(super) attribute_values: Option<Values>,
}

/// The characters of a string.
pub(super) struct Characters {
    pub(super) start: Address,
    pub(super) count: u64,
    pub(super) width: u64,
}

impl Reader<'_> {
    /// The bytes from the object's address on, and those in other blocks.
    #[inline(always)]
    pub(super) fn bytes(self, class: &Class, object: &Object, contents: &mut Contents) -> Result<(u64, u64)> {
        let (layout, basic) = (self.layout, class.basic_bytes);
        let count = |offset| length(self.member(object, offset)?);
        let with_items = |count: u64| match class.has_spare_item {
            true => (basic + (count + 1) * class.item_bytes).next_multiple_of(8),
            false => basic + count * class.item_bytes,
        };
        let (own, apart) = match class.shape {
            Shape::Str => self.bytes_of_str(class, object)?,
            Shape::Int => match self.digit_count(self.member(object, LENGTH)?)? {
                0 | 1 if layout.minor > 10 && !class.has_spare_item => (layout.int_bytes, 0),
                digits => (with_items(digits.max(1)), 0),
            },
            Shape::Tuple => (with_items(count(LENGTH)?.max(class.fewest_items)), 0),
            // While a list is sorted, its room is -1 and its items are elsewhere.
            Shape::List => {
                (basic, 8 * length((self.member(object, layout.list_room)? as i64).max(0) as u64)?)
            }
            Shape::Dict => {
                contents.dict = self.dict(object)?;
                (basic, contents.dict.bytes())
            }
            Shape::ByteArray => (basic, count(layout.bytearray_room)?),
            Shape::Set
                if self.member(object, layout.set_table)?
                    == object.address.plus(layout.set_small_table).get() =>
            {
                (basic, 0)
            }
            Shape::Set => (basic, 16 * (count(layout.set_mask)? + 1)),
            Shape::Class if !self.is_on_heap(object.address)? => (layout.static_class_bytes, 0),
            Shape::Class => {
                let keys = self
                    .optional(object.address, layout.class_keys)?
                    .map(|keys| self.keys(keys))
                    .transpose()?;
                (with_items(count(LENGTH)?), keys.map_or(0, |keys| keys.bytes))
            }
            Shape::Frame | Shape::Generator if layout.minor > 10 => {
                (basic + 8 * self.slot_count(self.code_of(class.shape, object.address)?)?, 0)
            }
            _ if class.item_bytes == 0 => (basic, 0),
            _ => (with_items(count(LENGTH)?), 0),
        };
        if class.has_layers {
            self.with_layers(class, object, (own, apart), contents)
        } else {
            Ok((own, apart))
        }
    }

    pub(super) fn is_on_heap(self, class: Address) -> Result<bool> {
        Ok(self.word(class, self.layout.tp_flags)? & self.layout.is_heap_class != 0)
    }

    #[inline(always)]
    pub(super) fn digit_count(self, word: u64) -> Result<u64> {
        length(if self.layout.minor >= 12 {
            word >> (self.layout.int_tag_bits % 64)
        } else {
            (word as i64).unsigned_abs()
        })
    }

    #[inline(always)]
    fn bytes_of_str(self, class: &Class, text: &Object) -> Result<(u64, u64)> {
        let (layout, state) = (self.layout, self.member(text, STR_STATE)?);
        let characters = self.characters(text)?;
        let data_bytes = (characters.count + 1) * characters.width;
        // C code that has asked for UTF-8 leaves a copy behind.
        let short_form = layout.str_is_compact | layout.str_is_ascii;
        let copy = if state & short_form == short_form {
            None
        } else {
            self.optional(text.address, layout.str_utf8)?
        };
        let copy = match copy {
            Some(copy) if copy != characters.start => length(self.member(text, layout.str_utf8_length)?)? + 1,
            _ => 0,
        };
        Ok(match state & layout.str_is_compact {
            0 => (class.basic_bytes, data_bytes + copy),
            _ => (characters.start.get() - text.address.get() + data_bytes, copy),
        })
    }

    pub(super) fn characters(self, text: &Object) -> Result<Characters> {
        let (layout, state) = (self.layout, self.member(text, STR_STATE)?);
        let start = match (state & layout.str_is_compact, state & layout.str_is_ascii) {
            (0, _) => self.pointer(text.address, layout.str_data)?,
            (_, 0) => text.address.plus(layout.compact_bytes),
            _ => text.address.plus(layout.ascii_bytes),
        };
        let width = (state & layout.str_width).checked_shr(layout.str_width.trailing_zeros()).unwrap_or(0);
        Ok(Characters { start, count: length(self.member(text, LENGTH)?)?, width: width.clamp(1, 4) })
    }

    #[inline(always)]
    fn with_layers(
        self,
        class: &Class,
        object: &Object,
        (mut own, mut apart): (u64, u64),
        contents: &mut Contents,
    ) -> Result<(u64, u64)> {
        let address = object.address;
        contents.attribute_values = None;
        contents.attribute_dict = match class.attributes {
            Attributes::None => None,
            Attributes::DictAt(offset) => self.optional(address, offset)?,
            Attributes::DictBeforeEnd(back) => {
                let word = self.member(object, LENGTH)?;
                let items = if class.shape == Shape::Int { self.digit_count(word)? } else { length(word)? };
                let end = (class.basic_bytes + items * class.item_bytes).next_multiple_of(8);
                self.optional(address, end.saturating_sub(back))?
            }
            Attributes::Managed { has_inline_values } => {
                let (dict, values) = self.managed_attributes(class, address, has_inline_values)?;
                if let Some(start) = values {
                    let keys = self.keys(self.pointer(class.address, self.layout.class_keys)?)?;
                    let values = self.values(start, &keys)?;
                    *(if has_inline_values { &mut own } else { &mut apart }) += values.bytes;
                    // A dict that has been made tells the values, wherever they lie.
                    let is_valid = !has_inline_values || self.byte(start, self.layout.values_are_valid)? != 0;
                    contents.attribute_values = (is_valid && dict.is_none()).then_some(values);
                }
                dict
            }
        };
        match class.extension.as_ref().and_then(|extension| extension.known).map(|known| known.storage) {
            Some(Storage::Time { tzinfo })
                if own == tzinfo + 8 && class.prefix == 0 && !self.has_tzinfo(address)? =>
            {
                own = tzinfo;
            }
            Some(storage) => apart += self.storage_bytes(storage, address)?,
            None => {}
        }
        Ok((own, apart))
    }

    /// The instance's dict and its array of values.
    #[inline(always)]
    fn managed_attributes(
        self,
        class: &Class,
        object: Address,
        has_inline_values: bool,
    ) -> Result<(Option<Address>, Option<Address>)> {
        let dict = self.optional(object.minus(MANAGED_DICT), 0)?;
        Ok(match self.layout.minor {
            11 => (dict, self.optional(object.minus(MANAGED_VALUES_IN_3_11), 0)?),
            // One word has either. An odd one is the byte before the values.
            12 if dict.is_some_and(|word| word.get() % 2 == 1) => (None, dict.map(|word| word.plus(1))),
            _ => (dict, has_inline_values.then(|| object.plus(class.basic_bytes))),
        })
    }
}
