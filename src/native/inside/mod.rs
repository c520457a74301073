//! What a program asks about itself.

mod field;
mod preloaded;
mod threads;

use std::hint::black_box;
use std::io;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, PoisonError};

use preloaded::Preloaded;

use super::layout::Layouts;
use super::process::{Blocks, Process, Registry};
use super::scan::{self, Handle, Stacks};
use crate::graph::fallible::reserved;
use crate::graph::{Graph, OutOfMemory};
use crate::memory::FrozenCopy;
use crate::model::{GapReason, Size};
use crate::track::{LiveBlocks, registry};
use crate::value::Visit;

/// gimli and our tables of types cannot fail softly, so no call begins without this much to spare.
const SPARE_BYTES: usize = 32 << 20;

pub(super) fn start() {
    registry::open();
}

pub(super) fn measure<T: ?Sized>(value: &T) -> Result<Size, GapReason> {
    of_value(&value, &scan::size_of_value)
}

pub(super) fn capture<T: ?Sized>(value: &T) -> Result<Graph, GapReason> {
    of_value(&value, &scan::graph_of_value)
}

pub(super) fn walk<T: ?Sized>(value: &T, visit: &mut Visit<'_>) -> Result<(), GapReason> {
    let names = if visit.is_capturing() { field::lasting } else { |_: &str| "" };
    let address = std::ptr::from_ref(value).addr() as u64;
    let found = of_value(&value, &|layouts, process, registry, handle| {
        let is_counted = |key| visit.has_counted(key);
        field::Field::new(
            scan::findings_of_field(layouts, process, registry, handle, &is_counted, names)?,
            address,
        )
    })?;
    found.tell(visit);
    Ok(())
}

/// The debug information of this function names `Reference`. Its code differs from type
/// to type, or the optimiser would give several of them one address.
#[inline(never)]
fn anchor<T: ?Sized, Reference>() -> usize {
    black_box(std::ptr::drop_in_place::<T> as unsafe fn(*mut T));
    black_box(std::any::type_name::<Reference>()).len()
}

type Question<'q, Answer> =
    &'q dyn Fn(&mut Layouts, &mut Process, Registry, Handle) -> Result<Answer, OutOfMemory>;

fn of_value<T: ?Sized, Answer>(reference: &&T, question: Question<'_, Answer>) -> Result<Answer, GapReason> {
    let anchor = anchor::<T, &T> as fn() -> usize as usize as u64;
    // The optimiser must take it that the value is read.
    let address = std::ptr::from_ref(black_box(reference)).expose_provenance() as u64;
    let answer = of_anchored(anchor, address, size_of_val(*reference) as u64, question);
    black_box(reference);
    answer
}

fn of_anchored<Answer>(
    anchor: u64,
    address: u64,
    inline_bytes: u64,
    question: Question<'_, Answer>,
) -> Result<Answer, GapReason> {
    let registry = registry::address().ok_or(GapReason::Untracked)?;
    with_layouts(|layouts| {
        let mut process = Process::own().map_err(reason_of)?;
        let registry = Registry::at(registry, &mut process.memory).ok_or(GapReason::Unsupported)?;
        let (file, code) = process.locate(anchor, &mut layouts.debug).ok_or(GapReason::NoDebugInformation)?;
        let mut functions = layouts.debug.functions_at(file, code).into_iter();
        let type_id =
            functions.find_map(|function| layouts.debug.parameter_of_function(function, "Reference"));
        let handle = Handle { address, type_id: type_id.ok_or(GapReason::NoDebugInformation)?, inline_bytes };
        Ok(question(layouts, &mut process, registry, handle)?)
    })
}

#[cfg(feature = "watch")]
pub(super) fn knows_blocks() -> bool {
    registry::address().is_some() || Preloaded::find().is_some()
}

pub(super) fn capture_process() -> Result<Graph, GapReason> {
    match (registry::address(), Preloaded::find()) {
        (Some(own), _) => with_layouts(|layouts| of_process(layouts, own, true)),
        (None, Some(preloaded)) => {
            preloaded.ignoring(|| with_layouts(|layouts| of_process(layouts, preloaded.registry, false)))
        }
        (None, None) => Err(GapReason::Untracked),
    }
}

fn of_process(layouts: &mut Layouts, registry: u64, is_of_tracker: bool) -> Result<Graph, GapReason> {
    let tracked = is_of_tracker.then(LiveBlocks::all).transpose()?;
    let waiting = threads::others();
    let copy = FrozenCopy::of_this_process().map_err(reason_of)?;
    let threads = threads::at_fork(&copy, waiting);

    let mut process = Process::other(copy.id()).map_err(reason_of)?;
    let registry = Registry::at(registry, &mut process.memory).ok_or(GapReason::Unsupported)?;
    let mut blocks = Blocks::all(registry, &mut process.memory).map_err(reason_of)?;
    let stacks = match tracked {
        Some(tracked) => stacks_of_tracker(tracked, &mut blocks, &mut process)?,
        None => Stacks::after(&blocks, &mut process.memory)?,
    };
    let graph = scan::graph_of_process(layouts, &mut process, &threads, blocks, stacks)?;
    if process.is_alive() { Ok(graph) } else { Err(GapReason::OutOfMemory) }
}

fn stacks_of_tracker(
    mut tracked: LiveBlocks,
    blocks: &mut Blocks,
    process: &mut Process,
) -> Result<Stacks, OutOfMemory> {
    let mut stacks = Stacks::default();
    for stack in 0..tracked.stack_count() as u32 {
        stacks.add(tracked.returns(stack).iter().map(|&address| address as u64).collect())?;
    }
    tracked.sort();
    for sample in tracked.blocks() {
        // It may have been freed between the copy of the table and the fork.
        let range = sample.address as u64..(sample.address + sample.bytes) as u64;
        if let Some(block) =
            blocks.at(range.start, &mut process.memory, drop)?.filter(|&block| blocks.range(block) == range)
        {
            stacks.give(block, sample.stack)?;
        }
    }
    Ok(stacks)
}

fn reason_of(error: io::Error) -> GapReason {
    if error.kind() == io::ErrorKind::OutOfMemory { GapReason::OutOfMemory } else { GapReason::Unsupported }
}

/// Threads take turns. A forked child does not wait, since the thread that has the lock may not be in it.
fn with_layouts<T>(work: impl FnOnce(&mut Layouts) -> Result<T, GapReason>) -> Result<T, GapReason> {
    static SHARED: Mutex<Option<Layouts>> = Mutex::new(None);
    static FIRST_PROCESS: AtomicU32 = AtomicU32::new(0);
    registry::ignoring(|| {
        let id = std::process::id();
        let is_first =
            FIRST_PROCESS.compare_exchange(0, id, Relaxed, Relaxed).unwrap_or_else(|first| first ^ id) == 0;
        let shared = if is_first {
            Some(SHARED.lock().unwrap_or_else(PoisonError::into_inner))
        } else {
            SHARED.try_lock().ok()
        };
        black_box(reserved::<u8>(SPARE_BYTES)?);
        match shared {
            Some(mut shared) => work(shared.get_or_insert_default()),
            None => work(&mut Layouts::default()),
        }
    })
}
