//! Unwinds x86-64 at about the cost of following frame pointers, with or without them.

use std::arch::asm;
use std::mem::MaybeUninit;

use super::steps::{self, Step};
use super::{DEEPEST, Fingerprint};

/// Empty if the C library cannot tell.
#[cold]
pub(super) fn stack_bounds() -> (usize, usize) {
    let (mut attributes, mut start, mut length) = (MaybeUninit::uninit(), std::ptr::null_mut(), 0);
    // SAFETY: the attributes are read and destroyed only once the first call has initialised them.
    unsafe {
        if libc::pthread_getattr_np(libc::pthread_self(), attributes.as_mut_ptr()) == 0 {
            libc::pthread_attr_getstack(attributes.as_ptr(), &mut start, &mut length);
            libc::pthread_attr_destroy(attributes.as_mut_ptr());
        }
    }
    (start.addr(), start.addr() + length)
}

/// It leaves `length` as it is if some frame needs more than a [`Step`].
#[inline(never)]
pub(super) fn unwind(
    returns: &mut [usize; DEEPEST],
    (bottom, top): (usize, usize),
    length: &mut usize,
) -> Fingerprint {
    let (mut ip, mut sp, mut bp): (usize, usize, usize);
    // SAFETY: it only copies registers. The outputs are named, so none is `rbp` itself.
    unsafe {
        asm!("lea rax, [rip]", "mov rcx, rsp", "mov rdx, rbp", out("rax") ip, out("rcx") sp, out("rdx") bp, options(nomem, preserves_flags));
    }
    let mut fingerprint = Fingerprint::default();
    // If the main thread's stack has no limit, other memory can lie within its bounds.
    if !(bottom..top).contains(&sp) || top - sp >= 1 << 30 {
        return fingerprint;
    }
    for (place, slot) in returns.iter_mut().enumerate() {
        // SAFETY: each word lies between `sp` and `top`, in the part of this thread's stack that
        // is in use. A step's `bytes` are at least 8, and at least its `saved_bp`.
        (ip, sp, bp) = unsafe {
            match steps::at(ip) {
                Step::ByFramePointer if bp >= sp && bp <= top - 16 => (load::<8>(bp), bp + 16, load::<0>(bp)),
                Step::ByStackPointer { bytes, saved_bp } if sp + bytes <= top => {
                    let end = sp + bytes;
                    (load::<-8>(end), end, if saved_bp == 0 { bp } else { load::<0>(end - saved_bp) })
                }
                Step::Outermost => {
                    *length = place;
                    return fingerprint;
                }
                _ => return fingerprint,
            }
        };
        (*slot, fingerprint) = (ip, fingerprint.with((place, ip)));
    }
    *length = DEEPEST;
    fingerprint
}

/// # Safety
/// The word at that offset is readable.
#[inline(always)]
unsafe fn load<const OFFSET: isize>(address: usize) -> usize {
    let word;
    // SAFETY: in assembly a load needs no provenance, and gives some number even where nothing was written.
    unsafe {
        asm!("mov {}, [{} + {}]", lateout(reg) word, in(reg) address, const OFFSET, options(pure, readonly, nostack, preserves_flags));
    }
    word
}
