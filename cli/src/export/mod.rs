//! Heaps and profiles as other files.

mod convert;
mod destination;
mod flame;
mod folded;

pub(crate) use convert::{Conversion, Format, convert};
pub(crate) use destination::Destination;
pub(crate) use flame::flame;
