//! All that a graph knows of an edge besides its two ends.

use crate::model::Field;

/// What an edge is called, and whether it is a *last resort*: one that explains
/// why its target is alive only if nothing else does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct EdgeTag(u32);

impl EdgeTag {
    const IS_WEAK: u32 = 1 << 31;
    const IS_NAME: u32 = 1 << 30;
    const IS_BOOKKEEPING: u32 = 1 << 29;
    const FLAGS: u32 = Self::IS_WEAK | Self::IS_BOOKKEEPING;

    /// A tag that shows the field's number or index. A weak edge is a last resort.
    #[inline]
    pub fn new(field: Field, is_weak: bool) -> Self {
        Self(field.to_bits() | if is_weak { Self::IS_WEAK } else { 0 })
    }

    /// That of a strong edge, shown by the name with this id.
    #[inline]
    pub fn of_name(name: u32) -> Self {
        Self(0).named(name)
    }

    /// The same edge, shown by the name with this id.
    #[inline]
    pub fn named(self, name: u32) -> Self {
        Self(self.0 & Self::FLAGS | Self::IS_NAME | name)
    }

    /// The same edge, as a last resort though it is not weak.
    #[inline]
    pub fn into_bookkeeping(self) -> Self {
        Self(self.0 | Self::IS_BOOKKEEPING)
    }

    /// The id of its name, if it has one.
    #[inline]
    pub fn name(self) -> Option<u32> {
        (self.0 & Self::IS_NAME != 0).then_some(self.0 & (Self::IS_BOOKKEEPING - 1))
    }

    /// Whether it has a name whose id is `count` or more. It has no branch, so a pass over all tags is fast.
    #[inline]
    pub(super) fn is_named_beyond(self, count: u32) -> bool {
        (self.0 & !Self::FLAGS) as i32 >= (Self::IS_NAME | count) as i32
    }

    /// Meaningless once it is named.
    #[inline]
    pub(crate) fn field(self) -> Field {
        Field::from_bits(self.0)
    }

    /// Whether it leaves its target free to be collected.
    #[inline]
    pub fn is_weak(self) -> bool {
        self.0 & Self::IS_WEAK != 0
    }

    pub(crate) fn is_bookkeeping(self) -> bool {
        self.0 & Self::IS_BOOKKEEPING != 0
    }

    #[inline]
    pub(crate) fn is_last_resort(self) -> bool {
        self.0 & Self::FLAGS != 0
    }
}

/// What is known of a pointer's right to its target. It changes no path or size: the [`EdgeTag`] decides those.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Claim {
    /// Its type says that it holds the target.
    #[default]
    Owning,
    /// It is a word that no type explains, and that looks like an address.
    Guess,
    /// Its type says that something else holds the target.
    Borrow,
}
