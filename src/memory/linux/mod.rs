//! Reads our own process through the kernel.
#![allow(unsafe_code)]

mod images;
mod link_map;

use std::{io, ptr};

pub(super) use images::image_segments;

use super::batched::BATCH;
use super::{Address, ReadError};

/// Fills `out` from equal pieces that begin at `starts`, in one system call.
/// Returns how many pieces, from the first on, were readable.
pub(super) fn read_pieces(starts: &[Address], out: &mut [u8]) -> Result<usize, ReadError> {
    let piece = out.len() / starts.len();
    let mut remote = [libc::iovec { iov_base: ptr::null_mut(), iov_len: piece }; BATCH];
    let mut count = 0;
    for (vector, start) in remote.iter_mut().zip(starts) {
        let Ok(start) = usize::try_from(start.get()) else { break };
        vector.iov_base = ptr::without_provenance_mut(start);
        count += 1;
    }
    let local = libc::iovec { iov_base: out.as_mut_ptr().cast(), iov_len: out.len() };
    // SAFETY: the kernel writes only within `local`, which is `out`, and checks
    // the first `count` vectors of `remote` itself. The process goes by this
    // thread's id, since its first thread may have exited. That is asked for each
    // time, so that a forked child never reads its parent.
    let copied = unsafe {
        libc::process_vm_readv(libc::syscall(libc::SYS_gettid) as _, &local, 1, remote.as_ptr(), count, 0)
    };
    match (usize::try_from(copied), io::Error::last_os_error().raw_os_error()) {
        (Ok(copied), _) => Ok(copied / piece),
        (Err(_), Some(libc::EFAULT)) => Ok(0),
        (Err(_), errno) => Err(ReadError::Denied { errno: errno.unwrap_or(0) }),
    }
}
