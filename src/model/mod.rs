//! The words that all layers share: closures, sizes, gaps, skips, runtimes.

mod field;
mod gap;
mod header;
mod runtime;
mod size;
mod skip;
mod text;

pub use field::{Field, Referrer};
pub use gap::{Fault, Gap, GapReason};
pub(crate) use header::ClosureFlags;
pub use header::{Header, Kind};
pub(crate) use runtime::sealed::Sealed;
pub use runtime::{Location, Runtime, Visitor};
pub use size::Size;
pub(crate) use skip::list_if_large;
pub use skip::{Skip, SkipReason};
pub(crate) use text::{Counted, Grouped};
