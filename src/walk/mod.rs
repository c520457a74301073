//! The traversal: from roots to a [`Size`](crate::Size) or a [`Graph`](crate::Graph).

mod allowance;
mod closure;
mod extents;
mod labels;
mod ledger;
mod listing;
pub(crate) mod marks;
mod options;
mod pending;
mod recorder;
mod retained;
mod root;
mod rules;
pub(crate) mod scratch;
mod trace;
mod traversal;
mod tree;
mod walker;

#[cfg(feature = "track")]
pub(crate) use allowance::Allowance;
pub use closure::{Closure, Pointer};
pub use options::Statics;
pub use root::Root;
pub(crate) use trace::Recording;
pub use tree::{Branch, Shown, Tree};
pub use walker::Walker;
