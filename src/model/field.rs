use std::fmt;

use crate::memory::Address;

/// Which of an object's pointers this is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Field(u32);

impl Field {
    /// A graph keeps a field and its flags in 32 bits.
    pub(crate) const MAX: u32 = (1 << 28) - 1;
    const IS_ELEMENT: u32 = 1 << 28;

    /// The field with this number, which [`Runtime::field_name`](crate::Runtime::field_name)
    /// may name. Numbers stop at 2²⁸ − 1.
    #[inline]
    pub const fn numbered(number: u32) -> Self {
        Self(if number < Self::MAX { number } else { Self::MAX })
    }

    /// An element of an array, or a slot of a stack, shown as `[index]`.
    /// Those from 2²⁸ − 1 on share one label.
    #[inline]
    pub const fn element(index: u64) -> Self {
        Self(Self::IS_ELEMENT | if index < Self::MAX as u64 { index as u32 } else { Self::MAX })
    }

    /// The number of a field that is no element.
    #[inline]
    pub(crate) const fn number(self) -> Option<u32> {
        if self.0 & Self::IS_ELEMENT == 0 { Some(self.0) } else { None }
    }

    /// Its number or its index.
    pub(crate) const fn value(self) -> u32 {
        self.0 & Self::MAX
    }

    /// The top three bits are always clear.
    #[inline]
    pub(crate) const fn to_bits(self) -> u32 {
        self.0
    }

    /// Ignores the top three bits.
    #[inline]
    pub(crate) const fn from_bits(bits: u32) -> Self {
        Self(bits & (Self::IS_ELEMENT | Self::MAX))
    }
}

impl fmt::Display for Field {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.number(), self.value()) {
            (Some(number), _) => write!(f, "{number}"),
            (None, Self::MAX) => write!(f, "[{}..]", Self::MAX),
            (None, index) => write!(f, "[{index}]"),
        }
    }
}

/// The object and field that pointed at a gap or a skip.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Referrer {
    pub(crate) address: Address,
    pub(crate) type_name: String,
    pub(crate) field: String,
}

impl Referrer {
    /// Where the object was during the walk.
    pub fn address(&self) -> Address {
        self.address
    }

    /// The name of its type.
    pub fn type_name(&self) -> &str {
        &self.type_name
    }

    /// The field's name or number, or an index such as `[3]`.
    pub fn field(&self) -> &str {
        &self.field
    }
}

impl fmt::Display for Referrer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "field {} of {} at {}", self.field, self.type_name, self.address)
    }
}
