use crate::model::Field;

/// A field or the id of a name, and whether its edge explains its target.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Label(u32);

impl Label {
    const IS_WEAK: u32 = 1 << 31;
    const IS_NAME: u32 = 1 << 30;
    const IS_BOOKKEEPING: u32 = 1 << 29;
    const FLAGS: u32 = Self::IS_WEAK | Self::IS_BOOKKEEPING;

    /// A label that shows the field's number or index.
    #[inline]
    pub fn new(field: Field, is_weak: bool) -> Self {
        Self(field.to_bits() | if is_weak { Self::IS_WEAK } else { 0 })
    }

    /// The same edge, shown by a name.
    #[inline]
    pub fn named(self, name: u32) -> Self {
        Self(self.0 & Self::FLAGS | Self::IS_NAME | name)
    }

    /// The same edge, as one that the runtime keeps for its own ends.
    #[inline]
    pub fn into_bookkeeping(self) -> Self {
        Self(self.0 | Self::IS_BOOKKEEPING)
    }

    /// The id of its name, if it has one.
    #[inline]
    pub fn name(self) -> Option<u32> {
        (self.0 & Self::IS_NAME != 0).then_some(self.0 & (Self::IS_BOOKKEEPING - 1))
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

    /// Whether it explains its target only if nothing else does.
    #[inline]
    pub(crate) fn is_last_resort(self) -> bool {
        self.0 & Self::FLAGS != 0
    }
}
