//! Tells a running program how big a value is, what keeps it alive, and what grew.
#![deny(unsafe_code)]

mod memory;
mod model;

pub use memory::{Address, Memory, RangeError, ReadError, Source, StaticRanges};
pub use model::{
    Fault, Field, Gap, GapReason, Header, Kind, Location, Referrer, Runtime, Size, Skip, SkipReason, Visitor,
};
