//! What the keys of a table's types and the numbers of its fields stand for.

use crate::memory::Address;
use crate::model::{Field, Header, Kind};

/// A type's index, whether this is one of its buffers, and the address of a name.
#[derive(Clone, Copy, Debug)]
pub(super) struct Key(pub(super) u64);

impl Key {
    const IS_BUFFER: u64 = 1 << 15;

    /// A name beyond 48 bits of address is left out.
    #[inline(always)]
    pub(super) fn new(index: u16, name: Address) -> Self {
        Self(u64::from(index) | name.get().checked_mul(1 << 16).unwrap_or(0))
    }

    pub(super) fn index(self) -> usize {
        (self.0 % Self::IS_BUFFER) as usize
    }

    pub(super) fn is_buffer(self) -> bool {
        self.0 & Self::IS_BUFFER != 0
    }

    pub(super) fn name(self) -> Option<Address> {
        (self.0 >> 16 != 0).then_some(Address::new(self.0 >> 16))
    }
}

pub(super) fn buffer_header(owner: u16, kind: Kind, bytes: u64) -> Header {
    Header::new(kind, u64::from(owner) | Key::IS_BUFFER, bytes)
}

/// Rows are numbered from here, and a callback's fields below.
pub(super) const FIRST_ROW: u32 = 1 << 27;

pub(super) fn field_of_callback(number: u32) -> Field {
    Field::numbered(number.min(FIRST_ROW - 1))
}
