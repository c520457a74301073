//! The guarded read.

use std::cell::Cell;
use std::ffi::c_void;
use std::ptr;

use heapwalk::{Address, Memory, Source};

use crate::boundary::{Result, Status, call, required};

thread_local! {
    /// What the walk reads through whose callback this thread is in, or null.
    static OF_WALK: Cell<*const Memory> = const { Cell::new(ptr::null()) };
}

/// Runs a call into C, which cannot unwind. Its reads use `memory`, and so need
/// not each ask the kernel whether the guard is in place.
#[inline]
pub fn lending<T>(memory: &Memory, callback: impl FnOnce() -> T) -> T {
    let outer = OF_WALK.replace(memory);
    let result = callback();
    OF_WALK.set(outer);
    result
}

/// `out` may be uninitialised, or overlap the source, so it is never a Rust slice.
///
/// # Safety
/// `out` has room for `length` bytes.
unsafe fn copy<const PIECE: usize>(from: Address, out: *mut u8, length: usize) -> Result<()> {
    // SAFETY: `lending` borrows it for as long as it is there.
    let lent = unsafe { OF_WALK.get().as_ref() };
    let mut buffer = [0; PIECE];
    for offset in (0..length).step_by(PIECE) {
        let (from, piece) = (from.plus(offset as u64), &mut buffer[..(length - offset).min(PIECE)]);
        match lent {
            Some(memory) => memory.read_afresh(from, piece)?,
            None => Source::guarded().read(from, piece)?,
        }
        // SAFETY: our caller's promise.
        unsafe { out.add(offset).copy_from_nonoverlapping(piece.as_ptr(), piece.len()) };
    }
    Ok(())
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapwalk_read(address: *const c_void, out: *mut u8, length: usize) -> Status {
    call(|| {
        required((length == 0 || !out.is_null()).then_some(()), "out")?;
        // Clearing a large buffer would cost more than a short read.
        let copy = if length <= 64 { copy::<64> } else { copy::<4096> };
        // SAFETY: the header asks that `out` have room for `length` bytes.
        unsafe { copy(address.into(), out, length) }
    })
}
