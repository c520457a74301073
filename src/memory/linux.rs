//! What the kernel and the loader tell us about our own process.
#![allow(unsafe_code)]

use std::ffi::{c_int, c_void};
use std::ops::Range;
use std::{io, ptr, slice};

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
    // the first `count` vectors of `remote` itself. The pid is asked for each
    // time, so that a forked child never reads its parent.
    let copied = unsafe { libc::process_vm_readv(libc::getpid(), &local, 1, remote.as_ptr(), count, 0) };
    match (usize::try_from(copied), io::Error::last_os_error().raw_os_error()) {
        (Ok(copied), _) => Ok(copied / piece),
        (Err(_), Some(libc::EFAULT)) => Ok(0),
        (Err(_), errno) => Err(ReadError::Denied { errno: errno.unwrap_or(0) }),
    }
}

/// The segments of the program and of its shared libraries. Takes the loader's lock.
pub(super) fn image_segments() -> Vec<Range<Address>> {
    unsafe extern "C" fn collect(image: *mut libc::dl_phdr_info, _: usize, out: *mut c_void) -> c_int {
        // SAFETY: the loader passes a valid record, and `out` is the vector below.
        let (image, out) = unsafe { (&*image, &mut *out.cast::<Vec<Range<Address>>>()) };
        if image.dlpi_phdr.is_null() {
            return 0;
        }
        // SAFETY: the record's `dlpi_phnum` headers stay mapped during the callback.
        let headers = unsafe { slice::from_raw_parts(image.dlpi_phdr, image.dlpi_phnum.into()) };
        for header in headers.iter().filter(|header| header.p_type == libc::PT_LOAD) {
            let start = Address::new(image.dlpi_addr.wrapping_add(header.p_vaddr) as _);
            out.push(start..start.plus(header.p_memsz as _));
        }
        0
    }

    let mut segments: Vec<Range<Address>> = Vec::new();
    // SAFETY: `collect` gets the type that it expects, and does not keep it.
    unsafe { libc::dl_iterate_phdr(Some(collect), (&raw mut segments).cast()) };
    segments
}
