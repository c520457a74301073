//! Sizes, with their gaps and skips.

use std::ffi::c_char;

use heapwalk::{Gap, Referrer, Size, Skip};

use crate::arguments::{CRoot, Struct, Structs};
use crate::boundary::{Out, Result, Status, call_for};
use crate::codes::{GAP_REASONS, SKIP_REASONS, code};
use crate::results::{Arena, Rows, WithArena};
use crate::walker::{Walker, walker_of};

#[derive(Debug)]
#[repr(C)]
pub struct CReferrer {
    struct_size: usize,
    address: u64,
    type_name: *const c_char,
    field: *const c_char,
}

impl CReferrer {
    fn new(referrer: &Referrer, arena: &mut Arena) -> Result<Self> {
        Ok(Self {
            struct_size: size_of::<Self>(),
            address: referrer.address().get(),
            type_name: arena.text(referrer.type_name())?,
            field: arena.text(referrer.field())?,
        })
    }
}

#[derive(Debug)]
#[repr(C)]
pub struct CGap {
    struct_size: usize,
    reason: u32,
    address: u64,
    referrer: *const CReferrer,
    text: *const c_char,
}

impl CGap {
    pub fn new(gap: &Gap, arena: &mut Arena) -> Result<Self> {
        Ok(Self {
            struct_size: size_of::<Self>(),
            reason: code(GAP_REASONS, gap.reason()),
            address: gap.address().get(),
            referrer: arena.optional(gap.referrer(), CReferrer::new)?,
            text: arena.text(gap)?,
        })
    }
}

#[derive(Debug)]
#[repr(C)]
pub struct CSkip {
    struct_size: usize,
    reason: u32,
    address: u64,
    type_name: *const c_char,
    bytes: u64,
    referrer: *const CReferrer,
    text: *const c_char,
}

impl CSkip {
    fn new(skip: &Skip, arena: &mut Arena) -> Result<Self> {
        Ok(Self {
            struct_size: size_of::<Self>(),
            reason: code(SKIP_REASONS, skip.reason()),
            address: skip.address().get(),
            type_name: arena.optional_text(skip.type_name())?,
            bytes: skip.bytes().unwrap_or(0),
            referrer: arena.optional(skip.referrer(), CReferrer::new)?,
            text: arena.text(skip)?,
        })
    }
}

#[derive(Debug)]
#[repr(C)]
pub struct CSize {
    struct_size: usize,
    is_complete: bool,
    bytes: u64,
    objects: u64,
    thunks: u64,
    static_bytes: u64,
    static_objects: u64,
    external_bytes: u64,
    unsized_externals: u64,
    gaps: Rows<CGap>,
    skips: Rows<CSkip>,
    gap_reason_count: usize,
    gaps_by_reason: *const u64,
    skip_reason_count: usize,
    skips_by_reason: *const u64,
    text: *const c_char,
}

pub type Packed = Box<WithArena<CSize>>;

pub fn pack(size: &Size) -> Result<Packed> {
    WithArena::build(|arena| {
        Ok(CSize {
            struct_size: size_of::<CSize>(),
            is_complete: size.is_complete(),
            bytes: size.bytes(),
            objects: size.objects(),
            thunks: size.thunks(),
            static_bytes: size.static_bytes(),
            static_objects: size.static_objects(),
            external_bytes: size.external_bytes(),
            unsized_externals: size.unsized_externals(),
            gaps: arena.rows(size.gaps(), CGap::new)?,
            skips: arena.rows(size.skips(), CSkip::new)?,
            gap_reason_count: GAP_REASONS.len(),
            gaps_by_reason: arena.array(GAP_REASONS.iter().map(|&reason| size.gap_count(reason)))?,
            skip_reason_count: SKIP_REASONS.len(),
            skips_by_reason: arena.array(SKIP_REASONS.iter().map(|&reason| size.skip_count(reason)))?,
            text: arena.text(size)?,
        })
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapwalk_measure<'a>(
    walker: Option<&Walker>,
    roots: Structs<'a, CRoot<'a>>,
    count: usize,
    out: Out<'_, Packed>,
) -> Status {
    call_for(out, || {
        // SAFETY: the header asks for an array of `count` roots.
        let roots = unsafe { roots.roots(count) }?;
        pack(&walker_of(walker)?.measure(&roots))
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapwalk_retained<'a>(
    walker: Option<&Walker>,
    value: Struct<'a, CRoot<'a>>,
    other_roots: Structs<'a, CRoot<'a>>,
    count: usize,
    out: Out<'_, Packed>,
) -> Status {
    call_for(out, || {
        // SAFETY: the header asks for an array of `count` roots.
        let (value, other_roots) = (value.get("value")?.to_root()?, unsafe { other_roots.roots(count) }?);
        pack(&walker_of(walker)?.retained(value, &other_roots))
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn heapwalk_size_free(_: Option<Packed>) {}
