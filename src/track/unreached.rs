//! The live bytes that a capture did not reach, by the stack that allocated them.

use std::alloc::System;
use std::cmp::Reverse;
use std::sync::atomic::Ordering::Relaxed;

use allocator_api2::vec::Vec as SystemVec;

use super::hooks::unrecorded;
use super::names::StackNamer;
use super::table::{self, HAS_SAMPLES};
use super::unwind::DEEPEST;
use crate::graph::fallible::{OutOfMemory, TryVec, collected, reserved};
use crate::graph::{NamedStacks, Unreached, UnreachedStacks};

/// Lighter stacks count only in the total.
const MOST_STACKS: usize = 10_000;

/// The live bytes of each stack. They are copied before a walk, which allocates too.
#[derive(Debug)]
pub(crate) struct LiveBytes {
    by_stack: SystemVec<[u64; 1], System>,
    pub(super) clears: u64,
}

impl LiveBytes {
    /// `None` if no block is tracked, or if the table or the copy would lack some.
    pub(crate) fn now() -> Option<Self> {
        super::has_blocks().then_some(())?;
        table::with(|table| {
            let by_stack = table.sums(|tally, _| [tally.live[0]]).filter(|_| table.is_complete())?;
            Some(Self { by_stack, clears: table.stacks.clears })
        })?
    }

    /// A block may be younger than the copy, and its stack too.
    pub(super) fn subtract(&mut self, stack: u32, bytes: u64) {
        if let Some([rest]) = self.by_stack.get_mut(stack as usize) {
            *rest = rest.saturating_sub(bytes);
        }
    }

    pub(super) fn into_unreached(self) -> Result<Unreached, OutOfMemory> {
        let all = (0..).zip(self.by_stack.as_flattened().iter().copied());
        let mut stacks = collected(all.filter(|&(_, bytes)| bytes > 0))?;
        let bytes = stacks.iter().fold(0, |sum: u64, &(_, bytes)| sum.saturating_add(bytes));
        stacks.sort_unstable_by_key(|&(stack, bytes)| (Reverse(bytes), stack));
        stacks.truncate(MOST_STACKS);
        let stacks = UnreachedStacks::OfTracker { stacks, clears: self.clears };
        Ok(Unreached { bytes, is_estimate: HAS_SAMPLES.load(Relaxed), stacks })
    }
}

/// It has none of them if the tracker has been cleared since.
pub(crate) fn named_stacks(stacks: &[(u32, u64)], clears: u64) -> Result<NamedStacks, OutOfMemory> {
    unrecorded(|| {
        let (mut named, mut returns) = (NamedStacks::default(), reserved(DEEPEST)?);
        let mut namer = StackNamer::new(&mut named.names);
        for &(stack, bytes) in stacks {
            returns.clear();
            let copied =
                table::with_stacks(|all| (all.clears == clears).then(|| returns.extend(all.returns(stack))));
            if copied.flatten().is_some() {
                named.stacks.try_push((namer.innermost_site(&returns)?, bytes))?;
            }
        }
        named.sites = namer.into_sites();
        Ok(named)
    })
}
