//! The calls of `cbits/load_aarch64.S`. A linker may put in a jump of its own, which changes x16 and x17.

use std::arch::asm;

use super::{Guard, heapwalk_guard_copy, heapwalk_guard_head, heapwalk_guard_word};
use crate::memory::{Address, Head};

impl Guard {
    #[inline(always)]
    pub(in crate::memory) fn head(&self, from: Address, out: &mut Head) -> bool {
        let is_read: usize;
        // SAFETY: the routine writes six words, which is all of `out`, and only
        // the registers named. It reads `from` in assembly, where no value of a
        // Rust type is assumed, and `self` proves that a fault returns 0.
        unsafe {
            asm!(
                "bl {}", sym heapwalk_guard_head, inout("x0") out.as_mut_ptr().expose_provenance() => is_read,
                in("x1") from.get(), out("x9") _, out("x10") _, out("x16") _, out("x17") _, out("x30") _,
            );
        }
        is_read != 0
    }

    #[inline(always)]
    pub(in crate::memory) fn word(&self, from: Address) -> Option<u64> {
        let (is_read, word): (usize, u64);
        // SAFETY: as in `head`; the routine writes no memory.
        unsafe {
            asm!(
                "bl {}", sym heapwalk_guard_word, out("x0") is_read, inout("x1") from.get() => word,
                out("x16") _, out("x17") _, out("x30") _,
            );
        }
        (is_read != 0).then_some(word)
    }

    #[inline(always)]
    pub(in crate::memory) fn copy(&self, from: Address, out: &mut [u8]) -> bool {
        let is_read: usize;
        // SAFETY: as in `head`; the routine writes at most `out.len()` bytes.
        unsafe {
            asm!(
                "bl {}", sym heapwalk_guard_copy, inout("x0") out.as_mut_ptr().expose_provenance() => is_read,
                inout("x1") from.get() => _, inout("x2") out.len() => _,
                out("x9") _, out("x10") _, out("x16") _, out("x17") _, out("x30") _,
            );
        }
        is_read != 0
    }
}

/// Starts loading `address` into the processor's cache.
#[inline(always)]
pub(crate) fn prefetch(address: Address) {
    // SAFETY: it faults on no address, and changes nothing.
    unsafe { asm!("prfm pldl1keep, [{}]", in(reg) address.get(), options(nomem, nostack, preserves_flags)) }
}
