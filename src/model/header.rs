use std::fmt;

use super::TypeHint;
use crate::memory::Address;

/// What sort of thing an object is, in terms that fit every runtime.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Kind {
    /// A constructor, struct or tuple.
    #[default]
    Record,
    /// A function and what it captured, or a partial application.
    Function,
    /// A computation that has not finished.
    Thunk,
    /// A pointer to the object that stands in this one's place.
    Indirection,
    /// An array without pointers.
    Bytes,
    /// An array of pointers.
    Array,
    /// A mutable variable.
    Variable,
    /// A weak pointer.
    Weak,
    /// A thread.
    Thread,
    /// A stack, or a piece of one.
    Stack,
    /// The runtime's own bookkeeping.
    Internal,
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Record => "record",
            Self::Function => "function",
            Self::Thunk => "thunk",
            Self::Indirection => "indirection",
            Self::Bytes => "bytes",
            Self::Array => "array",
            Self::Variable => "variable",
            Self::Weak => "weak",
            Self::Thread => "thread",
            Self::Stack => "stack",
            Self::Internal => "internal",
        })
    }
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub(crate) struct ObjectFlags: u8 {
        /// Outside the collected heap.
        const STATIC = 1;
        /// Not an object but a range that the host registered.
        const REGISTERED = 2;
        /// Not a block but the Rust value that was measured.
        const INLINE = 4;
        /// Not an object but a place within the one whose address is the type's key.
        const INTERIOR = 8;
        /// Several blocks that count as one, so its bytes lie in no one range.
        const SCATTERED = 16;
    }
}

/// What an object says about itself before any pointer is followed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Header {
    pub(crate) type_key: u64,
    pub(crate) bytes: u64,
    pub(crate) prefix: u16,
    pub(crate) kind: Kind,
    pub(crate) flags: ObjectFlags,
}

impl Header {
    /// An object that fills `bytes` bytes from its address on, header included.
    ///
    /// `type_key` is any number that stands for its type, such as a tag or the
    /// address of a class. It comes back in [`Runtime::type_name`](crate::Runtime::type_name).
    #[inline]
    pub const fn new(kind: Kind, type_key: u64, bytes: u64) -> Self {
        Self { type_key, bytes, prefix: 0, kind, flags: ObjectFlags::empty() }
    }

    /// Says that so many of its bytes lie before its address.
    #[inline]
    #[must_use]
    pub const fn with_prefix(self, prefix: u16) -> Self {
        Self { prefix, ..self }
    }

    /// Says that the address points into the object at `base`, and stands for
    /// it. The header at `base` must not be interior too.
    pub const fn interior(base: Address) -> Self {
        // The size keeps it off the traversal's short path.
        Self { flags: ObjectFlags::INTERIOR, ..Self::new(Kind::Internal, base.get(), u64::MAX) }
    }

    /// As [`interior`](Self::interior), for a base whose type needs a hint.
    pub const fn hinted_interior(base: Address, hint: TypeHint) -> Self {
        // An interior header has no prefix, so the hint is kept there.
        Self::interior(base).with_prefix(hint.0)
    }

    /// Says that it stands for several blocks, such as the nodes of a tree. Its size is
    /// then believed, since its bytes lie in no one range that could be checked.
    #[inline]
    #[must_use]
    pub const fn into_scattered(self) -> Self {
        Self { flags: self.flags.union(ObjectFlags::SCATTERED), ..self }
    }

    pub(crate) fn base(&self) -> Option<(Address, TypeHint)> {
        self.flags
            .contains(ObjectFlags::INTERIOR)
            .then_some((Address::new(self.type_key), TypeHint(self.prefix)))
    }

    pub(crate) fn is_scattered(&self) -> bool {
        self.flags.contains(ObjectFlags::SCATTERED)
    }

    /// Where the object at `address` begins.
    pub(crate) fn start(&self, address: Address) -> Address {
        address.minus(self.prefix.into())
    }

    /// Says that the object lies outside the collected heap. Those in a
    /// loaded image are known to, and do not need this.
    #[inline]
    #[must_use]
    pub const fn into_static(self) -> Self {
        Self { flags: self.flags.union(ObjectFlags::STATIC), ..self }
    }

    #[inline]
    pub(crate) const fn is_static(&self) -> bool {
        self.flags.contains(ObjectFlags::STATIC)
    }
}
