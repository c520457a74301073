//! What grew from one graph to the next.

use std::ffi::c_char;

use heapwalk::toolkit::inspect::LeaksParts;
use heapwalk::{Growth, Leaks, Suspect};

use crate::allocation::boxed;
use crate::boundary::{Out, Result, Status, bad_argument, call, call_for, required};
use crate::edges::CEdges;
use crate::graph::{LazyGraph, graph_of};
use crate::nodes::CNode;
use crate::results::{Arena, List, Rows, WithArena};

#[derive(Debug)]
#[repr(C)]
pub struct CGrownType {
    struct_size: usize,
    type_name: *const c_char,
    count: i64,
    bytes: u64,
}

impl CGrownType {
    fn new(growth: &Growth, arena: &mut Arena) -> Result<Self> {
        let type_name = arena.text(growth.type_name())?;
        Ok(Self { struct_size: size_of::<Self>(), type_name, count: growth.count(), bytes: growth.bytes() })
    }
}

#[derive(Debug)]
#[repr(C)]
pub struct CSuspect {
    struct_size: usize,
    place: *const c_char,
    growth_bytes: u64,
    example: *const CNode,
    owner: *const CNode,
    path: *const CEdges,
    graph_count: usize,
    retained_bytes: *const u64,
    types: Rows<CGrownType>,
}

impl CSuspect {
    fn new(suspect: &Suspect<'_>, arena: &mut Arena) -> Result<Self> {
        Ok(Self {
            struct_size: size_of::<Self>(),
            place: arena.text(suspect.place())?,
            growth_bytes: suspect.growth_bytes(),
            example: arena.optional(Some(suspect.example()), CNode::new)?,
            owner: arena.optional(suspect.owner(), CNode::new)?,
            path: arena.optional(Some(suspect.example()), CEdges::of_path_to)?,
            graph_count: suspect.retained_bytes().len(),
            retained_bytes: arena.array(suspect.retained_bytes().iter().copied())?,
            types: arena.rows(suspect.types(), CGrownType::new)?,
        })
    }
}

type Suspects = Box<WithArena<List<CSuspect>>>;

#[unsafe(no_mangle)]
pub extern "C" fn heapwalk_leaks_new(out: Out<'_, Box<Leaks>>) -> Status {
    call_for(out, || boxed(Leaks::default()))
}

#[unsafe(no_mangle)]
pub extern "C" fn heapwalk_leaks_add(leaks: Option<&mut Leaks>, graph: Option<&LazyGraph>) -> Status {
    call(|| {
        required(leaks, "leaks")?.add(graph_of(graph)?);
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn heapwalk_leaks_suspects(
    leaks: Option<&mut Leaks>,
    last: Option<&LazyGraph>,
    limit: usize,
    out: Out<'_, Suspects>,
) -> Status {
    call_for(out, || {
        let suspects = required(leaks, "leaks")?.suspects_so_far(graph_of(last)?);
        let suspects =
            suspects.ok_or_else(|| bad_argument("no earlier graph has been added to compare with"))?;
        List::pack(suspects.iter().take(limit), CSuspect::new)
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn heapwalk_leaks_free(_: Option<Box<Leaks>>) {}

#[unsafe(no_mangle)]
pub extern "C" fn heapwalk_suspects_free(_: Option<Suspects>) {}
