use std::ops::Range;

/// A number that an object holds: `plus + times × (bits >> shift & mask)`.
///
/// Every size, count, pointer, tag and condition of a table is one. An integer
/// converts into a constant, and the range from [`span_of!`](super::span_of) into
/// that member.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub struct Number {
    pub(super) through: Option<i64>,
    pub(super) offset: i64,
    /// `None` for a constant.
    pub(super) width: Option<usize>,
    pub(super) shift: u32,
    pub(super) mask: u64,
    pub(super) times: u64,
    pub(super) plus: i64,
    pub(super) equals: Option<u64>,
}

impl Number {
    /// The unsigned integer of `width` bytes (1, 2, 4 or 8) that lies `offset`
    /// bytes after the object's address, or before it.
    pub const fn at(offset: i64, width: usize) -> Self {
        Self { offset, width: Some(width), ..Self::constant(0) }
    }

    /// The same for every object.
    pub const fn constant(value: i64) -> Self {
        Self {
            through: None,
            offset: 0,
            width: None,
            shift: 0,
            mask: u64::MAX,
            times: 1,
            plus: value,
            equals: None,
        }
    }

    /// Counts the offset from where the pointer at `offset` leads, such as an info table.
    pub const fn through(self, offset: i64) -> Self {
        Self { through: Some(offset), ..self }
    }

    /// Shifts the bits right, before the mask.
    pub const fn shift(self, bits: u32) -> Self {
        Self { shift: bits, ..self }
    }

    /// Keeps only these bits.
    pub const fn mask(self, mask: u64) -> Self {
        Self { mask, ..self }
    }

    /// Multiplies the bits.
    pub const fn times(self, factor: u64) -> Self {
        Self { times: factor, ..self }
    }

    /// Adds to the product. A result below 0 or beyond 64 bits is a gap.
    pub const fn plus(self, term: i64) -> Self {
        Self { plus: term, ..self }
    }

    /// Turns the result into 1 if it is `value`, and otherwise 0.
    pub const fn equals(self, value: u64) -> Self {
        Self { equals: Some(value), ..self }
    }

    pub(super) fn as_constant(&self) -> Option<u64> {
        if self.width.is_none() && self.equals.is_none() { self.plus.try_into().ok() } else { None }
    }

    /// The offset, if it is one whole word of the object.
    pub(super) fn as_word(&self) -> Option<i64> {
        (*self == Self::at(self.offset, size_of::<usize>())).then_some(self.offset)
    }

    /// The bytes of the object itself that it reads.
    pub(super) fn extent(&self) -> Option<Range<i64>> {
        let (start, width) = self.through.map_or((self.offset, self.width?), |at| (at, size_of::<usize>()));
        Some(start..start.saturating_add(width as i64))
    }

    /// For a number of a valid width and shift, before it is compared.
    pub(super) fn greatest(&self) -> i128 {
        let bits = self.width.map_or(0, |width| (u64::MAX >> (64 - 8 * width)) >> self.shift & self.mask);
        i128::from(bits.saturating_mul(self.times)) + i128::from(self.plus)
    }

    pub(super) fn check(&self) -> Result<(), String> {
        let Some(width) = self.width else {
            return match (self.through, self.plus) {
                (Some(_), _) => Err("goes through a pointer, but has no width".into()),
                (_, ..0) => Err(format!("is the negative constant {}", self.plus)),
                _ => Ok(()),
            };
        };
        if ![1, 2, 4, 8].contains(&width) {
            Err(format!("is {width} bytes wide, and not 1, 2, 4 or 8"))
        } else if self.shift as usize >= 8 * width
            || (u64::MAX >> (64 - 8 * width)) >> self.shift & self.mask == 0
        {
            Err(format!("has a shift and mask that leave none of its {} bits", 8 * width))
        } else if self.equals.is_some_and(|value| i128::from(value) > self.greatest()) {
            Err(format!(
                "is unsigned, and never as great as the {:#x} that it must equal",
                self.equals.unwrap_or(0)
            ))
        } else if self.times == 0 {
            Err("is multiplied by 0".into())
        } else {
            Ok(())
        }
    }
}

impl From<usize> for Number {
    fn from(value: usize) -> Self {
        Self::constant(value as i64)
    }
}

impl From<Range<usize>> for Number {
    fn from(member: Range<usize>) -> Self {
        Self::at(member.start as i64, member.len())
    }
}
