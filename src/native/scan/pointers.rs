//! From a typed pointer to an edge and a claim.

use super::claims::{Claim, Contents, Fit};
use super::looks::Style;
use super::{Cursor, Scan, Scope};
use crate::model::{GapReason, SkipReason};
use crate::native::debug::TypeId;
use crate::native::layout::{Extent, Hold, Name, Plan, Pointer, Refinement};
use crate::native::process::{HIGHEST_ADDRESS, LOWEST_ADDRESS};

/// A container may keep a hash and some padding after an element.
const MOST_AFTER_ELEMENT: u64 = 16;

/// What a pointer leads to.
#[derive(Clone, Copy, Debug)]
pub(super) struct Target {
    pub(super) address: u64,
    pub(super) type_id: TypeId,
    /// That of a slice.
    pub(super) length: Option<u64>,
}

impl Scan<'_> {
    /// The address in a slot, unless there is none or the slot has been followed under another name.
    #[inline]
    pub(super) fn address_in(&mut self, slot: u64, at: Cursor) -> Option<Option<u64>> {
        let address = self.process.memory.word(slot)?;
        Some(
            (address >= LOWEST_ADDRESS && (!at.is_on_stack || self.followed_on_stacks.insert(slot)))
                .then_some(address),
        )
    }

    #[inline]
    pub(super) fn target_of(&mut self, pointer: &Pointer, base: u64, address: u64) -> Option<Target> {
        let mut target = Target { address, type_id: pointer.target, length: None };
        match pointer.extent {
            Extent::Thin | Extent::Node => {}
            Extent::Length(offset) => {
                target.length = Some(self.process.memory.word(base.wrapping_add(offset))?)
            }
            Extent::Vtable(offset) => {
                let vtable = self.process.memory.word(base.wrapping_add(offset))?;
                target.type_id = self.behind_vtable(vtable, pointer.target).unwrap_or(TypeId::VOID);
            }
        }
        Some(target)
    }

    /// A vtable of Rust's begins with a destructor, a size and an alignment.
    fn behind_vtable(&mut self, vtable: u64, declared: TypeId) -> Option<TypeId> {
        let (file, place) = self.process.locate(vtable, &mut self.layouts.debug)?;
        let concrete = self.layouts.debug.type_of_vtable(file, place)?;
        Some(self.layouts.with_tail(declared, concrete, self.process.memory.word(vtable + 16)?))
    }

    #[inline]
    pub(super) fn follow(&mut self, pointer: &Pointer, base: u64, at: Cursor) -> Option<()> {
        let Some(address) = self.address_in(base.wrapping_add(pointer.at), at)? else { return Some(()) };
        let mut hold = pointer.hold.max(at.limit);
        if pointer.is_shared && hold == Hold::Variable && !self.is_of_value() {
            // Even if it has been moved, it takes nothing from the other owners.
            hold = Hold::Owner;
        }
        if pointer
            .owners_at
            .is_some_and(|offset| self.process.memory.number(address.wrapping_add(offset), 4) == Some(0))
        {
            hold = at.limit;
        }
        if self.is_of_value() && matches!(hold, Hold::Borrow | Hold::Weak) {
            self.size.skip_counts
                [if hold == Hold::Weak { SkipReason::Weak } else { SkipReason::Borrow } as usize] += 1;
            return Some(());
        }
        if hold == Hold::Doubtful && address >= HIGHEST_ADDRESS {
            self.follow_disguised(address, at);
            return Some(());
        }
        let target = self.target_of(pointer, base, address)?;
        if target.length == Some(0) {
            return Some(());
        }
        let context = pointer.context.map_or(Some(at.context), |context| self.number(context, base))?;
        match self.block_for(address, hold, at) {
            Some(block) => self.point_at(block, target, pointer, hold, Cursor { context, ..at }),
            None => self.look_on_stacks(target, at),
        }
        Some(())
    }

    /// A raw pointer may keep other things in its top bits, and may have been shifted to make room for them.
    #[cold]
    fn follow_disguised(&mut self, word: u64, at: Cursor) {
        match [word % HIGHEST_ADDRESS, word << 1].into_iter().find_map(|address| self.block_at(address)) {
            Some(block) => self.add_guess(at, block, Hold::Word, true),
            // That is the usual way to say "nothing" where null is taken.
            None if word == u64::MAX => {}
            None => self.add_gap(GapReason::Guess, word, at),
        }
    }

    /// The block at an address. For a value, it is a gap if there should be one.
    #[inline]
    pub(super) fn block_for(&mut self, address: u64, hold: Hold, at: Cursor) -> Option<u32> {
        if matches!(&self.scope, Scope::Value(own) if hold != Hold::Owner && own.contains(&address)) {
            return None;
        }
        let block = self.block_at(address);
        if block.is_none() && self.is_of_value() && self.process.image_at(address).is_none() {
            // Any other may be stale, or an address in a disguise that we do not know.
            self.add_gap(
                if hold == Hold::Owner { GapReason::Untracked } else { GapReason::Guess },
                address,
                at,
            );
        }
        block
    }

    /// A pointer may know the type of a variable that the optimiser has left no trace of.
    fn look_on_stacks(&mut self, target: Target, at: Cursor) {
        let Some(end) =
            self.stacks.iter().find(|stack| stack.contains(&target.address)).map(|stack| stack.end)
        else {
            return;
        };
        let look = self.look(target.type_id, Style::One);
        if target.length.is_none() && self.claims.is_new(target.address, look) == Ok(true) {
            let limit = if at.limit == Hold::Doubtful { at.limit } else { Hold::Variable };
            self.claims.on_stacks.push((
                target.address,
                target.type_id,
                Cursor { limit, end, is_on_stack: true, ..at },
            ));
        }
    }

    #[inline]
    pub(super) fn point_at(
        &mut self,
        block: u32,
        declared: Target,
        pointer: &Pointer,
        hold: Hold,
        at: Cursor,
    ) {
        let (range, mut target, mut plan) =
            (self.blocks.range(block), declared, self.layouts.plan(declared.type_id));
        if plan.refinement != Refinement::None || plan.is_unknown && !plan.is_rust {
            target = self.refined(declared, plan.refinement, &range).unwrap_or(declared);
            plan = self.layouts.plan(target.type_id);
        }
        let fit = fit_of(&plan, target, pointer, range.clone());
        let is_within_source = at.source.block() == Some(block) && !pointer.is_shared;
        if is_within_source || pointer.extent == Extent::Node && fit != Fit::Whole {
            return;
        }
        self.add_edge(at, block, hold);
        let is_handle = (pointer.is_shared || pointer.owners_at.is_some()) && target.address == range.start;
        if self.of_field.is_some() && is_handle && self.note_shared(block, pointer, target) {
            return;
        }

        let (contents, style) = match (target.length, fit) {
            (_, Fit::Nothing) => return,
            (Some(count), _) => (Contents::Elements { first: 0, count }, Self::style_of_buffer(&plan)),
            (None, Fit::Array) => {
                (Contents::Elements { first: 0, count: (range.end - range.start) / plan.bytes }, Style::Array)
            }
            (None, _) => (Contents::One { context: at.context }, Style::One),
        };
        let look = match (pointer.name, at.source.block()) {
            (Name::OfSource, Some(source)) => self.knowledge[source as usize].look,
            (Name::Of(name), _) if style == Style::Array => self.look(name, Style::Payload),
            (Name::Of(name), _) => self.look(name, style),
            _ => self.look(target.type_id, style),
        };
        self.add_claim(
            Claim { block, address: target.address, type_id: target.type_id, look, contents, fit, hold },
            &plan,
        );
    }

    pub(super) fn style_of_buffer(element: &Plan) -> Style {
        if element.steps.is_empty() { Style::Payload } else { Style::Buffer }
    }

    /// The whole object that a target is a part of.
    pub(super) fn refined(
        &mut self,
        target: Target,
        refinement: Refinement,
        block: &std::ops::Range<u64>,
    ) -> Option<Target> {
        let (mut address, bytes) = (target.address, block.end - block.start);
        let type_id = match refinement {
            Refinement::BySize(larger) => {
                Some(larger).filter(|&larger| self.layouts.plan(larger).bytes == bytes)?
            }
            Refinement::ByTaskFunctions(offset) => self.type_of_task(address.wrapping_add(offset), bytes)?,
            Refinement::ByVtable | Refinement::None => {
                let vtable = self.process.memory.word(address).filter(|_| block.end - address >= 8)?;
                let class = self.class_of(vtable)?;
                // Two words before its functions, a vtable says how far back the object begins.
                address = address.wrapping_add(self.process.memory.word(vtable - 16)?);
                class
            }
        };
        block.contains(&address).then_some(Target { address, type_id, ..target })
    }

    fn class_of(&mut self, vtable: u64) -> Option<TypeId> {
        const FUNCTIONS_TRIED: u64 = 8;
        let (file, place) = self.process.locate(vtable, &mut self.layouts.debug)?;
        let words = (0..FUNCTIONS_TRIED).filter_map(|slot| self.process.memory.word(vtable + 8 * slot));
        self.layouts
            .debug
            .class_of_vtable(file, place, || words.map(|code| code.wrapping_sub(vtable - place)).collect())
    }
}

#[inline]
fn fit_of(plan: &Plan, target: Target, pointer: &Pointer, block: std::ops::Range<u64>) -> Fit {
    let (is_at_start, room) = (target.address == block.start, block.end - target.address);
    let bytes = plan.bytes.saturating_mul(target.length.unwrap_or(1));
    let is_open =
        plan.is_flexible || pointer.extent == Extent::Node && room.wrapping_sub(bytes) <= MOST_AFTER_ELEMENT;
    match () {
        // A class that only a symbol names is still worth its name, and so is a string that is only declared.
        () if plan.is_unknown && is_at_start && target.type_id != TypeId::VOID => Fit::Part,
        () if plan.is_unknown || bytes > room || bytes == 0 && !plan.is_flexible => Fit::Nothing,
        () if is_at_start && (bytes == room || is_open) => Fit::Whole,
        () if is_at_start && target.length.is_none() && pointer.hold != Hold::Borrow && room % bytes == 0 => {
            Fit::Array
        }
        () if plan.steps.is_empty() && plan.bytes <= 8 => Fit::Nothing,
        () => Fit::Part,
    }
}
