//! The words that all layers share: objects, sizes, gaps, skips, runtimes.

mod code;
mod field;
mod gap;
mod header;
mod hint;
mod runtime;
mod size;
mod skip;
#[cfg_attr(not(feature = "toolkit"), allow(dead_code, unreachable_pub))]
mod text;
mod visitor;

pub use code::{CodeAt, CodeNames};
pub use field::{Field, Referrer};
pub use gap::{Fault, Gap, GapReason};
pub(crate) use header::ObjectFlags;
pub use header::{Header, Kind};
pub use hint::TypeHint;
pub use runtime::{CountingRuntime, Location, Runtime};
pub use size::Size;
pub(crate) use skip::list_if_large;
pub use skip::{Skip, SkipReason};
pub(crate) use text::Cut;
#[cfg_attr(not(feature = "toolkit"), allow(unreachable_pub, unused_imports))]
pub use text::{Counted, Grouped, Inert, cut, inert, is_active};
pub use visitor::{Buffer, Elements, Visitor};
pub(crate) use visitor::{External, LIKELY_ADDRESSES, Sink};
