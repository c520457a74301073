//! Any Rust value, or the whole process, with no derive. Types come from the program's debug information.
//!
//! ```no_run
//! use heapwalk::{native, track::Tracker};
//!
//! #[global_allocator]
//! static ALLOCATOR: Tracker = Tracker::new(std::alloc::System); // or jemalloc, mimalloc
//!
//! fn main() {
//!     native::start(); // before the value is built
//!     let text = String::from("heapwalk");
//!     let callback: Box<dyn Fn() -> usize> = Box::new(move || text.len());
//!
//!     assert_eq!(native::measure(&callback).bytes(), 24 + 8);
//!     heapwalk::assert_size!(native::value(&callback), <= 64);
//! }
//! ```
//!
//! It needs x86-64 Linux with glibc, and full debug information, which `cargo test` builds by default.
//! Without those a result is incomplete, and its gap says why.

#[cfg(has_registry)]
mod debug;
#[cfg_attr(not(has_registry), path = "unsupported.rs")]
mod inside;
#[cfg(has_registry)]
mod layout;
#[cfg(all(has_registry, feature = "toolkit"))]
pub(crate) mod outside;
#[cfg(has_registry)]
mod process;
#[cfg(has_registry)]
mod scan;

use crate::graph::{Graph, GraphBuilder};
use crate::model::{GapReason, Size};
use crate::value::Visit;

/// Registers every block that the [`Tracker`](crate::track::Tracker) allocates from now on. It may be called many times.
///
/// That takes a sixteenth more memory. For the lines that allocate, also call
/// [`track::start_sampling`](crate::track::start_sampling).
pub fn start() {
    inside::start();
}

/// The heap memory that `value` reaches through what it owns or shares, as [`measure`](crate::measure) counts it.
///
/// What only a raw pointer or a union leads to is counted as [guessed](Size::guessed_bytes), and makes
/// the result incomplete. So does a lock that is held, or a block from before [`start`].
pub fn measure<T: ?Sized>(value: &T) -> Size {
    inside::measure(value).unwrap_or_else(size_with_gap)
}

/// The graph of what [`measure`] counts, with the names of types and fields.
pub fn capture<T: ?Sized>(value: &T) -> Graph {
    inside::capture(value).unwrap_or_else(graph_with_gap)
}

/// Tells a walk by types what `value` reaches. It is what `#[walk(native)]` calls.
///
/// What the rest of the walk reaches too counts once. Each call reads the process's map of
/// memory, so prefer one field around a collection to a field in each of its elements.
pub fn walk<T: ?Sized>(value: &T, visit: &mut Visit<'_>) {
    if visit.may_go_on() {
        inside::walk(value, visit).unwrap_or_else(|reason| visit.gap(reason, value));
    }
}

/// The graph of every block, from statics, thread-locals and stacks. What none of those reaches
/// stands under the root `(unreachable)`.
///
/// This thread reads a forked copy of the process, so the others pause only for the fork.
/// Add the graph to a file with [`snapshot::append`](crate::snapshot::append).
pub fn capture_process() -> Graph {
    inside::capture_process().unwrap_or_else(graph_with_gap)
}

/// Whether [`capture_process`] has any to go by.
#[cfg(feature = "watch")]
pub(crate) fn knows_blocks() -> bool {
    #[cfg(has_registry)]
    return inside::knows_blocks();
    #[cfg(not(has_registry))]
    false
}

/// Any value, for the assertions: `assert_size!(native::value(&cache), <= 4096)`.
pub fn value<T: ?Sized>(value: &T) -> Value<'_, T> {
    Value(value)
}

/// See [`value`]. Its retained size is its whole size, since no other owner is known.
#[derive(Debug)]
pub struct Value<'v, T: ?Sized>(pub(crate) &'v T);

fn size_with_gap(reason: GapReason) -> Size {
    let mut size = Size::default();
    size.end_with(reason);
    size
}

fn graph_with_gap(reason: GapReason) -> Graph {
    GraphBuilder::finish_walk(Err(reason), Size::default())
}
