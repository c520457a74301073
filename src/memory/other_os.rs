//! Stands where `linux/` would on systems whose memory we cannot read.

use super::{Address, ReadError};

pub(super) fn read_pieces(_: &[Address], _: &mut [u8]) -> Result<usize, ReadError> {
    Err(ReadError::Unsupported)
}

pub(super) fn image_segments() -> Vec<std::ops::Range<Address>> {
    Vec::new()
}
