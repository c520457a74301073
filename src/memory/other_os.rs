//! Stands where `linux.rs` would on systems whose memory we cannot read.

use super::{Address, ReadError};

pub(super) fn read_pieces(_: &[Address], _: &mut [u8]) -> Result<usize, ReadError> {
    Err(ReadError::Unsupported)
}
