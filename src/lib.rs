//! Tells a running program how big a value is, and what keeps it alive.
//!
//! # Rust values
//!
//! Derive [`Walk`], then [`measure`], [`retained`], [`capture`] or [`assert_size!`].
//!
//! ```
//! use std::sync::Arc;
//!
//! #[derive(heapwalk::Walk)]
//! struct Cache {
//!     names: Vec<Arc<str>>,
//! }
//!
//! let name: Arc<str> = "heapwalk".into();
//! let cache = Cache { names: vec![name.clone(), name.clone()] };
//! # if cfg!(not(target_pointer_width = "64")) { return }
//! assert_eq!(heapwalk::measure(&cache).bytes(), 32 + 24);
//! assert_eq!(heapwalk::retained(&cache).bytes(), 32); // `name` keeps the text alive
//! heapwalk::assert_size!(cache, <= 64);
//! ```
//!
//! # The heap of another runtime
//!
//! A [`Runtime`] says how heap objects are laid out: write one, or
//! declare a [`table`]. A [`Walker`]
//! then gives a [`Size`], a [`Graph`] or a view of one [`Closure`], from any
//! address at all: what cannot be read is a [`Gap`], never a crash.
//!
//! ```
//! use heapwalk::{Address, Fault, Field, Header, Kind, Memory, Runtime, Visitor, Walker};
//!
//! /// Every object is a cell of two words: a number, and the next cell or 0.
//! struct Cells;
//!
//! impl Runtime for Cells {
//!     type Cache = ();
//!
//!     fn header(&self, _: &mut (), _: &Memory, _: Address) -> Result<Header, Fault> {
//!         Ok(Header::new(Kind::Record, 0, 16))
//!     }
//!
//!     fn pointers(&self, _: &mut (), memory: &Memory, cell: Address, visitor: &mut impl Visitor) -> Result<(), Fault> {
//!         match memory.word(cell.plus(8))? {
//!             0 => {}
//!             next => visitor.pointer(Field::numbered(0), Address::new(next)),
//!         }
//!         Ok(())
//!     }
//!
//!     fn type_name(&self, _: &Memory, _: u64) -> String {
//!         "Cell".to_owned()
//!     }
//! }
//!
//! # if cfg!(not(all(target_os = "linux", target_pointer_width = "64"))) { return }
//! let last = vec![2, 0u64];
//! let first = vec![1, Address::from(last.as_ptr()).get()];
//! let (first, last) = (Address::from(first.as_ptr()), Address::from(last.as_ptr()));
//!
//! let walker = Walker::new(Cells);
//! assert_eq!(walker.measure([first]).bytes(), 32);
//! assert_eq!(walker.retained(first, [last]).bytes(), 16);
//!
//! let graph = walker.capture([first]);
//! assert_eq!(graph.node_at(last).unwrap().path().to_string(), "root -> Cell\n0 -> Cell");
//!
//! let wild = walker.measure([Address::new(0x1000)]);
//! assert_eq!(wild.gaps()[0].to_string(), "unreadable memory at 0x1000");
//! ```
#![deny(unsafe_code)]

mod assert;
mod capture;
// Without their features, parts of these two have no user.
#[cfg_attr(
    not(all(feature = "toolkit", feature = "track")),
    allow(dead_code, unreachable_pub, unused_imports)
)]
mod graph;
mod memory;
mod model;
#[cfg(feature = "native")]
#[cfg_attr(not(feature = "toolkit"), allow(unreachable_pub))]
pub mod native;
#[cfg_attr(
    not(all(feature = "toolkit", feature = "track")),
    allow(dead_code, unreachable_pub, unused_imports)
)]
mod profile;
mod runtime;
#[cfg(feature = "snapshot")]
pub mod snapshot;
#[cfg(feature = "toolkit")]
pub mod toolkit;
#[cfg(feature = "track")]
pub mod track;
mod value;
mod walk;
#[cfg(feature = "watch")]
pub mod watch;

#[doc(hidden)]
pub use assert::for_macros as __macros;
pub use assert::{Subject, ValueAt};
pub use capture::{Trace, capture, capture_with_excerpts};
pub use graph::{Call, CensusRow, Edge, Graph, Growth, Leaks, Node, OutOfMemory, Path, Step, Suspect};
#[cfg(feature = "derive")]
pub use heapwalk_derive::Walk;
pub use memory::{Address, Memory, RangeError, ReadError, Source, StaticRanges};
pub use model::{
    Buffer, CountingRuntime, Elements, Fault, Field, Gap, GapReason, Header, Kind, Location, Referrer,
    Runtime, Size, Skip, SkipReason, TypeHint, Visitor,
};
pub use runtime::table;
// Only the packages for these runtimes can give their layouts.
#[doc(hidden)]
pub use runtime::{cpython, ghc, ocaml};
pub use value::{Block, Breakdown, FieldSize, Owners, ValueWalker, Visit, Walk, measure, retained};
pub use walk::{Branch, Closure, Pointer, Root, Shown, Statics, Tree, Walker};

#[cfg(all(doctest, feature = "derive", feature = "track"))]
mod pages {
    #[doc = include_str!("../README.md")]
    struct Readme;
    #[doc = include_str!("../docs/assertions.md")]
    struct Assertions;
    #[cfg(feature = "native")]
    #[doc = include_str!("../docs/native.md")]
    struct Native;
    #[cfg(feature = "watch")]
    #[doc = include_str!("../docs/production.md")]
    struct Production;
    #[doc = include_str!("../docs/rust.md")]
    struct Rust;
    #[doc = include_str!("../docs/profiles.md")]
    struct Profiles;
    #[doc = include_str!("../docs/tracking.md")]
    struct Tracking;
}
