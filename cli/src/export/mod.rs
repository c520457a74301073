//! Heaps and profiles as other files.

mod convert;
mod flame;
mod folded;
mod replace;

pub(crate) use convert::convert;
pub(crate) use flame::flame;
pub(crate) use replace::replace;
