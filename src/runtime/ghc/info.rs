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
    /// The words of a [`Head`] that are all the closure's pointers. 0..0 if a
    /// head is not enough to decode it.
    pub(super) in_head: (u8, u8),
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

        let (first, end) = (first_pointer / 8, first_pointer / 8 + pointer_count);
        let is_ordinary = matches!(closure_type, Constr | Fun | Thunk | Selector | MVar | TVar | MutVar)
            && !owns_foreign_memory;
        let fits_head = is_ordinary && end <= Head::default().len() as u64;
        Ok(Self {
            address,
            bytes,
            srt: srt.unwrap_or_default(),
            closure_type,
            kind: closure_type.kind(),
            owns_foreign_memory,
            in_head: if fits_head { (first as u8, end as u8) } else { (0, 0) },
            first_pointer: first_pointer as u8,
            pointer_count: pointer_count as u32,
        })
    }
}

const SLOTS: usize = 128;

/// Direct-mapped: a collision only costs reading a table again.
#[derive(Debug)]
pub(super) struct Infos([Info; SLOTS]);

impl Default for Infos {
    fn default() -> Self {
        Self([Info::default(); SLOTS])
    }
}

impl Infos {
    #[inline(always)]
    fn slot(info_pointer: u64) -> usize {
        // Tables lie at regular distances, which a multiplication scatters.
        ((info_pointer as u32).wrapping_mul(0x9E37_79B1) >> (32 - SLOTS.ilog2())) as usize
    }

    /// The table, if it is known and a [`Head`] is enough to decode its closures.
    #[inline(always)]
    pub(super) fn ordinary(&self, info_pointer: u64) -> Option<&Info> {
        Some(&self.0[Self::slot(info_pointer)])
            .filter(|info| info.address.get() == info_pointer && info.in_head.1 != 0)
    }

    pub(super) fn get(&mut self, info_pointer: u64, layout: &Layout, memory: &Memory) -> Result<Info, Fault> {
        let slot = &mut self.0[Self::slot(info_pointer)];
        if slot.address.get() != info_pointer || slot.closure_type == ClosureType::Unknown {
            *slot = Info::read(Address::new(info_pointer), layout, memory)?;
        }
        Ok(*slot)
    }
}

/// The table of a type, outside any walk.
pub(super) fn read(info_pointer: u64, layout: &Layout, memory: &Memory) -> Option<Info> {
    Info::read(Address::new(info_pointer), layout, memory).ok()
}
