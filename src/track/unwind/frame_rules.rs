//! How to get from a return address to the caller's frame. Each is read once from `.eh_frame`.
//!
//! Code that is unloaded leaves its rules behind. Other code at its address then gets wrong
//! stacks, but no load leaves the stack.

use std::ffi::c_void;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use gimli::{
    BaseAddresses, CfaRule, EhFrame, EhFrameOffset, NativeEndian, Register, RegisterRule, UnwindContext,
};
use gimli::{UnwindContextStorage, UnwindSection, UnwindTableRow, X86_64};

#[derive(Clone, Copy)]
pub(super) enum FrameRule {
    ByFramePointer,
    /// The frame ends so many bytes up. Unless `saved_bp` is 0, the caller's `rbp` lies that far before its end.
    ByStackPointer {
        bytes: usize,
        saved_bp: usize,
    },
    Outermost,
    Other,
}

const SET_BITS: u32 = 14;
const CODE_BITS: u32 = 30;
/// Four ways of sets. An entry is the rest of an address above the code of its rule. No code is 0.
static KNOWN: [[AtomicU64; 1 << SET_BITS]; 4] = [const { [const { AtomicU64::new(0) }; 1 << SET_BITS] }; 4];

impl FrameRule {
    fn code(self) -> u64 {
        match self {
            Self::ByFramePointer => 1,
            Self::Outermost => 2,
            Self::Other => 3,
            Self::ByStackPointer { bytes, saved_bp } => (bytes << 8 | saved_bp) as u64,
        }
    }

    #[inline(always)]
    fn of_code(code: u64) -> Self {
        match code {
            1 => Self::ByFramePointer,
            256.. => Self::ByStackPointer { bytes: code as usize >> 8, saved_bp: code as usize & 0xff },
            2 => Self::Outermost,
            _ => Self::Other,
        }
    }
}

#[inline(always)]
fn set_and_tag(address: usize) -> (usize, u64) {
    (address % (1 << SET_BITS), (address as u64 >> SET_BITS) << CODE_BITS)
}

#[inline(always)]
pub(super) fn at(address: usize) -> FrameRule {
    let (set, tag) = set_and_tag(address);
    let code = KNOWN[0][set].load(Relaxed) ^ tag;
    if code == FrameRule::ByFramePointer.code() {
        return FrameRule::ByFramePointer;
    }
    FrameRule::of_code(if code >> CODE_BITS == 0 { code } else { find(address) })
}

#[cold]
fn find(address: usize) -> u64 {
    let (set, tag) = set_and_tag(address);
    let set = KNOWN.each_ref().map(|way| &way[set]);
    let known = set.iter().map(|entry| entry.load(Relaxed) ^ tag).find(|code| code >> CODE_BITS == 0);
    known.unwrap_or_else(|| {
        let code = read(address).unwrap_or(FrameRule::Other).code();
        let free = set.iter().find(|entry| entry.load(Relaxed) == 0);
        free.unwrap_or(&set[(address >> SET_BITS) % set.len()]).store(tag | code, Relaxed);
        code
    })
}

/// So that reading allocates nothing.
struct OnStack;

impl UnwindContextStorage<usize> for OnStack {
    type Rules = [(Register, RegisterRule<usize>); 17];
    type Stack = [UnwindTableRow<usize, Self>; 3];
}

unsafe extern "C" {
    fn _Unwind_Find_FDE(address: *const c_void, bases: &mut [usize; 3]) -> *const u8;
}

fn read(address: usize) -> Option<FrameRule> {
    // A call can be a function's last instruction.
    let call = address.checked_sub(1)?;
    // SAFETY: it takes any address, and writes three words.
    let entry = unsafe { _Unwind_Find_FDE(std::ptr::without_provenance(call), &mut [0; 3]) };
    if entry.is_null() {
        return Some(FrameRule::Outermost);
    }
    // SAFETY: an entry begins with its length, and with how far back its common part lies in the same
    // section. That is read-only, and stays loaded for as long as its code is on our stack.
    let (section, offset) = unsafe {
        let [length, back] = entry.cast::<[u32; 2]>().read_unaligned();
        let offset = usize::try_from(back as i32).ok()?.checked_sub(4).filter(|_| length != u32::MAX)?;
        (std::slice::from_raw_parts(entry.sub(offset), offset + 4 + length as usize), offset)
    };
    let (frames, bases) = (
        EhFrame::new(section, NativeEndian),
        BaseAddresses::default().set_eh_frame(section.as_ptr().addr() as u64),
    );
    let entry = frames.fde_from_offset(&bases, EhFrameOffset(offset), EhFrame::cie_from_offset).ok()?;
    let mut context = UnwindContext::<usize, OnStack>::new_in();
    let row = entry.unwind_info_for_address(&frames, &bases, &mut context, call as u64).ok()?;
    let saved_bp = match row.register(X86_64::RBP) {
        RegisterRule::Undefined | RegisterRule::SameValue => 0,
        RegisterRule::Offset(offset @ -255..=-16) => -offset as usize,
        _ => return None,
    };
    match (row.register(X86_64::RA), row.cfa()) {
        _ if entry.is_signal_trampoline() => None,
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
    }
}
