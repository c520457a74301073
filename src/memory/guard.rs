//! The safe face of `cbits/`.
#![allow(unsafe_code)]

use std::arch::asm;
use std::marker::PhantomData;

use super::{Address, Head};

unsafe extern "C" {
    safe fn heapwalk_guard_arm() -> bool;
    #[cfg(feature = "watch")]
    safe fn heapwalk_guard_forget();
    // Called from assembly: a direct call that keeps most registers is much cheaper
    // than one through the global offset table that keeps none.
    fn heapwalk_guard_head();
    fn heapwalk_guard_copy();
    fn heapwalk_guard_word();
}

/// Proof that a fault in the guarded load is recovered. Signal masks belong to
/// a thread, so it cannot leave the one that made it.
#[derive(Debug)]
pub(super) struct Guard(PhantomData<*const ()>);

impl Guard {
    pub(super) fn arm() -> Option<Self> {
        heapwalk_guard_arm().then_some(Self(PhantomData))
    }

    #[inline(always)]
    pub(super) fn head(&self, from: Address, out: &mut Head) -> bool {
        let is_read: u32;
        // SAFETY: the routine writes six words, which is all of `out`, and only
        // the registers named. It reads `from` in assembly, where no value of a
        // Rust type is assumed, and `self` proves that a fault returns 0.
        unsafe {
            asm!("call {}", sym heapwalk_guard_head, in("rdi") out.as_mut_ptr(), in("rsi") from.get(), out("eax") is_read, out("xmm0") _);
        }
        is_read != 0
    }

    #[inline(always)]
    pub(super) fn word(&self, from: Address) -> Option<u64> {
        let (is_read, word): (u32, u64);
        // SAFETY: as in `head`; the routine writes no memory.
        unsafe {
            asm!("call {}", sym heapwalk_guard_word, inout("rdx") from.get() => word, out("eax") is_read)
        };
        (is_read != 0).then_some(word)
    }

    #[inline(always)]
    pub(super) fn copy(&self, from: Address, out: &mut [u8]) -> bool {
        let is_read: u32;
        // SAFETY: as in `head`; the routine writes at most `out.len()` bytes.
        unsafe {
            asm!(
                "call {}", sym heapwalk_guard_copy,
                inout("rdi") out.as_mut_ptr() => _, inout("rsi") from.get() => _, inout("rdx") out.len() => _,
                out("eax") is_read, out("xmm0") _,
            );
        }
        is_read != 0
    }
}

/// For a child that has put back the default actions of all faults. The next walk installs the handler again.
#[cfg(feature = "watch")]
pub(crate) fn install_guard_anew() {
    heapwalk_guard_forget();
}

/// Starts loading `address` into the processor's cache.
#[inline(always)]
pub(crate) fn prefetch(address: Address) {
    use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
    // SAFETY: every x86-64 has the instruction, and it faults on no address.
    unsafe { _mm_prefetch(address.get() as *const i8, _MM_HINT_T0) }
}
