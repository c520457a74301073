//! Gives blocks their types and edges.
//!
//! Typed pointers make *claims* on blocks. The firmest claim that explains a whole block gives it
//! its type, whichever came first. What is left is typed by a guess, or scanned word by word.
//! Only then is it decided which edges own their targets.

mod claims;
mod containers;
mod edges;
mod field;
mod finish;
mod inference;
mod looks;
mod lost;
mod ownership;
mod pointers;
mod roots;
mod stacks;
mod steps;
mod threads;
mod value;
mod whole;
mod words;

use claims::{Claims, Knowledge};
use edges::{Edge, Source};
use field::OfField;
pub(super) use field::{Findings, FoundBlock, Sharing};
use hashbrown::{HashMap, HashSet};
use looks::Looks;
use roots::Root;
pub(super) use stacks::Stacks;
pub(super) use value::{Handle, findings_of_field, graph_of_value, size_of_value};
pub(super) use whole::graph_of_process;

use super::debug::TypeId;
use super::layout::{Hold, Layouts, Route};
use super::process::{Blocks, Process};
use crate::graph::OutOfMemory;
use crate::graph::fallible::TryVec;
use crate::memory::prefetch;
use crate::model::{GapReason, Size};

#[derive(Clone, Debug, PartialEq, Eq)]
enum Scope {
    /// What the value at these addresses owns. Borrows are skipped, and what cannot be followed is a gap.
    Value(std::ops::Range<u64>),
    /// Every block, so that none can be missing.
    Process,
}

struct Scan<'s> {
    scope: Scope,
    layouts: &'s mut Layouts,
    process: &'s mut Process,
    blocks: Blocks,
    /// For each block.
    knowledge: Vec<Knowledge>,
    roots: Vec<Root>,
    edges: Vec<Edge>,
    claims: Claims,
    looks: Looks,
    /// Where the threads' stacks lie, and which of their words have been followed.
    stacks: Vec<std::ops::Range<u64>>,
    followed_on_stacks: HashSet<u64>,
    knows_all_stacks: bool,
    /// The outermost and the innermost future of the program's that the last block has.
    awaited: Option<[TypeId; 2]>,
    /// By their tables of functions and their sizes.
    task_types: HashMap<(u64, u64), Option<TypeId>>,
    /// What a `std::function` holds, by its manager.
    functor_types: HashMap<u64, Option<TypeId>>,
    has_passed_a_lock: bool,
    of_field: Option<OfField<'s>>,
    /// Only its gaps and skips are kept up to date.
    size: Size,
    /// Once it is an error, the result is given up.
    room: Result<(), OutOfMemory>,
}

/// Where the pointers that are being read lie.
#[derive(Clone, Copy, Debug)]
struct Cursor {
    source: Source,
    route: Route,
    /// None of them holds more firmly.
    limit: Hold,
    /// That of the block or variable.
    end: u64,
    /// What the container's rule passes from node to node.
    context: u64,
    is_on_stack: bool,
}

impl Cursor {
    fn new(source: Source, limit: Hold, end: u64) -> Self {
        Self { source, route: Route::EMPTY, limit, end, context: 0, is_on_stack: false }
    }
}

impl<'s> Scan<'s> {
    fn new(scope: Scope, layouts: &'s mut Layouts, process: &'s mut Process, blocks: Blocks) -> Self {
        let mut scan = Self {
            scope,
            layouts,
            process,
            blocks,
            knowledge: Vec::new(),
            roots: Vec::new(),
            edges: Vec::new(),
            claims: Claims::default(),
            looks: Looks::default(),
            stacks: Vec::new(),
            followed_on_stacks: HashSet::new(),
            knows_all_stacks: true,
            awaited: None,
            task_types: HashMap::new(),
            functor_types: HashMap::new(),
            has_passed_a_lock: false,
            of_field: None,
            size: Size::default(),
            room: Ok(()),
        };
        scan.room = scan.knowledge.try_lengthen(scan.blocks.count() as usize, Knowledge::default());
        if scan.blocks.registry.missed > 0 {
            scan.size.end_with(GapReason::Untracked);
        }
        scan
    }

    fn is_of_value(&self) -> bool {
        self.scope != Scope::Process
    }

    /// Notes a failure to allocate.
    #[inline]
    fn or_give_up<T>(&mut self, outcome: Result<T, OutOfMemory>) -> Option<T> {
        outcome.inspect_err(|&error| self.room = Err(error)).ok()
    }

    #[inline]
    fn block_at(&mut self, address: u64) -> Option<u32> {
        self.room.ok()?;
        let fetch = |near: u32| prefetch(self.knowledge.as_ptr().wrapping_add(near as usize + 2).into());
        let found = self.blocks.at(address, &mut self.process.memory, fetch);
        let block = self.or_give_up(found)??;
        let known = self.knowledge.try_lengthen(block as usize + 1, Knowledge::default());
        self.or_give_up(known).map(|()| block)
    }
}
