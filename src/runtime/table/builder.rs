use super::{Number, Table, TableError, Type, check};

/// Collects a [`Table`]'s declarations.
#[derive(Clone, Debug)]
#[must_use]
pub struct Builder {
    pub(super) words: PointerTags,
    pub(super) tag: Option<Number>,
    pub(super) types: Vec<Type>,
}

/// Which words are pointers.
#[derive(Clone, Copy, Debug)]
pub(super) struct PointerTags {
    pub(super) alignment: u64,
    /// Each is a mask and a value.
    pub(super) pointers: (u64, u64),
    pub(super) immediates: Option<(u64, u64)>,
    pub(super) tag_bits: u64,
}

impl PointerTags {
    #[inline(always)]
    pub(super) fn address(&self, word: u64) -> Option<u64> {
        let matches = |(mask, value): (u64, u64)| word & mask == value;
        let address = word & !self.tag_bits;
        (address != 0 && matches(self.pointers) && !self.immediates.is_some_and(matches)).then_some(address)
    }
}

impl Builder {
    pub(super) fn new() -> Self {
        let alignment = align_of::<usize>() as u64;
        Self {
            words: PointerTags { alignment, pointers: (0, 0), immediates: None, tag_bits: 0 },
            tag: None,
            types: Vec::new(),
        }
    }

    /// A power of two that divides the address of nearly every object. By
    /// default a pointer's. Each one elsewhere needs a [target](super::Row::target)
    /// to lead to it, and takes more time and scratch memory.
    pub fn alignment(mut self, bytes: u64) -> Self {
        self.words.alignment = bytes;
        self
    }

    /// A word is a pointer only if `word & mask == value`. Null never is.
    pub fn pointers(mut self, mask: u64, value: u64) -> Self {
        self.words.pointers = (mask, value);
        self
    }

    /// A word is no pointer if `word & mask == value`. With a full mask, that is a second null.
    pub fn immediates(mut self, mask: u64, value: u64) -> Self {
        self.words.immediates = Some((mask, value));
        self
    }

    /// The bits to clear in a pointer. A root must have them clear already.
    pub fn tag_bits(mut self, bits: u64) -> Self {
        self.words.tag_bits = bits;
        self
    }

    /// The number that tells an object's type. One that no type has is a gap.
    /// Without it, a table of several types needs a [target](super::Row::target) in
    /// each row, and a [type](crate::Root::of_type) for each root unless only one has pointers.
    pub fn tag(self, tag: impl Into<Number>) -> Self {
        Self { tag: Some(tag.into()), ..self }
    }

    /// Adds a type.
    pub fn with(mut self, added: Type) -> Self {
        self.types.push(added);
        self
    }

    /// Checks the declarations.
    pub fn build(self) -> Result<Table, TableError> {
        check::table(&self)?;
        Ok(Table::compile(self))
    }
}
