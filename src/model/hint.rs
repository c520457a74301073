use super::Runtime;
use crate::memory::Address;

/// The type that a pointer gives to a target with no header, as the pointers of C do.
///
/// A target with a hint may lie at any address, and the words that point at it have no
/// tags. See [`Runtime::HAS_HINTS`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct TypeHint(pub(crate) u16);

impl TypeHint {
    /// The target tells its own type.
    pub const NONE: Self = Self(0);
    /// A type that the runtime does not know.
    pub const UNKNOWN: Self = Self(u16::MAX);

    /// The runtime's type with this number. From 65,534 on that is [`UNKNOWN`](Self::UNKNOWN).
    #[inline]
    pub const fn numbered(number: u16) -> Self {
        Self(number.saturating_add(1))
    }

    /// The number that it was made from. It is 65,534 for [`UNKNOWN`](Self::UNKNOWN).
    #[inline]
    pub const fn number(self) -> Option<u16> {
        self.0.checked_sub(1)
    }

    /// The object that `word` refers to, if any.
    #[inline(always)]
    pub(crate) fn target(self, word: u64, runtime: &impl Runtime) -> Option<Address> {
        if self == Self::NONE { runtime.reference(word) } else { (word != 0).then_some(Address::new(word)) }
    }
}
