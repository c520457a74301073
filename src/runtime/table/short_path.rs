//! The short path: what most types and rows need, laid out densely.

use std::num::NonZeroU32;

use super::number_reader::{View, Window};
use super::{Table, Type};
use crate::memory::{Address, Memory};
use crate::model::{Field, Header, Kind, TypeHint, Visitor};

/// A whole word of the window is a strong pointer, unless some flags are set.
#[derive(Clone, Copy, Debug)]
pub(super) struct PlainPointer {
    pub(super) slot: u8,
    pub(super) flags_slot: u8,
    pub(super) hint: TypeHint,
    pub(super) field: Field,
    pub(super) flags: u64,
}

impl PlainPointer {
    #[inline(always)]
    pub(super) fn run(&self, table: &Table, view: &View, visitor: &mut impl Visitor) {
        if view.word(self.slot) != 0 && view.word(self.flags_slot) & self.flags == 0 {
            if let Some(target) = self.hint.target(view.word(self.slot), table) {
                visitor.edge(self.field, target, self.hint, None);
            }
        }
    }
}

/// It has one of the three sizes, unless it needs the slow path. They are no
/// enum, whose jump table would be mispredicted.
#[derive(Debug)]
pub(super) struct ShortPath {
    fixed_bytes: Option<NonZeroU32>,
    /// The offset of a word.
    bytes_at: Option<i32>,
    is_c_string: bool,
    window: Window,
    kind: Kind,
    prefix: u16,
    /// The first rows, as far as they are plain pointers.
    pub(super) rows: Box<[PlainPointer]>,
    pub(super) has_other_pointers: bool,
}

impl ShortPath {
    pub(super) fn new(declared: &Type, window: Window, rows: Box<[PlainPointer]>) -> Self {
        let Type { interior, is_static, name_address, describe, .. } = declared;
        let is_plain = [interior, is_static, name_address].iter().all(|number| number.is_none())
            && describe.is_none()
            && declared.granule == 1;
        let bytes = declared.bytes.filter(|_| is_plain);
        Self {
            fixed_bytes: bytes.and_then(|bytes| NonZeroU32::new(bytes.as_constant()?.try_into().ok()?)),
            bytes_at: bytes.and_then(|bytes| bytes.as_word()?.try_into().ok()),
            is_c_string: is_plain && declared.is_c_string && declared.prefix == 0,
            window,
            kind: declared.kind,
            prefix: declared.prefix,
            has_other_pointers: rows.len() < declared.rows.len() || declared.list_pointers.is_some(),
            rows,
        }
    }

    /// `None` leaves it to the slow path, also to say what went wrong.
    #[inline(always)]
    pub(super) fn header(&self, index: u16, view: &mut View, memory: &Memory) -> Option<Header> {
        let bytes = if let Some(bytes) = self.fixed_bytes {
            bytes.get().into()
        } else if let Some(offset) = self.bytes_at {
            let word = memory.word(Address::new(view.address.get().wrapping_add_signed(offset.into())));
            word.ok().filter(|&bytes| bytes >= self.prefix.into())?
        } else if self.is_c_string {
            memory.c_string_length(view.address, 4096).ok()?? + 1
        } else {
            return None;
        };
        view.fill(self.window, memory).ok()?;
        Some(Header::new(self.kind, index.into(), bytes).with_prefix(self.prefix))
    }
}
