use std::fmt;

use super::Referrer;
use crate::memory::{Address, ReadError};

/// Why something was left out against our will.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum GapReason {
    /// A null pointer where an object must be.
    Null,
    /// A pointer to where no object can begin.
    Misaligned,
    /// Memory that is unmapped or protected.
    Unreadable,
    /// A header that the runtime does not know.
    UnknownHeader,
    /// A length that the object cannot have.
    BadLength,
    /// A large object or a buffer that claims the memory of something else, or an address
    /// that pointers give different types.
    Overlap,
    /// Something that another thread has locked.
    Locked,
    /// A value that does not tell how much memory it holds. What is certain was counted.
    UnknownSize,
    /// This system or sandbox offers no way to read memory safely.
    Unsupported,
    /// The budget of objects ran out.
    ObjectBudget,
    /// The budget of time ran out.
    TimeBudget,
    /// The budget of scratch memory ran out.
    ScratchBudget,
    /// The allocator had no more memory, or a graph no more ids.
    OutOfMemory,
    /// Memory that no type explains. It was scanned for words that look like pointers.
    Guess,
    /// The program has no debug information to say what its memory holds.
    NoDebugInformation,
    /// A block that was allocated while the allocator kept no record.
    Untracked,
}

impl GapReason {
    pub(crate) const COUNT: usize = Self::Untracked as usize + 1;
}

impl fmt::Display for GapReason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Null => "null pointer",
            Self::Misaligned => "misaligned pointer",
            Self::Unreadable => "unreadable memory",
            Self::UnknownHeader => "unknown header",
            Self::BadLength => "impossible length",
            Self::Overlap => "overlapping object",
            Self::Locked => "held lock",
            Self::UnknownSize => "unknown size",
            Self::Unsupported => "raw reads unsupported or denied",
            Self::ObjectBudget => "object budget exhausted",
            Self::TimeBudget => "time budget exhausted",
            Self::ScratchBudget => "scratch memory budget exhausted",
            Self::OutOfMemory => "out of memory",
            Self::Guess => "memory that no type explains",
            Self::NoDebugInformation => "no debug information",
            Self::Untracked => "block that the allocator did not record",
        })
    }
}

/// Why an object could not be decoded. A walk turns it into a [`Gap`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error(transparent)]
pub struct Fault(Cause);

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
enum Cause {
    #[error(transparent)]
    Read(ReadError),
    #[error("unknown header {0:#x}")]
    UnknownHeader(u64),
    #[error("no type given, or one that the table lacks")]
    UnknownType,
    #[error("impossible length {0}")]
    BadLength(u64),
    #[error("{0}")]
    Plain(GapReason),
}

impl Fault {
    pub(crate) const UNKNOWN_TYPE: Self = Self(Cause::UnknownType);

    /// The object's header is `word`, which the runtime does not know.
    pub const fn unknown_header(word: u64) -> Self {
        Self(Cause::UnknownHeader(word))
    }

    /// The object claims a `length` that it cannot have.
    pub const fn bad_length(length: u64) -> Self {
        Self(Cause::BadLength(length))
    }

    /// The reason that its gap will have.
    pub fn reason(&self) -> GapReason {
        match self.0 {
            Cause::Read(ReadError::Unreadable { .. }) => GapReason::Unreadable,
            Cause::Read(ReadError::Denied { .. } | ReadError::Unsupported) => GapReason::Unsupported,
            Cause::UnknownHeader(_) | Cause::UnknownType => GapReason::UnknownHeader,
            Cause::BadLength(_) => GapReason::BadLength,
            Cause::Plain(reason) => reason,
        }
    }
}

/// The three numbers that a file keeps: a sort of cause, a reason and a detail.
#[cfg(feature = "snapshot")]
impl Fault {
    pub(crate) fn to_parts(self) -> (u64, GapReason, u64) {
        let (sort, detail) = match self.0 {
            Cause::Plain(_) => (0, 0),
            Cause::Read(ReadError::Unreadable { address }) => (1, address.get()),
            Cause::Read(ReadError::Denied { errno }) => (2, errno as u64),
            Cause::Read(ReadError::Unsupported) => (3, 0),
            Cause::UnknownHeader(word) => (4, word),
            Cause::BadLength(length) => (5, length),
            Cause::UnknownType => (6, 0),
        };
        (sort, self.reason(), detail)
    }

    pub(crate) fn from_parts(sort: u64, reason: GapReason, detail: u64) -> Self {
        Self(match sort {
            1 => Cause::Read(ReadError::Unreadable { address: Address::new(detail) }),
            2 => Cause::Read(ReadError::Denied { errno: detail as i32 }),
            3 => Cause::Read(ReadError::Unsupported),
            4 => Cause::UnknownHeader(detail),
            5 => Cause::BadLength(detail),
            6 => Cause::UnknownType,
            _ => Cause::Plain(reason),
        })
    }
}

impl From<ReadError> for Fault {
    #[inline]
    fn from(error: ReadError) -> Self {
        Self(Cause::Read(error))
    }
}

impl From<GapReason> for Fault {
    #[inline]
    fn from(reason: GapReason) -> Self {
        Self(Cause::Plain(reason))
    }
}

/// Something that could not be read or sized. It makes a result incomplete.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Gap {
    pub(crate) fault: Fault,
    pub(crate) address: Address,
    pub(crate) referrer: Option<Referrer>,
}

impl Gap {
    /// One that has no place.
    pub(crate) const fn anywhere(reason: GapReason) -> Self {
        Self { fault: Fault(Cause::Plain(reason)), address: Address::new(0), referrer: None }
    }

    /// What went wrong.
    pub fn reason(&self) -> GapReason {
        self.fault.reason()
    }

    /// The object that it went wrong at.
    pub fn address(&self) -> Address {
        self.address
    }

    /// What pointed there, unless it was a root.
    pub fn referrer(&self) -> Option<&Referrer> {
        self.referrer.as_ref()
    }
}

impl fmt::Display for Gap {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let address = self.address;
        match self.fault.0 {
            Cause::Read(ReadError::Unreadable { address: read }) if read == address => {
                write!(f, "{} at {address}", self.reason())?;
            }
            Cause::Read(error) => write!(f, "{error}, for the object at {address}")?,
            Cause::Plain(
                reason @ (GapReason::Guess | GapReason::NoDebugInformation | GapReason::Untracked),
            ) if address.get() == 0 => {
                write!(f, "{reason}")?;
            }
            cause => write!(f, "{cause} at {address}")?,
        }
        self.referrer.iter().try_for_each(|referrer| write!(f, ", from {referrer}"))
    }
}

impl std::error::Error for Gap {}
