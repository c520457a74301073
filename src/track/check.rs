//! A check for impls of `Walk` that are written by hand.

use std::fmt;

use hashbrown::HashSet;

use super::hooks::{self, Role};
use super::table::{self, Block};
use super::{join, names};
use crate::graph::Call;
use crate::model::Counted;
use crate::profile::Rules;
use crate::value::{Walk, capture_with_clues};

/// Why [`missed_blocks`] could not tell.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum CheckError {
    /// The global allocator is no [`Tracker`](super::Tracker).
    #[error("heapwalk sees no allocations: make a `heapwalk::track::Tracker` the `#[global_allocator]`")]
    NotInstalled,
    /// The table was [cleared](super::clear) meanwhile, or is incomplete.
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
    super::prepare();
    let (check, clears) = (hooks::new_check(), table::with(|table| table.clears));
    // The probe shows whether allocations are seen at all. The optimiser must keep both.
    let (value, _probe) =
        hooks::in_role(Role::Check(check), || std::hint::black_box((build(), Box::new(0u8))));
    hooks::in_role(Role::Report, || {
        let mut blocks = blocks_of(check);
        let is_installed = !blocks.is_empty();
        let found = join::matches(capture_with_clues(&value).storage(), &mut blocks);
        drop(std::hint::black_box(value));

        let walked = found.iter().map(|(_, block)| block.address);
        let innocent: HashSet<_> = walked.chain(blocks_of(check).iter().map(|block| block.address)).collect();
        blocks.retain(|block| !innocent.contains(&block.address));
        blocks.sort_by_key(|block| std::cmp::Reverse(block.bytes));
        let missed = described(&blocks);
        match table::with(|table| Some(table.clears) == clears && table.is_complete()) {
            Some(true) if is_installed => Ok(missed),
            Some(true) => Err(CheckError::NotInstalled),
            _ => Err(CheckError::Incomplete),
        }
    })
}

fn blocks_of(check: u32) -> Vec<Block> {
    // Nothing may call the global allocator under the lock.
    let mut blocks = allocator_api2::vec::Vec::new_in(std::alloc::System);
    table::with(|table| blocks.extend(table.blocks().filter(|block| block.check == check).copied()));
    blocks.into_iter().collect()
}

fn described(blocks: &[Block]) -> Vec<MissedBlock> {
    let stacks = blocks.first().and_then(|_| table::with(|table| table.stacks.copy()).flatten());
    // Another thread may have cleared the table.
    let wanted =
        |count: usize| blocks.iter().map(|block| block.stack).filter(move |&stack| (stack as usize) < count);
    let (mut profile, calls) =
        stacks.map(|stacks| names::named(&stacks, wanted(stacks.all.len()))).unwrap_or_default();
    let moves = profile.clean(&Rules::default().with_presets(&profile));
    let describe = |block: &Block| {
        let calls =
            calls.get(&block.stack).into_iter().flat_map(|&call| profile.upwards(moves[call as usize]));
        let text = |id| profile.names.text(id).to_owned();
        let stack = calls
            .map(|call| profile.frame(call))
            .map(|frame| (text(frame.name), text(frame.file), frame.line));
        MissedBlock { bytes: block.bytes as u64, stack: stack.collect() }
    };
    blocks.iter().map(describe).collect()
}
