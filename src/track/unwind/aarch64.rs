//! Unwinds AArch64 at about the cost of following frame pointers, with or without them.
//!
//! A function saves its return address anywhere in its frame, so that place does not tell where the frame ends.
//! The last stack's frames are therefore never reused, as they are on x86-64.

use std::arch::asm;

use gimli::{AArch64, CfaRule, RegisterRule, Vendor};

use super::frame_rules::{self, OTHER, OUTERMOST, Row};
use super::known_stack::KnownStack;
use super::trail::{Place, Trail};

pub(super) const VENDOR: Vendor = Vendor::AArch64;

/// A rule's code is these two flags, and above them two lengths in words. A frame pointer is saved just under its return address.
const IS_BY_FRAME_POINTER: u64 = 1;
const SAVES_FRAME_POINTER: u64 = 2;
const LENGTH_BITS: u32 = 14;

pub(super) fn code_of(row: &Row) -> Option<u64> {
    let (RegisterRule::Offset(saved_at @ ..0), &CfaRule::RegisterAndOffset { register, offset }) =
        (row.register(AArch64::X30), row.cfa())
    else {
        return matches!(row.register(AArch64::X30), RegisterRule::Undefined).then_some(OUTERMOST);
    };
    let (saves, lowest) = match row.register(AArch64::X29) {
        RegisterRule::Undefined | RegisterRule::SameValue => (0, saved_at),
        RegisterRule::Offset(at) if at == saved_at - 8 => (SAVES_FRAME_POINTER, at),
        _ => return None,
    };
    let base = [AArch64::SP, AArch64::X29].iter().position(|&known| known == register)? as u64;
    let words = |bytes: i64| {
        (bytes % 8 == 0 && (1..1 << LENGTH_BITS).contains(&(bytes / 8))).then_some(bytes as u64 / 8)
    };
    (-lowest <= offset).then_some(())?;
    Some((words(offset)? << LENGTH_BITS | words(-saved_at)?) << 2 | saves | (base * IS_BY_FRAME_POINTER))
}

/// Returns false if some frame needs more than a rule's code can say.
#[inline(never)]
pub(super) fn unwind(trail: &mut Trail, stack: &mut KnownStack) -> bool {
    let (mut ip, mut sp, mut fp): (usize, usize, usize);
    // SAFETY: it only copies registers. Naming x30 makes this function save its return address first.
    unsafe {
        asm!(
            "mov x1, sp", "mov x2, x29", "adr x0, .",
            out("x0") ip, out("x1") sp, out("x2") fp, out("x30") _, options(nomem, preserves_flags),
        );
    }
    let Some(top) = stack.top_above(sp) else { return false };
    trail.forget_kept();
    loop {
        let code = match frame_rules::code_at(ip, frame_rules::likely_code_at(ip)) {
            OUTERMOST => return true,
            OTHER => return false,
            code => code,
        };
        let [bytes, saved_at] =
            [code >> 2 >> LENGTH_BITS, (code >> 2) % (1 << LENGTH_BITS)].map(|words| 8 * words as usize);
        let base = if code & IS_BY_FRAME_POINTER == 0 { sp } else { fp };
        if base < sp || base > top.saturating_sub(bytes) {
            return false;
        }
        sp = base + bytes;
        // SAFETY: a rule's words lie within its frame, which lies in the part of this thread's stack that is in use.
        unsafe {
            ip = without_signature(load(sp - saved_at));
            if code & SAVES_FRAME_POINTER != 0 {
                fp = load(sp - saved_at - 8);
            }
        }
        if ip == 0 || !trail.add_outer(Place::UNKNOWN, ip) {
            return true;
        }
    }
}

/// # Safety
/// The word is readable.
#[inline(always)]
unsafe fn load(address: usize) -> usize {
    let word;
    // SAFETY: in assembly a load needs no provenance, and gives some number even where nothing was written.
    unsafe {
        asm!("ldr {}, [{}]", lateout(reg) word, in(reg) address, options(pure, readonly, nostack, preserves_flags))
    };
    word
}

/// Code with branch protection signs the return addresses that it saves.
#[inline(always)]
fn without_signature(mut address: usize) -> usize {
    // SAFETY: this is `xpaclri`, which changes only x30, and does nothing on a processor that cannot sign.
    unsafe { asm!("hint 7", inout("x30") address, options(pure, nomem, nostack, preserves_flags)) };
    address
}
