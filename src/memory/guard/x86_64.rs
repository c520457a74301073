//! The calls of `cbits/load_x86_64.S`.

use std::arch::asm;

use super::{Guard, heapwalk_guard_copy, heapwalk_guard_head, heapwalk_guard_word};
use crate::memory::{Address, Head};

impl Guard {
    #[inline(always)]
    pub(in crate::memory) fn head(&self, from: Address, out: &mut Head) -> bool {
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
    pub(in crate::memory) fn word(&self, from: Address) -> Option<u64> {
        let (is_read, word): (u32, u64);
        // SAFETY: as in `head`; the routine writes no memory.
        unsafe {
            asm!("call {}", sym heapwalk_guard_word, inout("rdx") from.get() => word, out("eax") is_read)
        };
        (is_read != 0).then_some(word)
    }

    #[inline(always)]
    pub(in crate::memory) fn copy(&self, from: Address, out: &mut [u8]) -> bool {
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

/// Starts loading `address` into the processor's cache.
#[inline(always)]
pub(crate) fn prefetch(address: Address) {
    use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
    // SAFETY: every x86-64 has the instruction, and it faults on no address.
    unsafe { _mm_prefetch(address.get() as *const i8, _MM_HINT_T0) }
}
