//! The words in which containers and smart pointers are described.
//!
//! A *path* names a field, such as `buf.ptr`. It need not name base classes, or wrappers of one
//! field. If a type lacks a path of a rule, the next rule for it is tried. With none left, its raw
//! pointers are guesses. So a library that changes gives incomplete answers, and no wrong ones.

use std::ops::Range;
use std::sync::Arc;

use super::Number;

pub(super) type Path = &'static str;

/// A type's name without arguments, and what its fields do not show.
pub(super) type Rule = (&'static str, &'static [Part]);

#[derive(Clone, Copy)]
pub(super) enum Part {
    Owns(Path),
    /// It is one of several owners.
    Shares(Path),
    Borrows(Path),
    /// A weak pointer, and the offset at which its target counts its owners.
    Weak(Path, u64),
    /// It owns the next node of the same container.
    Link(Path),
    /// It owns the first node, and each node's rule gets the number at the second path.
    FirstLink(Path, Path),
    Ignore(Path),
    /// It may have been dropped or moved.
    Doubt(Path),
    /// A pointer to elements, of which some are live.
    Buffer(Path, Element, Live),
    /// Elements that lie in the value, of which some are live, and what each is called.
    Inline(Path, Element, Live, &'static str),
    /// As `Inline`, where the elements are pointers to what the value owns.
    InlineOwners(Path, Element, Live),
    InlineLinks(Path, Live),
    /// A pointer to the first of some nodes: where each has its links, and where its element begins.
    Nodes(Path, Element, &'static [u64], u64),
    /// The type at which this path points takes the place of this one, in a block of its size.
    GrowsInto(Path),
    /// The state of a lock, and whether a writer then has it.
    Lock(Path, fn(u64) -> bool),
    /// The blocks that its fields own directly go by its name, and not by theirs.
    NamesItsBlocks,
    /// These are each described at their [`Action`](super::Action).
    Table {
        control: Path,
        mask: Path,
    },
    Chunks {
        list: Path,
        ends: [[Path; 2]; 2],
    },
    Tasks(Path),
    TaskHeader {
        functions: Path,
    },
    Callable {
        storage: Path,
        manager: Path,
    },
    Variant {
        union: Path,
        index: Path,
    },
}

#[derive(Clone, Copy)]
pub(super) enum Element {
    /// The type's parameter of this name.
    Parameter(&'static str),
    /// The field's own type.
    Field,
    /// What the field points at.
    Target,
    /// What the `MaybeUninit` within the field holds.
    Initialized,
}

/// Some numbers of the value's, and which elements are then live. Indexes wrap around at the
/// capacity. `None` means that there is no buffer.
#[derive(Clone, Copy)]
pub(super) struct Live(pub(super) &'static [Path], pub(super) fn(&Facts) -> Option<Range<u64>>);

/// A [`Live`] of one type.
#[derive(Clone, Debug)]
pub(in crate::native) struct Liveness {
    pub(in crate::native) inputs: Arc<[Number]>,
    pub(in crate::native) elements: fn(&Facts) -> Option<Range<u64>>,
    pub(in crate::native) rust_version: u32,
    pub(in crate::native) inline_capacity: u64,
}

#[derive(Debug)]
pub(in crate::native) struct Facts {
    /// The numbers at the paths.
    pub(in crate::native) values: [u64; 4],
    /// Where the elements begin, and the bytes of each.
    pub(in crate::native) start: u64,
    pub(in crate::native) each: u64,
    pub(in crate::native) context: u64,
    /// How many elements fit in the rule's [`Part::Inline`].
    pub(in crate::native) inline_capacity: u64,
    pub(in crate::native) rust_version: u32,
}

impl Facts {
    /// The index of the element at this address.
    pub(super) fn index_of(&self, address: u64) -> Option<u64> {
        address.checked_sub(self.start)?.checked_div(self.each)
    }
}

/// As many as the first number says.
pub(super) fn first(facts: &Facts) -> Option<Range<u64>> {
    Some(0..facts.values[0])
}

/// The only element, unless the first number is 0.
pub(super) fn unless_zero(facts: &Facts) -> Option<Range<u64>> {
    one_if(facts.values[0] != 0)
}

pub(super) fn one_if(is_live: bool) -> Option<Range<u64>> {
    Some(0..is_live.into())
}
