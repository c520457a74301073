//! Unwinds x86-64 at about the cost of following frame pointers, with or without them.

use std::arch::asm;
use std::mem::MaybeUninit;

use super::mix;
use super::steps::{self, Step};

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

/// How many returns there are, and their hash. `None` if some frame needs more than a [`Step`].
#[inline(always)]
pub(super) fn unwind(returns: &mut [usize], (bottom, top): (usize, usize)) -> Option<(usize, u64)> {
    let (mut ip, mut sp, mut bp): (usize, usize, usize);
    // SAFETY: it only copies registers. The outputs are named, so none is `rbp` itself.
    unsafe {
        asm!("lea rax, [rip]", "mov rcx, rsp", "mov rdx, rbp", out("rax") ip, out("rcx") sp, out("rdx") bp, options(nomem, preserves_flags));
    }
    // If the main thread's stack has no limit, other memory can lie within its bounds.
    let lowest = Some(sp).filter(|sp| (bottom..top).contains(sp) && top - sp < 1 << 30)?;
    let room = (top - lowest).checked_sub(8)?;
    let load = |address: usize| {
        (address.wrapping_sub(lowest) <= room).then(|| {
            let word: usize;
            // SAFETY: it lies in the part of this thread's stack that is in use. In assembly, the
            // load needs no provenance, and a wrong step can only give a wrong number.
            unsafe { asm!("mov {}, [{}]", lateout(reg) word, in(reg) address, options(readonly, nostack, preserves_flags)) };
            word
        })
    };
    let mut hash = 0;
    for (length, slot) in returns.iter_mut().enumerate() {
        let frame = match steps::at(ip) {
            Step::ByFramePointer => {
                let frame = bp.wrapping_add(16);
                bp = load(bp)?;
                frame
            }
            Step::ByStackPointer { bytes, saved_bp } => {
                let frame = sp + bytes;
                bp = if saved_bp == 0 { bp } else { load(frame.wrapping_sub(saved_bp))? };
                frame
            }
            Step::Outermost => return Some((length, hash)),
            Step::Other => return None,
        };
        (ip, sp) = (load(frame.wrapping_sub(8)).filter(|_| frame > sp)?, frame);
        (*slot, hash) = (ip, mix(hash, ip));
    }
    Some((returns.len(), hash))
}
