//! Stands where `inside/` would on systems that have no registry of blocks.

use crate::graph::Graph;
use crate::model::{GapReason, Size};

pub(super) fn start() {}

pub(super) fn measure<T: ?Sized>(_: &T) -> Result<Size, GapReason> {
    Err(GapReason::Unsupported)
}

pub(super) fn capture<T: ?Sized>(_: &T) -> Result<Graph, GapReason> {
    Err(GapReason::Unsupported)
}

pub(super) fn walk<T: ?Sized>(_: &T, _: &mut crate::value::Visit<'_>) -> Result<(), GapReason> {
    Err(GapReason::Unsupported)
}

pub(super) fn capture_process() -> Result<Graph, GapReason> {
    Err(GapReason::Unsupported)
}
