//! The object view.

use std::ffi::c_char;
use std::ptr;

use heapwalk::{Branch, Shown};

use crate::arguments::{CRoot, Struct};
use crate::boundary::{Out, Result, Status, call_for};
use crate::codes::{KINDS, SKIP_REASONS, code};
use crate::results::{Arena, Rows, WithArena};
use crate::size::CGap;
use crate::walker::{Walker, walker_of};

#[derive(Debug)]
#[repr(u32)]
enum CShown {
    Closure,
    Again,
    Skipped,
    Gap,
    Cut,
}

#[derive(Debug)]
#[repr(C)]
pub struct CBranch {
    struct_size: usize,
    depth: usize,
    label: *const c_char,
    shown: CShown,
    type_name: *const c_char,
    kind: u32,
    is_static: bool,
    bytes: u64,
    payload_length: u64,
    excerpt_length: usize,
    excerpt: *const u8,
    again: usize,
    skip_reason: u32,
    gap: *const CGap,
}

impl CBranch {
    fn new(branch: &Branch, arena: &mut Arena) -> Result<Self> {
        let cut = Self {
            struct_size: size_of::<Self>(),
            depth: branch.depth(),
            label: arena.text(branch.label())?,
            shown: CShown::Cut,
            type_name: ptr::null(),
            kind: 0,
            is_static: false,
            bytes: 0,
            payload_length: 0,
            excerpt_length: 0,
            excerpt: ptr::null(),
            again: 0,
            skip_reason: 0,
            gap: ptr::null(),
        };
        Ok(match *branch.shown() {
            Shown::Closure { ref type_name, kind, bytes, is_static, payload_length, ref excerpt, .. } => {
                Self {
                    shown: CShown::Closure,
                    type_name: arena.text(type_name)?,
                    kind: code(KINDS, kind),
                    is_static,
                    bytes,
                    payload_length,
                    excerpt_length: excerpt.len(),
                    excerpt: arena.array(excerpt.iter().copied())?,
                    ..cut
                }
            }
            Shown::Again(again) => Self { shown: CShown::Again, again, ..cut },
            Shown::Skipped(reason) => {
                Self { shown: CShown::Skipped, skip_reason: code(SKIP_REASONS, reason), ..cut }
            }
            Shown::Gap(ref gap) => {
                Self { shown: CShown::Gap, gap: arena.optional(Some(gap), CGap::new)?, ..cut }
            }
            _ => cut,
        })
    }
}

#[derive(Debug)]
#[repr(C)]
pub struct CTree {
    struct_size: usize,
    rows: Rows<CBranch>,
    text: *const c_char,
}

type Tree = Box<WithArena<CTree>>;

#[unsafe(no_mangle)]
pub extern "C" fn heapwalk_view(
    walker: Option<&Walker>,
    value: Struct<'_, CRoot<'_>>,
    max_depth: usize,
    max_branches: usize,
    out: Out<'_, Tree>,
) -> Status {
    call_for(out, || {
        let value = value.get("value")?.to_root()?;
        let tree = walker_of(walker)?.tree(value, max_depth, max_branches);
        WithArena::build(|arena| {
            Ok(CTree {
                struct_size: size_of::<CTree>(),
                rows: arena.rows(tree.branches(), CBranch::new)?,
                text: arena.text(tree)?,
            })
        })
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn heapwalk_tree_free(_: Option<Tree>) {}
