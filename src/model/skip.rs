use std::fmt;

use super::{Counted, Referrer};
use crate::memory::Address;

/// Why something was left out on purpose.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum SkipReason {
    /// A static object that was not entered, or a registered range.
    Static,
    /// A weak pointer's target.
    Weak,
    /// What a thread that may be running holds.
    Thread,
    /// A pointer that owns nothing, such as a Rust reference.
    Borrow,
    /// One of the user's skip rules, or a field marked `#[walk(skip)]`.
    Rule,
}

impl fmt::Display for SkipReason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Static => "static",
            Self::Weak => "weak",
            Self::Thread => "thread",
            Self::Borrow => "borrow",
            Self::Rule => "rule",
        })
    }
}

/// Something that was not followed, on purpose. The result stays complete.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Skip {
    pub(crate) reason: SkipReason,
    pub(crate) address: Address,
    /// Its type's name and its size, if its header was read.
    pub(crate) target: Option<(String, u64)>,
    pub(crate) referrer: Option<Referrer>,
}

impl Skip {
    /// Why it was skipped.
    pub fn reason(&self) -> SkipReason {
        self.reason
    }

    /// Where it was during the walk.
    pub fn address(&self) -> Address {
        self.address
    }

    /// The name of its type or registered range. Unknown if it was skipped
    /// before its header was read.
    pub fn type_name(&self) -> Option<&str> {
        self.target.as_ref().map(|(name, _)| name.as_str())
    }

    /// Its own size, without what it points at. Known when its name is.
    pub fn bytes(&self) -> Option<u64> {
        self.target.as_ref().map(|&(_, bytes)| bytes)
    }

    /// The first object and field found pointing at it, unless it was a root.
    pub fn referrer(&self) -> Option<&Referrer> {
        self.referrer.as_ref()
    }
}

impl fmt::Display for Skip {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: ", self.reason)?;
        if let Some((name, bytes)) = &self.target {
            write!(f, "{name} ({}) at ", Counted(*bytes, "byte"))?;
        }
        write!(f, "{}", self.address)?;
        self.referrer.iter().try_for_each(|referrer| write!(f, ", from {referrer}"))
    }
}

/// Keeps `listed` as the largest skips, largest first, each address once. A skip
/// is weighed by its address and its size, and `make` runs only if it is listed.
pub(crate) fn list_if_large<T>(
    listed: &mut Vec<T>,
    (address, bytes): (Address, Option<u64>),
    weigh: impl Fn(&T) -> (Address, Option<u64>),
    make: impl FnOnce() -> T,
) {
    const MOST: usize = 8;
    let rank = |bytes: Option<u64>| bytes.unwrap_or(1024);
    let place = listed.partition_point(|other| rank(weigh(other).1) >= rank(bytes));
    if place < MOST && listed.iter().all(|other| weigh(other).0 != address) {
        listed.truncate(MOST - 1);
        listed.insert(place, make());
    }
}
