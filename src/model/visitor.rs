//! How a runtime tells a walk of one object's pointers.

use std::ops::Range;

use super::{Field, Header, SkipReason, TypeHint};
use crate::memory::{Address, WORD};

/// To read a word that is no address costs a signal, and most such words are small numbers or hashes.
pub(crate) const LIKELY_ADDRESSES: Range<u64> = 1 << 16..1 << 56;

/// Hears of one object's pointers. Only heapwalk implements it.
pub trait Visitor: sealed::Sink {
    /// A pointer that keeps `target` alive. Remove its tags first.
    #[inline(always)]
    fn pointer(&mut self, field: Field, target: Address) {
        self.edge(field, target, TypeHint::NONE, None);
    }

    /// Whether names reach a graph. If not, [`named`](Self::named) is [`pointer`](Self::pointer),
    /// and a long run of pointers costs less as [`elements`](Self::elements).
    #[inline(always)]
    fn takes_names(&self) -> bool {
        false
    }

    /// As [`pointer`](Self::pointer), with a name that the object knows and its type does not,
    /// such as a dictionary's key. `name` runs only for a graph. Make it with
    /// [`Memory::text`](crate::Memory::text).
    #[inline(always)]
    fn named(&mut self, field: Field, target: Address, _name: impl FnOnce() -> Option<String>)
    where
        Self: Sized,
    {
        self.pointer(field, target);
    }

    /// A word of the object whose meaning is not known. If it is the address of anything but
    /// static memory, the object may own more than was counted, and that is a gap.
    fn unexplained(&mut self, _field: Field, _word: u64) {}

    /// `count` words from `start` on, within the object, which the walk reads
    /// in slices and passes through [`Runtime::reference`](super::Runtime::reference).
    fn array(&mut self, start: Address, count: u64) {
        self.elements(Elements::new(start, count));
    }

    /// A pointer that does not keep `target` alive.
    fn weak(&mut self, field: Field, target: Address) {
        self.edge(field, target, TypeHint::NONE, Some(SkipReason::Weak));
    }

    /// A pointer to the state of a thread that may be running. It is skipped.
    fn thread(&mut self, field: Field, target: Address) {
        self.edge(field, target, TypeHint::NONE, Some(SkipReason::Thread));
    }

    /// Memory outside the heap that the object owns, with its size if that is
    /// known. It counts once for each `identity`, with the largest size given.
    fn external(&mut self, identity: Address, bytes: Option<u64>) {
        self.outside(identity, bytes.map_or(External::Unknown, External::Exact));
    }

    /// As [`external`](Self::external), where only the allocator's rounded size is known.
    /// Any exact size for the same `identity` replaces it.
    fn rounded_external(&mut self, identity: Address, bytes: u64) {
        self.outside(identity, External::Rounded(bytes));
    }

    /// Any pointer: with a hint of its target's type, and perhaps a reason not to follow it.
    /// A weak one is followed all the same if the walker is set to.
    fn edge(&mut self, field: Field, target: Address, hint: TypeHint, skip: Option<SkipReason>);

    /// As [`array`](Self::array), with a stride, a hint or a reason to skip them.
    fn elements(&mut self, elements: Elements);

    /// A block that this field owns, and that only its owner can describe.
    fn buffer(&mut self, field: Field, buffer: Buffer);

    /// Whether the skip rules let this field pass. If not, that is a skip. Ask before you give
    /// an array or an external block that lies in a field, since those calls name none.
    fn follows_field(&mut self, _field: Field, _target: Address) -> bool {
        true
    }

    /// Whether to give also, as pointers, what the object's code refers to.
    fn follows_code(&self) -> bool;

    /// Whether to give no more pointers, because a budget has run out. A loop
    /// whose length the heap decides should ask every few dozen words.
    fn has_enough(&mut self) -> bool;
}

/// Words at equal distances that may be pointers. Paths show them as `[index]`.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Elements {
    pub(crate) start: Address,
    pub(crate) count: u64,
    pub(crate) stride: u64,
    pub(crate) hint: TypeHint,
    pub(crate) skip: Option<SkipReason>,
}

impl Elements {
    /// `count` words from `start` on. Check the count against the room that they have:
    /// the walk reads until memory ends.
    #[inline]
    pub const fn new(start: Address, count: u64) -> Self {
        Self { start, count, stride: WORD as u64, hint: TypeHint::NONE, skip: None }
    }

    /// Sets the bytes from one word to the next. Less than a word is taken as a word.
    #[inline]
    pub fn with_stride(self, bytes: u64) -> Self {
        Self { stride: bytes.max(WORD as u64), ..self }
    }

    /// Says which type they lead to. Each but 0 is then a pointer.
    #[inline]
    pub const fn with_hint(self, hint: TypeHint) -> Self {
        Self { hint, ..self }
    }

    /// Gives a reason not to follow them, as in [`Visitor::edge`].
    #[inline]
    pub const fn with_skip(self, skip: Option<SkipReason>) -> Self {
        Self { skip, ..self }
    }

    pub(crate) fn address(&self, index: u64) -> Address {
        self.start.plus(index.saturating_mul(self.stride))
    }
}

/// A block with no header, such as the storage of a growable list.
///
/// It counts once for each start. Owners that give one start different sizes make a gap, and
/// so does a pointer to an object there. Its pointers are its owner's edges, because owners
/// that share a buffer may each use a part of it.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Buffer {
    pub(crate) start: Address,
    pub(crate) header: Option<Header>,
    pub(crate) elements: Option<Elements>,
}

impl Buffer {
    /// The block at `start`. `header` has its kind, type and size, or is `None` if
    /// something else counts its bytes. `elements` are the pointers in it.
    #[inline]
    pub const fn new(start: Address, header: Option<Header>, elements: Option<Elements>) -> Self {
        Self { start, header, elements }
    }
}

pub(crate) use sealed::{External, Sink};

#[allow(unnameable_types, unreachable_pub)]
mod sealed {
    /// Keeps [`Visitor`](super::Visitor) to this crate.
    pub trait Sink {
        fn outside(&mut self, identity: super::Address, size: External);
    }

    /// Of several sizes for one block, the greatest in this order counts.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
    pub enum External {
        Unknown,
        /// As the allocator rounded it.
        Rounded(u64),
        Exact(u64),
    }
}

impl External {
    pub(crate) fn bytes(self) -> u64 {
        match self {
            Self::Unknown => 0,
            Self::Rounded(bytes) | Self::Exact(bytes) => bytes,
        }
    }
}
