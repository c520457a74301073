//! What pointers say that blocks hold, and which of them are believed.
//!
//! Claims wait in ranks, and each round takes all those of the best rank. So the order in
//! which pointers are found decides nothing, and memory is read in the order of its addresses.

use std::cmp::Reverse;

use hashbrown::HashSet;

use super::looks::Look;
use super::{Cursor, Scan, Source};
use crate::graph::OutOfMemory;
use crate::graph::fallible::TryVec;
use crate::model::Kind;
use crate::native::debug::TypeId;
use crate::native::layout::{Hold, Plan, Route};

/// How much of a block a claim explains, the least first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Fit {
    #[default]
    Nothing,
    /// Its size is a multiple of the type's, which may be chance.
    Array,
    /// A base class, a link within a struct, a piece of an arena.
    Part,
    /// All of it, by the evidence of a vtable or an allocation stack.
    Inferred,
    Whole,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Contents {
    One {
        context: u64,
    },
    /// The live ones. Their indexes wrap around at the end of the block.
    Elements {
        first: u64,
        count: u64,
    },
    /// The address is that of the control bytes.
    Table {
        buckets: u64,
    },
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Claim {
    pub(super) block: u32,
    pub(super) address: u64,
    pub(super) type_id: TypeId,
    pub(super) look: Look,
    pub(super) contents: Contents,
    pub(super) fit: Fit,
    pub(super) hold: Hold,
}

/// What is believed of one block.
#[derive(Clone, Copy, Debug)]
pub(super) struct Knowledge {
    pub(super) look: Look,
    /// Of the claim that gave it its look.
    pub(super) fit: Fit,
    hold: Hold,
    bytes_of_type: u32,
    /// How often its type has been replaced.
    pub(super) revision: u8,
    /// Whether its type leaves words unexplained.
    pub(super) needs_scan: bool,
    /// C and C++ let any number or buffer hold a pointer.
    pub(super) may_hide_pointers: bool,
    pub(super) spare_bytes: u64,
}

impl Default for Knowledge {
    fn default() -> Self {
        Self {
            look: Look::UNTYPED,
            fit: Fit::Nothing,
            hold: Hold::Weak,
            bytes_of_type: 0,
            revision: 0,
            needs_scan: true,
            may_hide_pointers: false,
            spare_bytes: 0,
        }
    }
}

impl Knowledge {
    pub(super) fn is_whole(&self) -> bool {
        self.fit == Fit::Whole
    }
}

#[derive(Default)]
pub(super) struct Claims {
    /// Those on whole blocks by their holds, and then all others.
    waiting: [Vec<Claim>; Hold::COUNT + 1],
    /// The claims on less than a whole block that have been read.
    seen: HashSet<(u64, Look)>,
    /// Values on stacks that a pointer has led to.
    pub(super) on_stacks: Vec<(u64, TypeId, Cursor)>,
}

impl Claims {
    pub(super) fn is_new(&mut self, address: u64, look: Look) -> Result<bool, OutOfMemory> {
        self.seen.try_reserve(1).map_err(|_| OutOfMemory)?;
        Ok(self.seen.insert((address, look)))
    }
}

impl Scan<'_> {
    #[inline]
    pub(super) fn add_claim(&mut self, claim: Claim, plan: &Plan) {
        if plan.steps.is_empty() {
            // There is nothing to read, so it need not wait.
            self.believe(&claim, plan);
        } else if self.is_better(&claim, plan) || !self.knowledge[claim.block as usize].is_whole() {
            let rank = if claim.fit == Fit::Whole { claim.hold as usize } else { Hold::COUNT };
            let outcome = self.claims.waiting[rank].try_push(claim);
            self.or_give_up(outcome);
        }
    }

    /// Reads blocks until no claim is left.
    pub(super) fn settle(&mut self) {
        let mut round = Vec::new();
        while self.room.is_ok() {
            while let Some((address, type_id, at)) = self.claims.on_stacks.pop() {
                let plan = self.layouts.plan(type_id);
                self.run(&plan.steps, address, at);
            }
            let Some(best) = self.claims.waiting.iter_mut().find(|claims| !claims.is_empty()) else { break };
            std::mem::swap(&mut round, best);
            round.sort_unstable_by(|one, other| {
                let name = |claim: &Claim| self.looks.name(claim.look);
                (one.block, Reverse(one.fit))
                    .cmp(&(other.block, Reverse(other.fit)))
                    .then_with(|| name(one).cmp(name(other)))
            });
            round.drain(..).for_each(|claim| self.consider(claim));
        }
    }

    fn consider(&mut self, claim: Claim) {
        let plan = self.layouts.plan(claim.type_id);
        let is_believed = self.believe(&claim, &plan);
        let is_to_be_read = if self.knowledge[claim.block as usize].is_whole() {
            is_believed
        } else {
            let outcome = self.claims.is_new(claim.address, claim.look);
            self.or_give_up(outcome) == Some(true)
        };
        if is_to_be_read {
            self.read(&claim, &plan);
        }
    }

    /// Between equals, the name decides. The same claim from a firmer holder changes nothing.
    #[inline]
    fn is_better(&self, claim: &Claim, plan: &Plan) -> bool {
        let known = &self.knowledge[claim.block as usize];
        let is_by_name = || self.looks.name(claim.look) < self.looks.name(known.look);
        match (claim.fit, known.fit) {
            (Fit::Whole, Fit::Whole) => {
                let is_same = claim.look == known.look && matches!(claim.contents, Contents::One { .. });
                !is_same && (claim.hold < known.hold || claim.hold == known.hold && is_by_name())
            }
            _ if claim.address != self.blocks.range(claim.block).start && claim.fit != Fit::Whole => false,
            // Of two types that the block begins with, the larger says more.
            (Fit::Array | Fit::Part, Fit::Array | Fit::Part) => {
                let (bytes, known_bytes) = (plan.bytes, u64::from(known.bytes_of_type));
                bytes > known_bytes || bytes == known_bytes && is_by_name()
            }
            (new, old) => new > old,
        }
    }

    /// Returns whether the block now goes by this claim.
    #[inline]
    fn believe(&mut self, claim: &Claim, plan: &Plan) -> bool {
        let (is_better, range) = (self.is_better(claim, plan), self.blocks.range(claim.block));
        let known = &mut self.knowledge[claim.block as usize];
        if claim.fit == Fit::Whole && claim.look == known.look {
            known.hold = known.hold.min(claim.hold);
        }
        if !is_better {
            return false;
        }
        let spare_bytes = match claim.contents {
            Contents::Elements { count, .. } if claim.fit == Fit::Whole => {
                range.end - range.start - count * plan.bytes
            }
            _ => 0,
        };
        let is_container = claim.fit == Fit::Whole && !matches!(claim.contents, Contents::One { .. });
        *known = Knowledge {
            look: claim.look,
            fit: claim.fit,
            hold: claim.hold,
            bytes_of_type: plan.bytes.try_into().unwrap_or(u32::MAX),
            revision: known.revision.wrapping_add((claim.fit == Fit::Whole).into()),
            // Rust's `*mut u8` is its pointer to anything.
            needs_scan: !matches!(claim.fit, Fit::Whole | Fit::Array)
                || claim.hold == Hold::Doubtful && plan.is_rust && plan.bytes == 1 && !is_container,
            may_hide_pointers: !plan.is_rust && !plan.is_float && !is_container,
            spare_bytes,
        };
        true
    }

    fn read(&mut self, claim: &Claim, plan: &Plan) {
        let range = self.blocks.range(claim.block);
        // Nothing says how many elements of an array behind a raw pointer are live.
        let limit = if claim.fit == Fit::Array && plan.is_rust { Hold::Doubtful } else { Hold::Owner };
        let at = Cursor::new(Source::of_block(claim.block), limit, range.end);
        let of_elements = Cursor { route: Route::ELEMENT, ..at };
        match claim.contents {
            Contents::One { context } => {
                self.awaited = None;
                self.run(&plan.steps, claim.address, Cursor { context, ..at });
                if let Some(futures) = self.awaited.filter(|_| self.looks.kind(claim.look) == Kind::Thread) {
                    self.knowledge[claim.block as usize].look = self.look_of_task(futures);
                }
            }
            Contents::Elements { first, count } => {
                let capacity = (range.end - claim.address) / plan.bytes;
                for index in (first..first + count)
                    .map(|index| if index < capacity { index } else { index - capacity })
                {
                    self.run(&plan.steps, claim.address + index * plan.bytes, of_elements);
                }
            }
            Contents::Table { buckets } => self.read_table(claim.address, buckets, plan, of_elements),
        }
    }
}
