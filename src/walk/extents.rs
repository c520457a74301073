//! Checks the lengths that large objects claim.

use super::scratch::Scratch;
use crate::memory::{Address, Memory, RangeSet};
use crate::model::{Fault, GapReason, Header};

/// Objects below this size are believed.
pub(super) const LARGE: u64 = 2048;

/// Checks that an object ends where it can, at the cost of reading its last
/// byte. Of a static not even that is read.
pub(super) fn check_length(
    header: &Header,
    address: Address,
    memory: &Memory,
    images: &RangeSet,
) -> Result<(), Fault> {
    /// No processor has more address bits for a process.
    const ADDRESS_SPACE: u64 = 1 << 56;
    if header.bytes < LARGE {
        return Ok(());
    }
    let last = header.start(address).plus(header.bytes - 1);
    let is_possible = if header.bytes >= ADDRESS_SPACE {
        false
    } else if header.is_scattered() {
        true
    } else if header.is_static() {
        images.contains(last) || !images.contains(address)
    } else {
        memory.read(last, &mut [0]).is_ok()
    };
    if is_possible { Ok(()) } else { Err(Fault::bad_length(header.bytes)) }
}

/// The memory of the large objects met so far. In a corrupt heap every word
/// could begin an array that spans all the others, and scanning them all would
/// take quadratic time.
#[derive(Debug, Default)]
pub(super) struct Extents(RangeSet);

impl Extents {
    /// Whether the memory was unclaimed.
    pub(super) fn claim(
        &mut self,
        start: Address,
        bytes: u64,
        scratch: &mut Scratch,
    ) -> Result<bool, GapReason> {
        const BYTES_IN_A_HALF_FULL_PAGE: usize = 40;
        let range = start..start.plus(bytes);
        if self.0.overlaps(&range) {
            return Ok(false);
        }
        scratch.charge(BYTES_IN_A_HALF_FULL_PAGE)?;
        self.0.insert(range).map_err(|_| GapReason::OutOfMemory)?;
        Ok(true)
    }
}
