//! Unwinds x86-64 at about the cost of following frame pointers, with or without them.

use std::arch::asm;

use gimli::{CfaRule, RegisterRule, Vendor, X86_64};

use super::frame_rules::{self, OTHER, OUTERMOST, Row};
use super::known_stack::KnownStack;
use super::trail::{Place, Trail};

pub(super) const VENDOR: Vendor = Vendor::Default;

#[derive(Clone, Copy)]
enum FrameRule {
    ByFramePointer,
    /// The frame ends so many bytes up. Unless `saved_bp` is 0, the caller's `rbp` lies that far before its end.
    ByStackPointer {
        bytes: usize,
        saved_bp: usize,
    },
    Outermost,
    Other,
}

impl FrameRule {
    fn code(self) -> u64 {
        match self {
            Self::ByFramePointer => 1,
            Self::Outermost => OUTERMOST,
            Self::Other => OTHER,
            Self::ByStackPointer { bytes, saved_bp } => (bytes << 8 | saved_bp) as u64,
        }
    }

    #[inline(always)]
    fn of_code(code: u64) -> Self {
        match code {
            1 => Self::ByFramePointer,
            256.. => Self::ByStackPointer { bytes: code as usize >> 8, saved_bp: code as usize & 0xff },
            OUTERMOST => Self::Outermost,
            _ => Self::Other,
        }
    }

    #[inline(always)]
    fn at(address: usize) -> Self {
        match frame_rules::likely_code_at(address) {
            code if code == Self::ByFramePointer.code() => Self::ByFramePointer,
            likely => Self::of_code(frame_rules::code_at(address, likely)),
        }
    }
}

pub(super) fn code_of(row: &Row) -> Option<u64> {
    let saved_bp = match row.register(X86_64::RBP) {
        RegisterRule::Undefined | RegisterRule::SameValue => 0,
        RegisterRule::Offset(offset @ -255..=-16) => -offset as usize,
        _ => return None,
    };
    let rule = match (row.register(X86_64::RA), row.cfa()) {
        (RegisterRule::Undefined, _) => Some(FrameRule::Outermost),
        (RegisterRule::Offset(-8), &CfaRule::RegisterAndOffset { register, offset }) => {
            match (register, offset) {
                (X86_64::RBP, 16) if saved_bp == 16 => Some(FrameRule::ByFramePointer),
                (X86_64::RSP, 8..0x40_0000) if saved_bp <= offset as usize => {
                    Some(FrameRule::ByStackPointer { bytes: offset as usize, saved_bp })
                }
                _ => None,
            }
        }
        _ => None,
    };
    rule.map(FrameRule::code)
}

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
            match FrameRule::at(ip) {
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
