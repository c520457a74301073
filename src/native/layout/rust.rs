//! The rules for Rust's standard library, tokio, and a few crates whose fields mislead.

use std::ops::Range;

use super::rule::Element::{Field, Initialized, Parameter, Target};
use super::rule::Part::*;
use super::rule::{Facts, Live, Part, Rule, first, one_if, unless_zero};

/// Their fields are plumbing, and are left out of the names of edges.
pub(super) const LIBRARIES: &[&str] = &[
    "alloc",
    "arc_swap",
    "arrayvec",
    "core",
    "crossbeam_channel",
    "crossbeam_utils",
    "dashmap",
    "hashbrown",
    "indexmap",
    "lazy_static",
    "lock_api",
    "once_cell",
    "parking_lot",
    "slab",
    "smallvec",
    "std",
    "tokio",
];

pub(super) const RULES: &[&[Rule]] = &[POINTERS, COLLECTIONS, CELLS, CHANNELS, TOKIO, OTHER_CRATES];

const POINTERS: &[Rule] = &[
    ("alloc::rc::Rc", &[Shares("ptr")]),
    ("alloc::rc::Weak", &[Weak("ptr", 0)]),
    ("alloc::rc::RcInner", &[Inline("value", Field, Live(&["strong"], unless_zero), "")]),
    ("alloc::sync::Arc", &[Shares("ptr")]),
    ("alloc::sync::Weak", &[Weak("ptr", 0)]),
    ("alloc::sync::ArcInner", &[Inline("data", Field, Live(&["strong"], unless_zero), "")]),
    ("core::mem::manually_drop::ManuallyDrop", &[Doubt("value")]),
    ("core::cell::Ref", &[Borrows("value")]),
    ("core::cell::RefMut", &[Borrows("value")]),
    ("std::sync::poison::rwlock::RwLockReadGuard", &[Borrows("data")]),
];

const COLLECTIONS: &[Rule] = &[
    (
        "core::array::iter::IntoIter",
        &[Inline(
            "data",
            Initialized,
            Live(&["alive.start", "alive.end"], |rest| Some(rest.values[0]..rest.values[1])),
            "[]",
        )],
    ),
    ("alloc::vec::Vec", &[Buffer("buf.ptr", Parameter("T"), Live(&["len"], first))]),
    ("alloc::vec::into_iter::IntoIter", &[Buffer("buf", Parameter("T"), Live(&["ptr", "end"], between))]),
    (
        "alloc::collections::vec_deque::VecDeque",
        &[Buffer("buf.ptr", Parameter("T"), Live(&["head", "len"], ring))],
    ),
    ("alloc::collections::linked_list::LinkedList", &[Owns("head"), Ignore("tail"), NamesItsBlocks]),
    ("alloc::collections::linked_list::Node", &[Link("next"), Ignore("prev")]),
    ("alloc::collections::btree::map::BTreeMap", &[Owns("root"), NamesItsBlocks]),
    (
        "alloc::collections::btree::node::LeafNode",
        &[
            GrowsInto("parent"),
            Inline("keys", Initialized, Live(&["len"], first), "[].key"),
            Inline("vals", Initialized, Live(&["len"], first), "[].value"),
        ],
    ),
    (
        "alloc::collections::btree::node::InternalNode",
        &[InlineLinks("edges", Live(&["data.len"], |node| Some(0..node.values[0] + 1)))],
    ),
    ("hashbrown::raw::RawTable", &[Table { control: "table.ctrl", mask: "table.bucket_mask" }]),
    ("hashbrown::raw::inner::RawTable", &[Table { control: "table.ctrl", mask: "table.bucket_mask" }]),
    ("hashbrown::map::HashMap", &[NamesItsBlocks]),
    ("hashbrown::set::HashSet", &[NamesItsBlocks]),
    ("alloc::collections::binary_heap::BinaryHeap", &[NamesItsBlocks]),
    ("alloc::collections::btree::set::BTreeSet", &[NamesItsBlocks]),
    ("alloc::ffi::c_str::CString", &[NamesItsBlocks]),
    ("alloc::string::String", &[NamesItsBlocks]),
    ("std::ffi::os_str::OsString", &[NamesItsBlocks]),
    ("std::path::PathBuf", &[NamesItsBlocks]),
];

const CELLS: &[Rule] = &[
    (
        "std::sync::once_lock::OnceLock",
        &[Inline("value", Initialized, Live(&["once"], |once| one_if(has_run(once))), "")],
    ),
    (
        "std::sync::lazy_lock::LazyLock",
        &[
            Inline("data", Parameter("T"), Live(&["once"], |once| one_if(has_run(once))), ""),
            Inline("data", Parameter("F"), Live(&["once"], |once| one_if(has_not_begun(once))), ""),
        ],
    ),
    (
        "std::sys::thread_local::native::lazy::Storage",
        &[Inline("value", Initialized, Live(&["state"], |storage| one_if(storage.values[0] == 1)), "")],
    ),
    ("std::sys::sync::mutex::futex::Mutex", &[Lock("futex", |state| state != 0)]),
    ("std::sys::sync::rwlock::futex::RwLock", &[Lock("state", |state| state.trailing_ones() >= 30)]),
];

/// std's channels began as a copy of crossbeam's.
const CHANNELS: &[Rule] = &[
    ("std::sync::mpmc::counter::Sender", &[Shares("counter")]),
    ("std::sync::mpmc::counter::Receiver", &[Shares("counter")]),
    ("std::sync::mpmc::list::Channel", UNBOUNDED_CHANNEL),
    ("std::sync::mpmc::list::Block", &[Link("next")]),
    ("std::sync::mpmc::list::Slot", UNBOUNDED_SLOT),
    ("std::sync::mpmc::array::Channel", BOUNDED_CHANNEL),
    ("std::sync::mpmc::array::Slot", BOUNDED_SLOT),
    ("crossbeam_channel::counter::Sender", &[Shares("counter")]),
    ("crossbeam_channel::counter::Receiver", &[Shares("counter")]),
    ("crossbeam_channel::flavors::list::Channel", UNBOUNDED_CHANNEL),
    ("crossbeam_channel::flavors::list::Block", &[Link("next")]),
    ("crossbeam_channel::flavors::list::Slot", UNBOUNDED_SLOT),
    ("crossbeam_channel::flavors::array::Channel", BOUNDED_CHANNEL),
    ("crossbeam_channel::flavors::array::Slot", BOUNDED_SLOT),
];

const UNBOUNDED_CHANNEL: &[Part] = &[Owns("head.block"), Ignore("tail"), NamesItsBlocks];
/// Its state has 1 once it is written, and 2 once it is read.
const UNBOUNDED_SLOT: &[Part] =
    &[Inline("msg", Initialized, Live(&["state"], |slot| one_if(slot.values[0] & 3 == 1)), "")];
const BOUNDED_CHANNEL: &[Part] =
    &[Buffer("buffer", Target, Live(&["head", "tail", "mark_bit", "cap"], unreceived))];
const BOUNDED_SLOT: &[Part] = &[Inline("msg", Initialized, Live(&[], |_| one_if(true)), "")];

const TOKIO: &[Rule] = &[
    ("tokio::sync::mpsc::chan::Chan", &[NamesItsBlocks]),
    ("tokio::sync::mpsc::list::Tx", &[Ignore("block_tail")]),
    ("tokio::sync::mpsc::list::Rx", &[FirstLink("free_head", "index"), Ignore("head")]),
    (
        "tokio::sync::mpsc::block::Block",
        &[
            Link("header.next"),
            Inline("values", Initialized, Live(&["header.start_index", "header.ready_slots"], ready), "[]"),
        ],
    ),
    ("tokio::util::linked_list::LinkedList", &[Tasks("head"), Ignore("tail")]),
    ("tokio::runtime::task::core::Header", &[TaskHeader { functions: "vtable" }]),
    ("tokio::runtime::task::core::Trailer", &[Ignore("owned")]),
    ("tokio::sync::mutex::Mutex", &[Lock("s.permits", |permits| permits >> 1 == 0)]),
    ("tokio::sync::rwlock::RwLock", &[Lock("s.permits", |permits| permits >> 1 == 0)]),
];

const OTHER_CRATES: &[Rule] = &[
    ("arrayvec::arrayvec::ArrayVec", &[Inline("xs", Initialized, Live(&["len"], first), "[]")]),
    ("dashmap::lock::RawRwLock", &[Lock("state", |state| state | 3 == u64::MAX)]),
    ("parking_lot::raw_mutex::RawMutex", &[Lock("state", |state| state & 1 != 0)]),
    ("parking_lot::raw_rwlock::RawRwLock", &[Lock("state", |state| state & 8 != 0)]),
    (
        "smallvec::SmallVec",
        &[
            Inline("data.Inline", Initialized, Live(&["capacity"], unless_spilled), "[]"),
            Buffer("data.Heap.ptr", Target, Live(&["capacity", "data.Heap.len"], if_spilled)),
            Ignore("data"),
        ],
    ),
    (
        "smallvec::SmallVec",
        &[
            Inline("data.inline", Initialized, Live(&["capacity"], unless_spilled), "[]"),
            Buffer("data.heap.__0", Target, Live(&["capacity", "data.heap.__1"], if_spilled)),
            Ignore("data"),
        ],
    ),
];

fn between(iterator: &Facts) -> Option<Range<u64>> {
    Some(iterator.index_of(iterator.values[0])?..iterator.index_of(iterator.values[1])?)
}

fn ring(queue: &Facts) -> Option<Range<u64>> {
    let [head, length, ..] = queue.values;
    Some(head..head.checked_add(length)?)
}

/// Rust 1.90 turned the states of a `Once` around.
fn progress(once: &Facts) -> u64 {
    if once.rust_version >= 90 { 3 - (once.values[0] & 3) } else { once.values[0] & 3 }
}

fn has_run(once: &Facts) -> bool {
    progress(once) == 3
}

fn has_not_begun(once: &Facts) -> bool {
    progress(once) == 0
}

/// Each end is an index, with a count of laps above the mark bit.
fn unreceived(channel: &Facts) -> Option<Range<u64>> {
    let [head, tail, mark, capacity] = channel.values;
    let (start, end) = (head & mark.wrapping_sub(1), tail & mark.wrapping_sub(1));
    Some(start..if start < end || tail & !mark == head { end } else { end.checked_add(capacity)? })
}

/// The context is the index of the next message to be received. A block has 32 slots, and a bit for each.
fn ready(block: &Facts) -> Option<Range<u64>> {
    let [first_index, bits, ..] = block.values;
    let start = (block.context.wrapping_sub(first_index) as i64).clamp(0, 32) as u64;
    Some(start..start + u64::from((u64::from(bits as u32) >> start).trailing_ones()))
}

/// While the elements are inline, `capacity` is their number.
fn unless_spilled(vector: &Facts) -> Option<Range<u64>> {
    (vector.values[0] <= vector.inline_capacity).then_some(0..vector.values[0])
}

fn if_spilled(vector: &Facts) -> Option<Range<u64>> {
    (vector.values[0] > vector.inline_capacity).then_some(0..vector.values[1])
}
