//! Where the program and its shared libraries lie.
//!
//! The loader tells, under a lock. A forked child inherits that lock as it was, perhaps
//! held by a thread that the child does not have. So a child reads the loader's list itself.
#![allow(unsafe_code)]

use std::ffi::{c_int, c_void};
use std::ops::Range;
use std::slice;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use super::link_map;
use crate::memory::{Address, Source};

/// The process that loaded this library. Any other was forked from it.
static FIRST_PROCESS: AtomicU32 = AtomicU32::new(0);

#[used]
#[unsafe(link_section = ".init_array")]
static AT_LOADING: extern "C" fn() = {
    extern "C" fn note_process() {
        FIRST_PROCESS.store(std::process::id(), Relaxed);
    }
    note_process
};

pub(in crate::memory) fn image_segments() -> Vec<Range<Address>> {
    if FIRST_PROCESS.load(Relaxed) == std::process::id() {
        ask_the_loader()
    } else {
        // SAFETY: it only looks up numbers that the kernel gave the program.
        let [headers, count] =
            [libc::AT_PHDR, libc::AT_PHNUM].map(|key| unsafe { libc::getauxval(key) } as _);
        let headers = Address::new(headers);
        // The guard installs a handler, so it serves only where the system call is denied.
        let is_allowed = Source::system_calls().read(headers, &mut [0]).is_ok();
        let source = if is_allowed { Source::system_calls() } else { Source::guarded() };
        link_map::segments(&source.open(), headers, count)
    }
}

fn ask_the_loader() -> Vec<Range<Address>> {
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_list_read_without_the_lock_is_the_loaders() {
        // SAFETY: as above.
        let [headers, count] =
            [libc::AT_PHDR, libc::AT_PHNUM].map(|key| unsafe { libc::getauxval(key) } as _);
        assert_eq!(FIRST_PROCESS.load(Relaxed), std::process::id());
        assert_eq!(
            link_map::segments(&Source::system_calls().open(), Address::new(headers), count),
            ask_the_loader()
        );
    }
}
