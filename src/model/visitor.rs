//! How a runtime tells a walk of one closure's pointers.

use super::{Field, Header, SkipReason};
use crate::memory::{Address, WORD};

/// Hears of one closure's pointers. Only heapwalk implements it.
pub trait Visitor: sealed::Sink {
    /// A pointer that keeps `target` alive. Remove its tags first.
    #[inline(always)]
    fn pointer(&mut self, field: Field, target: Address) {
        self.edge(field, target, Hint::NONE, None);
    }

    /// `count` words from `start` on, within the closure, which the walk reads
    /// in slices and passes through [`Runtime::reference`](super::Runtime::reference).
    fn array(&mut self, start: Address, count: u64) {
        self.elements(Elements { start, count, stride: WORD as u64, hint: Hint::NONE, skip: None });
    }

    /// A pointer that does not keep `target` alive.
    fn weak(&mut self, field: Field, target: Address) {
        self.edge(field, target, Hint::NONE, Some(SkipReason::Weak));
    }

    /// A pointer to the state of a thread that may be running. It is skipped.
    fn thread(&mut self, field: Field, target: Address) {
        self.edge(field, target, Hint::NONE, Some(SkipReason::Thread));
    }

    /// Memory outside the heap that the closure owns, with its size if that is
    /// known. It counts once for each `identity`, with the largest size given.
    fn external(&mut self, identity: Address, bytes: Option<u64>) {
        self.outside(identity, bytes.map_or(External::Unknown, External::Exact));
    }

    /// Whether to give also, as pointers, what the closure's code refers to.
    fn follows_code(&self) -> bool;

    /// Whether to give no more pointers, because a budget has run out. A loop
    /// whose length the heap decides should ask every few dozen words.
    fn has_enough(&mut self) -> bool;
}

pub(crate) use sealed::{Buffer, Elements, External, Hint, Sink};

/// What only heapwalk's own runtimes need.
#[allow(unnameable_types, unreachable_pub)]
mod sealed {
    use super::{Address, Field, Header, SkipReason};

    pub trait Sink {
        /// `skip` is the reason not to follow it, unless an option says to.
        fn edge(&mut self, field: Field, target: Address, hint: Hint, skip: Option<SkipReason>);
        fn elements(&mut self, elements: Elements);
        fn buffer(&mut self, field: Field, buffer: Buffer);
        fn outside(&mut self, identity: Address, size: External);

        /// Applies the rules on fields, for what is reported without its field.
        fn passes(&mut self, _field: Field, _target: Address) -> bool {
            true
        }
    }

    /// What a pointer says of a target that has no header. Such a target may lie
    /// at any address, and words that point at one have no tags.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Hint(pub(crate) u16);

    impl Hint {
        pub(crate) const NONE: Self = Self(0);
        /// Stands for no type that the runtime knows.
        pub(crate) const OTHER: Self = Self(u16::MAX);
    }

    /// Words that may be pointers, `stride` bytes apart.
    #[derive(Clone, Copy, Debug)]
    pub struct Elements {
        pub(crate) start: Address,
        pub(crate) count: u64,
        pub(crate) stride: u64,
        pub(crate) hint: Hint,
        pub(crate) skip: Option<SkipReason>,
    }

    /// Memory that only its owner can describe. Its elements are the owner's
    /// edges, because owners that share a buffer may each use a part of it.
    #[derive(Clone, Copy, Debug)]
    pub struct Buffer {
        pub(crate) start: Address,
        /// `None` if something else counts its bytes.
        pub(crate) header: Option<Header>,
        pub(crate) elements: Option<Elements>,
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

impl Elements {
    pub(crate) fn address(&self, index: u64) -> Address {
        self.start.plus(index.saturating_mul(self.stride))
    }
}

impl Hint {
    /// The closure that `word` refers to, if any.
    #[inline(always)]
    pub(crate) fn target(self, word: u64, runtime: &impl super::Runtime) -> Option<Address> {
        if self == Self::NONE { runtime.reference(word) } else { (word != 0).then_some(Address::new(word)) }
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
