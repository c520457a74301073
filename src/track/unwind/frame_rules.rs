//! How to get from a return address to the caller's frame. Each is read once from `.eh_frame`.
//!
//! Code that is unloaded leaves its rules behind. Other code at its address then gets wrong
//! stacks, but no load leaves the stack.

use std::ffi::c_void;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use gimli::{BaseAddresses, EhFrame, EhFrameOffset, NativeEndian, Register, RegisterRule, UnwindContext};
use gimli::{UnwindContextStorage, UnwindSection, UnwindTableRow};

use super::fast::{VENDOR, code_of};

/// A rule is kept as a code, whose meaning is the processor's. These two mean the same on each.
pub(super) const OUTERMOST: u64 = 2;
pub(super) const OTHER: u64 = 3;

pub(super) type Row = UnwindTableRow<usize, OnStack>;

const SET_BITS: u32 = 14;
const CODE_BITS: u32 = 30;
/// Four ways of sets. An entry is the rest of an address above the code of its rule. No code is 0.
static KNOWN: [[AtomicU64; 1 << SET_BITS]; 4] = [const { [const { AtomicU64::new(0) }; 1 << SET_BITS] }; 4];

#[inline(always)]
fn set_and_tag(address: usize) -> (usize, u64) {
    (address % (1 << SET_BITS), (address as u64 >> SET_BITS) << CODE_BITS)
}

/// The code of its rule, if that is in the first way. Anything else gives a number that is too great for a code.
#[inline(always)]
pub(super) fn likely_code_at(address: usize) -> u64 {
    let (set, tag) = set_and_tag(address);
    KNOWN[0][set].load(Relaxed) ^ tag
}

#[inline(always)]
pub(super) fn code_at(address: usize, likely: u64) -> u64 {
    if likely >> CODE_BITS == 0 { likely } else { find(address) }
}

#[cold]
fn find(address: usize) -> u64 {
    let (set, tag) = set_and_tag(address);
    let set = KNOWN.each_ref().map(|way| &way[set]);
    let known = set.iter().map(|entry| entry.load(Relaxed) ^ tag).find(|code| code >> CODE_BITS == 0);
    known.unwrap_or_else(|| {
        let code = read(address).unwrap_or(OTHER);
        let free = set.iter().find(|entry| entry.load(Relaxed) == 0);
        free.unwrap_or(&set[(address >> SET_BITS) % set.len()]).store(tag | code, Relaxed);
        code
    })
}

/// So that reading allocates nothing.
pub(super) struct OnStack;

impl UnwindContextStorage<usize> for OnStack {
    type Rules = [(Register, RegisterRule<usize>); if cfg!(target_arch = "x86_64") { 17 } else { 24 }];
    type Stack = [UnwindTableRow<usize, Self>; 3];
}

unsafe extern "C" {
    fn _Unwind_Find_FDE(address: *const c_void, bases: &mut [usize; 3]) -> *const u8;
}

fn read(address: usize) -> Option<u64> {
    // A call can be a function's last instruction.
    let call = address.checked_sub(1)?;
    // SAFETY: it takes any address, and writes three words.
    let entry = unsafe { _Unwind_Find_FDE(std::ptr::without_provenance(call), &mut [0; 3]) };
    if entry.is_null() {
        return Some(OUTERMOST);
    }
    // SAFETY: an entry begins with its length, and with how far back its common part lies in the same
    // section. That is read-only, and stays loaded for as long as its code is on our stack.
    let (section, offset) = unsafe {
        let [length, back] = entry.cast::<[u32; 2]>().read_unaligned();
        let offset = usize::try_from(back as i32).ok()?.checked_sub(4).filter(|_| length != u32::MAX)?;
        (std::slice::from_raw_parts(entry.sub(offset), offset + 4 + length as usize), offset)
    };
    let (mut frames, bases) = (
        EhFrame::new(section, NativeEndian),
        BaseAddresses::default().set_eh_frame(section.as_ptr().addr() as u64),
    );
    frames.set_vendor(VENDOR);
    let entry = frames.fde_from_offset(&bases, EhFrameOffset(offset), EhFrame::cie_from_offset).ok()?;
    let mut context = UnwindContext::<usize, OnStack>::new_in();
    let row = entry.unwind_info_for_address(&frames, &bases, &mut context, call as u64).ok()?;
    code_of(row).filter(|_| !entry.is_signal_trampoline())
}
