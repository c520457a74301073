//! Unwinds x86-64 at about the cost of following frame pointers, with or without them.

use std::arch::asm;

use super::frame_rules::{self, FrameRule};
use super::known_stack::KnownStack;
use super::trail::{Place, Trail};

/// Returns false if some frame needs more than a [`FrameRule`].
#[inline(never)]
pub(super) fn unwind(trail: &mut Trail, stack: &mut KnownStack) -> bool {
    let (mut ip, mut sp, mut bp): (usize, usize, usize);
    // SAFETY: it only copies registers. The outputs are named, so none is `rbp` itself.
    unsafe {
        asm!("lea rax, [rip]", "mov rcx, rsp", "mov rdx, rbp", out("rax") ip, out("rcx") sp, out("rdx") bp, options(nomem, preserves_flags));
    }
    let Some(top) = stack.top_above(sp) else { return false };
    let mut bp_from = 1;
    loop {
        let mut frame_pointer = 0;
        // SAFETY: each word lies between `sp` and `top`, in the part of this thread's stack that
        // is in use. A rule's `bytes` are at least 8, and at least its `saved_bp`.
        unsafe {
            match frame_rules::at(ip) {
                FrameRule::ByFramePointer if bp >= sp && bp <= top - 16 => {
                    (ip, sp, frame_pointer, bp_from, bp) =
                        (load::<8>(bp), bp + 16, bp_from, bp, load::<0>(bp));
                }
                FrameRule::ByStackPointer { bytes, saved_bp } if sp + bytes <= top => {
                    (ip, sp) = (load::<-8>(sp + bytes), sp + bytes);
                    if saved_bp != 0 {
                        (bp_from, bp) = (sp - saved_bp, load::<0>(sp - saved_bp));
                    }
                }
                FrameRule::Outermost => {
                    trail.forget_kept();
                    return true;
                }
                _ => return false,
            }
        }
        let place = Place { address: sp - 8, frame_pointer };
        // SAFETY: it reads places that this loop once found on this thread's stack, and none below `sp - 8`.
        let is_known = trail.goes_on_from(place, bp, |address| unsafe { load::<0>(address) });
        if is_known || !trail.add_outer(place, ip) {
            return true;
        }
    }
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
