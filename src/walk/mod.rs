//! The traversal: from roots to a [`Size`](crate::Size) or a [`Graph`](crate::Graph).

mod allowance;
mod counts;
mod extents;
mod labels;
pub(crate) mod marks;
mod options;
mod pending;
mod pointer_list;
mod recorder;
mod retained;
mod root;
mod rules;
pub(crate) mod scratch;
mod size_so_far;
mod stacks;
mod trace;
mod traversal;
mod tree;
mod view;
mod walker;

#[cfg(feature = "track")]
pub(crate) use allowance::Allowance;
pub use options::Statics;
pub use root::Root;
pub(crate) use trace::Recording;
pub use tree::{Branch, Shown, Tree};
pub use view::{Closure, Pointer};
pub use walker::Walker;
