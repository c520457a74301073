//! Types for the blocks that no typed pointer reaches: behind a `void*`, in a cycle, or lost.
//!
//! The evidence is a vtable, or a variable of the right type where the block was allocated.
//! A block that was not sampled is taken to be like the sampled ones of its size, if those agree.
//! Such a block is scanned as well, so a wrong type hides no pointer.

use std::hash::Hash;

use hashbrown::HashMap;

use super::claims::{Claim, Contents, Fit};
use super::looks::{Look, Style};
use super::pointers::Target;
use super::stacks::is_of_program;
use super::{Scan, Stacks};
use crate::model::Kind;
use crate::native::debug::TypeId;
use crate::native::layout::{Action, Extent, Hold, Refinement};

/// Words in the names of functions that allocate buffers, and never one value.
const OF_BUFFERS: &[&str] = &["raw_vec", "hashbrown", "allocator<", "dup", "printf", "realloc"];

/// For each sort of block, the answer that leads among its samples, by how many, and of how many.
struct Votes<K, V>(HashMap<K, (Option<V>, u64, u64)>);

impl<K: Hash + Eq, V: Clone + PartialEq> Votes<K, V> {
    fn new() -> Self {
        Self(HashMap::new())
    }

    fn add(&mut self, sort: K, vote: Option<V>) {
        let (leader, lead, all) = self.0.entry(sort).or_default();
        if *lead == 0 {
            leader.clone_from(&vote);
        }
        (*lead, *all) = (if *leader == vote { *lead + 1 } else { *lead - 1 }, *all + 1);
    }

    fn of_all(&self, sort: &K) -> Option<V> {
        self.0.get(sort).filter(|(_, lead, all)| lead == all)?.0.clone()
    }

    /// At least nine in ten.
    fn of_nearly_all(&self, sort: &K) -> Option<V> {
        self.0.get(sort).filter(|(_, lead, all)| 10 * lead >= 9 * all)?.0.clone()
    }
}

impl Scan<'_> {
    pub(super) fn bytes_of(&self, block: u32) -> u64 {
        let range = self.blocks.range(block);
        range.end - range.start
    }

    /// A string has a type already.
    fn lacks_type(&self, block: u32) -> bool {
        let known = &self.knowledge[block as usize];
        known.fit < Fit::Inferred && !(known.fit == Fit::Array && self.looks.kind(known.look) == Kind::Bytes)
    }

    fn infer(&mut self, block: u32, type_id: TypeId) {
        let (address, look, plan) =
            (self.blocks.range(block).start, self.look(type_id, Style::One), self.layouts.plan(type_id));
        let contents = Contents::One { context: 0 };
        self.add_claim(
            Claim { block, address, type_id, look, contents, fit: Fit::Inferred, hold: Hold::Word },
            &plan,
        );
    }

    pub(super) fn infer_types(&mut self, stacks: &mut Stacks) {
        for block in 0..self.blocks.count() {
            let range = self.blocks.range(block);
            let start = Target { address: range.start, type_id: TypeId::VOID, length: None };
            let object =
                self.lacks_type(block).then(|| self.refined(start, Refinement::ByVtable, &range)).flatten();
            // A multiple of its size is an array of objects, whose pointer says more.
            if let Some(object) = object.filter(|object| {
                [0, range.end - range.start].contains(&self.layouts.plan(object.type_id).bytes)
            }) {
                self.infer(block, object.type_id);
            }
        }
        self.settle();

        let (mut by_stack, mut votes, mut type_of_look) = (HashMap::new(), Votes::new(), HashMap::new());
        for index in 0..stacks.of_blocks.len() {
            let (block, stack) = stacks.of_blocks[index];
            if self.lacks_type(block) {
                let bytes = self.bytes_of(block);
                let found = *by_stack
                    .entry((stack, bytes))
                    .or_insert_with(|| self.type_made_by(stacks, stack, bytes));
                let look = found.map(|type_id| self.look(type_id, Style::One));
                type_of_look.extend(look.zip(found));
                votes.add(bytes, look);
                found.into_iter().for_each(|type_id| self.infer(block, type_id));
            }
        }
        self.settle();

        for block in 0..self.blocks.count() {
            if let Some(look) = self.lacks_type(block).then(|| votes.of_all(&self.bytes_of(block))).flatten()
            {
                self.infer(block, type_of_look[&look]);
            }
        }
        self.settle();
    }

    /// The one struct of this size that a variable or a result points at, in the innermost function that has any.
    fn type_made_by(&mut self, stacks: &mut Stacks, stack: u32, bytes: u64) -> Option<TypeId> {
        let mut frames_of_program = 0;
        for address in stacks.all[stack as usize].clone() {
            let calls = self.calls_at(stacks, address);
            let mut of_library = calls.iter().take_while(|call| !is_of_program(call));
            if frames_of_program == 2
                || of_library.any(|call| OF_BUFFERS.iter().any(|word| call.function.contains(word)))
            {
                return None;
            }
            let Some((file, code)) = self.process.locate(address.wrapping_sub(1), &mut self.layouts.debug)
            else {
                continue;
            };
            for scope in self.layouts.debug.scopes_at(file, code).iter().rev().filter(|_| !calls.is_empty()) {
                let made = self.layouts.debug.types_made_by(scope);
                let targets =
                    Vec::from_iter(made.into_iter().filter_map(|pointer| self.struct_behind(pointer, bytes)));
                let looks = Vec::from_iter(targets.iter().map(|&target| self.look(target, Style::One)));
                if let Some(first) = looks.first() {
                    return looks.iter().all(|look| look == first).then_some(targets[0]);
                }
            }
            frames_of_program += usize::from(calls.iter().any(is_of_program));
        }
        None
    }

    fn struct_behind(&mut self, pointer: TypeId, bytes: u64) -> Option<TypeId> {
        let plan = self.layouts.plan(pointer);
        let [step] = &*plan.steps else { return None };
        let Action::Pointer(pointer) = &step.action else { return None };
        let (target, is_struct) =
            (self.layouts.plan(pointer.target), self.layouts.debug.get(pointer.target).record().is_some());
        let fits = target.bytes == bytes || target.is_flexible && !target.is_rust && target.bytes < bytes;
        (is_struct && fits && pointer.hold != Hold::Borrow && pointer.extent == Extent::Thin)
            .then_some(pointer.target)
    }

    /// What still has no type goes by the function that allocated it, or that allocated nearly all of about its size.
    pub(super) fn name_untyped(&mut self, stacks: &mut Stacks) {
        let size_class =
            |bytes: u64| if bytes <= 256 { bytes.div_ceil(8) } else { 32 + u64::from(bytes.ilog2()) };
        let (mut votes, mut looks) = (Votes::new(), HashMap::new());
        for index in 0..stacks.of_blocks.len() {
            let (block, stack) = stacks.of_blocks[index];
            if self.knowledge[block as usize].look == Look::UNTYPED {
                let look = *looks.entry(stack).or_insert_with(|| {
                    let call = self.allocator_of(stacks, stack).filter(|call| !call.function.is_empty())?;
                    Some(self.looks.named(format!("(untyped, from {})", call.function), Kind::Record))
                });
                votes.add(size_class(self.bytes_of(block)), look);
                self.knowledge[block as usize].look = look.unwrap_or_default();
            }
        }
        for block in 0..self.blocks.count() {
            if self.knowledge[block as usize].look == Look::UNTYPED {
                self.knowledge[block as usize].look =
                    votes.of_nearly_all(&size_class(self.bytes_of(block))).unwrap_or_default();
            }
        }
    }
}
