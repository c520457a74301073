//! Info tables, decoded once for each walk.

use super::closure_type::ClosureType;
use super::layout::Layout;
use super::names;
use crate::memory::{Address, Head, Memory};
use crate::model::{Fault, Kind};

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Info {
    pub(super) address: Address,
    /// The size of its closures, where the table alone gives it.
    pub(super) bytes: u64,
    /// What its code refers to. Null if nothing.
    pub(super) srt: Address,
    pub(super) closure_type: ClosureType,
    pub(super) kind: Kind,
    /// Whether it is the constructor of a `ForeignPtr` to memory outside the heap.
    pub(super) owns_foreign_memory: bool,
    pub(super) first_pointer: u8,
    pub(super) pointer_count: u32,
}

impl Info {
    fn read(address: Address, layout: &Layout, memory: &Memory) -> Result<Self, Fault> {
        use ClosureType::*;
        let unknown = Fault::unknown_header(address.get());
        let table = &layout.info;
        let number = table.closure_type.read(memory, address).map_err(|_| unknown)?;
        let closure_type =
            *layout.types.get(number as usize).filter(|&&found| found != Unknown).ok_or(unknown)?;
        let pointers = table.pointers.read(memory, address)?;
        let words = pointers + table.non_pointers.read(memory, address)?;
        let (first_pointer, pointer_count, bytes) = match closure_type {
            Constr | Fun | FunStatic | MVar | TVar | MutVar | Prim | BlockingQueue | Compact | Ind
            | Blackhole => (layout.header, pointers, layout.header + 8 * words),
            Thunk => (layout.thunk_header, pointers, layout.thunk_header + 8 * words),
            Selector => (layout.thunk_header, 1, layout.selector),
            IndStatic => (layout.header, 1, layout.caf),
            ThunkStatic => (layout.header, 0, layout.caf),
            _ => (layout.header, 0, 0),
        };
        let srt = if closure_type.has_srt() { table.srt.follow(memory, address)? } else { None };
        let owns_foreign_memory = closure_type == Constr
            && (pointers, words) == (1, 1)
            && names::is_foreign_pointer(address, layout, memory);
        Ok(Self {
            address,
            bytes,
            srt: srt.unwrap_or_default(),
            closure_type,
            kind: closure_type.kind(),
            owns_foreign_memory,
            first_pointer: first_pointer as u8,
            pointer_count: pointer_count as u32,
        })
    }
}

/// All that is needed of a type whose closures a [`Head`] is enough to decode.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Ordinary {
    info_pointer: u64,
    pub(super) bytes: u8,
    pub(super) kind: Kind,
    pub(super) plan: Plan,
}

/// Where the pointers of the last closure are.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Plan {
    /// A bit for each word of the head that is a pointer, and the flags below.
    pub(super) bits: u8,
    pub(super) first_word: u8,
}

impl Plan {
    pub(super) const HAS_SRT: u8 = 1 << 7;
    /// Word 0 is the info pointer, so its bit is free.
    pub(super) const NOT_ORDINARY: Self = Self { bits: 1, first_word: 0 };
}

impl Ordinary {
    fn of(info: &Info) -> Option<Self> {
        use ClosureType::*;
        let first_word = info.first_pointer / 8;
        let end = u64::from(first_word) + u64::from(info.pointer_count);
        let is_ordinary = matches!(info.closure_type, Constr | Fun | Thunk | Selector | MVar | MutVar)
            && !info.owns_foreign_memory
            && end <= Head::default().len() as u64;
        let bytes = u8::try_from(info.bytes).ok().filter(|_| is_ordinary)?;
        let srt = if info.srt == Address::default() { 0 } else { Plan::HAS_SRT };
        let plan = Plan { bits: ((1 << end) - (1 << first_word)) | srt, first_word };
        Some(Self { info_pointer: info.address.get(), bytes, kind: info.kind, plan })
    }
}

const SLOTS: usize = 128;

/// Direct-mapped: a collision only costs reading a table again.
#[derive(Debug)]
pub(super) struct Infos {
    ordinary: [Ordinary; SLOTS],
    all: [Info; SLOTS],
    /// Whether the thunks that only call a function must take the long way, to be told apart.
    pub(super) tells_calls_apart: bool,
}

impl Default for Infos {
    fn default() -> Self {
        // An empty slot holds a pointer that belongs in another, so nothing matches it.
        let mut ordinary = [Ordinary::default(); SLOTS];
        ordinary[Self::slot(0)].info_pointer = 1;
        const { assert!(Self::slot(0) != Self::slot(1)) };
        Self { ordinary, all: [Info::default(); SLOTS], tells_calls_apart: false }
    }
}

impl Infos {
    #[inline(always)]
    const fn slot(info_pointer: u64) -> usize {
        // Tables lie at regular distances, which a multiplication scatters.
        ((info_pointer as u32).wrapping_mul(0x9E37_79B1) >> (32 - SLOTS.ilog2())) as usize
    }

    #[inline(always)]
    pub(super) fn ordinary(&self, info_pointer: u64) -> Option<&Ordinary> {
        Some(&self.ordinary[Self::slot(info_pointer)]).filter(|found| found.info_pointer == info_pointer)
    }

    pub(super) fn get(&mut self, info_pointer: u64, layout: &Layout, memory: &Memory) -> Result<Info, Fault> {
        let slot = Self::slot(info_pointer);
        let info = &mut self.all[slot];
        if info.address.get() != info_pointer || info.closure_type == ClosureType::Unknown {
            *info = Info::read(Address::new(info_pointer), layout, memory)?;
            let is_told_apart = self.tells_calls_apart && layout.call_infos.contains(&info.address);
            if let Some(ordinary) = Ordinary::of(info).filter(|_| !is_told_apart) {
                self.ordinary[slot] = ordinary;
            }
        }
        Ok(*info)
    }
}

/// The table of a type, outside any walk.
pub(super) fn read(info_pointer: u64, layout: &Layout, memory: &Memory) -> Option<Info> {
    Info::read(Address::new(info_pointer), layout, memory).ok()
}
