use std::fmt;

use crate::graph::fallible::{OrPanic, shown};
use crate::model::Counted;

/// A comparison with a number of bytes.
#[derive(Clone, Copy, Debug)]
pub struct Limit {
    operator: &'static str,
    bytes: u64,
}

impl Limit {
    /// Takes any type of integer, so that `size_of` and literals both fit.
    #[track_caller]
    pub fn new(operator: &'static str, bytes: impl TryInto<u64>) -> Self {
        let Ok(bytes) = bytes.try_into() else { panic!("a limit cannot be negative") };
        Self { operator, bytes }
    }

    pub(super) fn allows(self, bytes: u64) -> bool {
        self.allows_for_each(bytes, 1)
    }

    pub(super) fn allows_for_each(self, bytes: u64, count: u64) -> bool {
        let order = u128::from(bytes).cmp(&(u128::from(self.bytes) * u128::from(count)));
        match self.operator {
            "==" => order.is_eq(),
            "<" => order.is_lt(),
            _ => order.is_le(),
        }
    }

    /// The limit as it must be written to allow `bytes`.
    pub(super) fn allowing(self, bytes: u64) -> String {
        shown(format_args!("{} {}", self.operator, bytes + u64::from(self.operator == "<"))).or_panic()
    }
}

impl fmt::Display for Limit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let words = match self.operator {
            "==" => "exactly",
            "<" => "less than",
            _ => "at most",
        };
        write!(f, "{words} {}", Counted(self.bytes, "byte"))
    }
}
