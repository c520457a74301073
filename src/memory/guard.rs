//! The safe face of `cbits/`.
#![allow(unsafe_code)]

use std::marker::PhantomData;

use super::{Address, Head};

unsafe extern "C" {
    safe fn heapwalk_guard_pin();
    safe fn heapwalk_guard_arm() -> bool;
    fn heapwalk_guard_head(out: *mut Head, from: u64) -> bool;
    fn heapwalk_guard_copy(out: *mut u8, from: u64, length: usize) -> bool;
}

/// Proof that a fault in the guarded load is recovered. Signal masks belong to
/// a thread, so it cannot leave the one that made it.
#[derive(Debug)]
pub(super) struct Guard(PhantomData<*const ()>);

impl Guard {
    /// Does the part of set-up that takes the loader's lock.
    pub(super) fn prepare() {
        heapwalk_guard_pin();
    }

    pub(super) fn arm() -> Option<Self> {
        heapwalk_guard_arm().then_some(Self(PhantomData))
    }

    #[inline(always)]
    pub(super) fn head(&self, from: Address, out: &mut Head) -> bool {
        // SAFETY: the routine writes six words, which is all of `out`. It reads
        // `from` in assembly, where no value of a Rust type is assumed, and
        // `self` proves that a fault returns false.
        unsafe { heapwalk_guard_head(out, from.get()) }
    }

    #[inline]
    pub(super) fn copy(&self, from: Address, out: &mut [u8]) -> bool {
        // SAFETY: as in `head`; the routine writes at most `out.len()` bytes.
        unsafe { heapwalk_guard_copy(out.as_mut_ptr(), from.get(), out.len()) }
    }
}

/// Starts loading `address` into the processor's cache.
#[inline(always)]
pub(crate) fn prefetch(address: Address) {
    use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
    // SAFETY: every x86-64 has the instruction, and it faults on no address.
    unsafe { _mm_prefetch(address.get() as *const i8, _MM_HINT_T0) }
}
