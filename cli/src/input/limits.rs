//! How large a file may claim to be. `docs/analyzer.md` lists these.

use heapwalk::toolkit::build::Names;
use heapwalk::toolkit::text::Grouped;

use super::{Problem, Result};

pub(crate) const NODES: u64 = 1_000_000_000;
pub(crate) const EDGES: u64 = 4_000_000_000;
/// A reader adds a few names of its own.
pub(crate) const NAMES: u64 = Names::MOST as u64 / 2;
/// Of one string, or one header.
pub(crate) const TEXT_BYTES: u64 = 256 << 20;

pub(crate) fn check(count: u64, limit: u64, what: &str, offset: u64) -> Result<u64> {
    if count <= limit {
        return Ok(count);
    }
    Err(Problem::Damaged(
        offset,
        format!("{} {what} are more than the limit of {}", Grouped(count), Grouped(limit)),
    ))
}
