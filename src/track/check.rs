//! A check for impls of `Walk` that are written by hand.

use std::fmt;

use super::hooks::{self, Purpose};
use super::shard::Block;
use super::{LiveBlocks, fork, join, names, table};
use crate::graph::Call;
use crate::graph::fallible::{OutOfMemory, TryVec, all_collected, collected, copied};
use crate::model::{Counted, GapReason};
use crate::profile::Rules;
use crate::value::{self, Walk};

/// Why [`missed_blocks`] could not tell.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum CheckError {
    /// The global allocator is no [`Tracker`](super::Tracker).
    #[error("heapwalk sees no allocations: make a `heapwalk::track::Tracker` the `#[global_allocator]`")]
    NotInstalled,
    /// The table was [cleared](super::clear) meanwhile or is incomplete, or memory ran out.
    #[error("some blocks were not recorded, or were cleared during the check")]
    Incomplete,
}

/// A block that a value holds, and that its walk did not tell of.
#[derive(Clone, PartialEq, Eq)]
pub struct MissedBlock {
    bytes: u64,
    /// Functions, files and lines.
    stack: Vec<(String, String, u32)>,
}

impl MissedBlock {
    /// Its size.
    pub fn bytes(&self) -> u64 {
        self.bytes
    }

    /// The stack that allocated it, from the innermost call, without the standard library.
    pub fn allocation_stack(&self) -> impl Iterator<Item = Call<'_>> {
        self.stack.iter().map(|(function, file, line)| Call::new(function, file, *line))
    }
}

impl fmt::Display for MissedBlock {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} from", Counted(self.bytes, "byte"))?;
        self.allocation_stack().try_for_each(|call| write!(f, "\n    {call}"))
    }
}

/// As `Display`, so that a failed `assert_eq!` can be read.
impl fmt::Debug for MissedBlock {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// The blocks that a value holds and its walk leaves out, the largest first.
///
/// They are those that `build` allocates on this thread and that dropping its result frees.
/// So caches that it fills do not count, and tests can run in parallel, with tracking on or off.
///
/// ```
/// use heapwalk::{Visit, Walk, track};
///
/// #[global_allocator]
/// static ALLOCATOR: track::Tracker = track::Tracker::new(std::alloc::System);
///
/// struct Page { title: String, body: Vec<u8> }
///
/// impl Walk for Page {
///     fn walk<'a>(&'a self, visit: &mut Visit<'a>) {
///         visit.field("title", &self.title);
///     }
/// }
///
/// fn main() -> Result<(), track::CheckError> {
///     let missed = track::missed_blocks(|| Page { title: "Home".into(), body: vec![0; 4096] })?;
///     assert_eq!(missed[0].bytes(), 4096);
///     Ok(())
/// }
/// ```
pub fn missed_blocks<T: Walk>(build: impl FnOnce() -> T) -> Result<Vec<MissedBlock>, CheckError> {
    fork::guard_against();
    let (check, clears) = (hooks::new_check(), table::with(|table| table.stacks.clears));
    // The probe shows whether allocations are seen at all. The optimiser must keep both.
    let (value, _probe) =
        hooks::with_purpose(Purpose::Check(check), || std::hint::black_box((build(), Box::new(0u8))));
    let missed = hooks::unrecorded(|| missed_by(value, check));
    match (missed, table::with(|table| Some(table.stacks.clears) == clears && table.is_complete())) {
        (Ok(missed), Some(true)) => missed.ok_or(CheckError::NotInstalled),
        _ => Err(CheckError::Incomplete),
    }
}

/// `None` if the check has no block at all.
fn missed_by(value: impl Walk, check: u32) -> Result<Option<Vec<MissedBlock>>, GapReason> {
    let of_check = || LiveBlocks::all_where(|block| block.check == check);
    let mut before = of_check()?;
    before.sort();
    let (graph, inner) = value::ValueWalker::new().graph_of(&value, 0, true);
    if graph.size().gap_count(GapReason::OutOfMemory) > 0 {
        return Err(GapReason::OutOfMemory);
    }
    let mut innocent = Vec::new();
    let mut acquit = |blocks: &[Block]| blocks.iter().try_for_each(|block| innocent.try_push(block.address));
    join::match_nodes(&graph, &inner, &before, |_, walked, _| acquit(walked))?;
    drop(std::hint::black_box(value));
    acquit(of_check()?.blocks())?;
    innocent.sort_unstable();

    let mut missed =
        collected(before.blocks().iter().filter(|block| innocent.binary_search(&block.address).is_err()))?;
    missed.sort_unstable_by_key(|block| (std::cmp::Reverse(block.bytes), block.address));
    Ok(Some(described(&missed, &before)?).filter(|_| !before.blocks().is_empty()))
}

fn described(blocks: &[&Block], live: &LiveBlocks) -> Result<Vec<MissedBlock>, OutOfMemory> {
    let (mut tree, calls) = names::call_tree(blocks.iter().map(|block| live.returns(block.stack)))?;
    let moves = tree.clean(&Rules::default().with_presets(&tree));
    let describe = |(block, call): (&&Block, u32)| {
        let text = |id| copied(tree.names.text(id));
        let frames = tree.upwards(moves[call as usize]).map(|call| tree.frame(call));
        let stack =
            all_collected(frames.map(|frame| Ok((text(frame.name)?, text(frame.file)?, frame.line))))?;
        Ok(MissedBlock { bytes: block.bytes as u64, stack })
    };
    all_collected(blocks.iter().zip(calls).map(describe))
}
