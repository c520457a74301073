//! The numbers that a file has for enums: each is its place in a list. New ones go at the end.

use crate::graph::{Claim, Properties};
use crate::model::{GapReason, Kind, Size, SkipReason};

pub(super) const KINDS: &[Kind] = {
    use Kind::*;
    &[Record, Function, Thunk, Indirection, Bytes, Array, Variable, Weak, Thread, Stack, Internal]
};

/// Every reason, in the order of its code in a file.
pub const GAP_REASONS: &[GapReason] = {
    use GapReason::*;
    &[
        Null,
        Misaligned,
        Unreadable,
        UnknownHeader,
        BadLength,
        Overlap,
        Locked,
        UnknownSize,
        Unsupported,
        ObjectBudget,
        TimeBudget,
        ScratchBudget,
        OutOfMemory,
        Guess,
        NoDebugInformation,
        Untracked,
    ]
};

pub(super) const SKIP_REASONS: &[SkipReason] = {
    use SkipReason::*;
    &[Static, Weak, Thread, Borrow, Rule]
};

pub(super) const CLAIMS: &[Claim] = &[Claim::Owning, Claim::Guess, Claim::Borrow];

pub(super) fn code<T: PartialEq>(list: &[T], value: T) -> u64 {
    list.iter().position(|listed| *listed == value).expect("every value has a code") as u64
}

/// The totals, in the order that a file has them.
pub(super) fn totals(size: &mut Size) -> [&mut u64; 9] {
    let Size {
        bytes,
        objects,
        inline_bytes,
        spare_bytes,
        thunks,
        static_bytes,
        static_objects,
        external_bytes,
        unsized_externals,
        ..
    } = size;
    [
        bytes,
        objects,
        inline_bytes,
        spare_bytes,
        thunks,
        static_bytes,
        static_objects,
        external_bytes,
        unsized_externals,
    ]
}

/// The low bits of an edge's tag.
pub(super) const IS_ELEMENT: u64 = 1;
pub(super) const IS_NAME: u64 = 2;
pub(super) const IS_WEAK: u64 = 4;
pub(super) const IS_BOOKKEEPING: u64 = 8;

/// The flags of a graph.
pub(super) const HAS_TEXTS: u64 = 4;
pub(super) const HAS_LABELS: u64 = 8;
pub(super) const HAS_ORIGINS: u64 = 16;
pub(super) const HAS_CLAIMS: u64 = 32;
pub(super) const HAS_GUESSED_BYTES: u64 = 64;
pub(super) const HAS_UNREACHED: u64 = 4096;
/// Version 1 has this one flag for the four properties of a heap dump.
pub(super) const IS_HEAP_DUMP: u64 = 1;
/// Every set of flags is less.
pub(super) const FLAG_LIMIT: usize = 16384;

/// Each property, with its flag.
pub(super) fn property_flags(properties: &mut Properties) -> [(&mut bool, u64); 7] {
    [
        (&mut properties.only_firm_edges_retain, 2),
        (&mut properties.addresses_are_ids, 128),
        (&mut properties.greater_addresses_are_newer, 256),
        (&mut properties.root_is_whole_heap, 512),
        (&mut properties.numbered_fields_are_slots, 1024),
        (&mut properties.is_of_whole_process, 2048),
        (&mut properties.stacks_are_sampled, 8192),
    ]
}

/// Among the flags of a shape.
pub(super) const HAS_EXTERNAL_BYTES: u64 = 32;
