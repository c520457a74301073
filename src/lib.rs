//! Tells a running program how big a value is, what keeps it alive, and what grew.
#![deny(unsafe_code)]

mod graph;
mod memory;
mod model;
mod runtime;
mod walk;

pub use graph::{CensusRow, Edge, Graph, Node, Path, Step};
pub use memory::{Address, Memory, RangeError, ReadError, Source, StaticRanges};
pub use model::{
    Fault, Field, Gap, GapReason, Header, Kind, Location, Referrer, Runtime, Size, Skip, SkipReason, Visitor,
};
pub use runtime::ghc;
pub use walk::{Branch, Closure, Pointer, Root, Shown, Statics, Trace, Tree, Walker};
