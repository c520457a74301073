//! Buffers, and the few containers that a plain pointer cannot describe.

use std::ops::Range;

use hashbrown::HashSet;

use super::claims::{Claim, Contents, Fit};
use super::looks::Style;
use super::pointers::Target;
use super::{Cursor, Scan};
use crate::model::GapReason;
use crate::native::debug::TypeId;
use crate::native::layout::{Buffer, Hold, Plan, Pointer, Route};

impl Scan<'_> {
    #[inline]
    pub(super) fn follow_buffer(&mut self, buffer: &Buffer, base: u64, at: Cursor) -> Option<()> {
        let Some(start) = self.address_in(base.wrapping_add(buffer.at), at)? else { return Some(()) };
        let plan = self.layouts.plan(buffer.element);
        if let Some(live) = self.live_elements(&buffer.live, base, start, plan.bytes, at)? {
            self.claim_elements(start, live, (buffer.element, &plan), buffer.name, at);
        }
        Some(())
    }

    #[inline]
    fn claim_elements(
        &mut self,
        address: u64,
        live: Range<u64>,
        (type_id, plan): (TypeId, &Plan),
        name: TypeId,
        at: Cursor,
    ) {
        // A short string lies within its owner.
        let Some(block) =
            self.block_for(address, at.limit, at).filter(|&block| at.source.block() != Some(block))
        else {
            return;
        };
        let range = self.blocks.range(block);
        let capacity = (range.end - address).checked_div(plan.bytes).unwrap_or(0);
        let count =
            live.end.checked_sub(live.start).filter(|&count| count <= capacity && live.start <= capacity);
        let Some(count) = count.filter(|_| plan.bytes > 0) else {
            // It was read in the middle of a change, or has been moved away.
            return self.add_edge(at, block, at.limit.max(Hold::Doubtful));
        };
        // An arena's chunk holds more than this buffer.
        let (fit, hold) = if address == range.start {
            (Fit::Whole, at.limit)
        } else {
            (Fit::Part, at.limit.max(Hold::Doubtful))
        };
        self.add_edge(at, block, hold);
        let (look, contents) =
            (self.look(name, Self::style_of_buffer(plan)), Contents::Elements { first: live.start, count });
        self.add_claim(Claim { block, address, type_id, look, contents, fit, hold }, plan);
    }

    pub(super) fn follow_table(
        &mut self,
        slot: u64,
        buckets: u64,
        type_id: TypeId,
        name: TypeId,
        at: Cursor,
    ) -> Option<()> {
        // All empty tables share one static bucket.
        let Some(address) = self.address_in(slot, at)?.filter(|_| buckets > 1) else { return Some(()) };
        let Some(block) = self.block_for(address, at.limit, at) else { return Some(()) };
        let (range, plan) = (self.blocks.range(block), self.layouts.plan(type_id));
        let (entry_bytes, before) = (buckets.saturating_mul(plan.bytes), address - range.start);
        // A group of at most 16 more control bytes follows.
        let fits = entry_bytes <= before && buckets <= range.end - address && buckets.is_power_of_two();
        let is_whole =
            fits && range.end - address - buckets <= 16 && before - entry_bytes < 16.max(plan.bytes);
        let hold = if is_whole { at.limit } else { at.limit.max(Hold::Doubtful) };
        self.add_edge(at, block, hold);
        if fits {
            let (look, fit) = (self.look(name, Style::Buffer), if is_whole { Fit::Whole } else { Fit::Part });
            self.add_claim(
                Claim { block, address, type_id, look, contents: Contents::Table { buckets }, fit, hold },
                &plan,
            );
        }
        Some(())
    }

    /// An entry is there if the top bit of its control byte is clear. The first lies last.
    pub(super) fn read_table(&mut self, control: u64, buckets: u64, entry: &Plan, at: Cursor) {
        let mut group = [0; 256];
        for first in (0..buckets.div_ceil(256)).rev().map(|index| 256 * index) {
            let group = &mut group[..(buckets - first).min(256) as usize];
            if !self.process.memory.read(control + first, group) {
                return self.add_gap(GapReason::Unreadable, control + first, at);
            }
            for index in (0..group.len()).rev().filter(|&index| group[index] < 0x80) {
                self.run(&entry.steps, control - (first + index as u64 + 1) * entry.bytes, at);
            }
        }
    }

    pub(super) fn follow_chunks(
        &mut self,
        base: u64,
        list: u64,
        ends: [[u64; 2]; 2],
        element: TypeId,
        name: TypeId,
        at: Cursor,
    ) -> Option<()> {
        let Some(list) = self.address_in(base.wrapping_add(list), at)? else { return Some(()) };
        let mut word = |offset: u64| self.process.memory.word(base.wrapping_add(offset));
        let [[first, first_slot], [end, last_slot]] =
            [[word(ends[0][0])?, word(ends[0][1])?], [word(ends[1][0])?, word(ends[1][1])?]];
        let (plan, slots) =
            (self.layouts.plan(element), self.block_at(list).map(|block| self.blocks.range(block))?);
        if plan.bytes == 0 || !slots.contains(&first_slot) || !slots.contains(&last_slot) {
            return None;
        }
        // The list only points at chunks, which get their edges from the owner.
        let words = Plan { steps: [].into(), bytes: 8, ..*plan };
        self.claim_elements(list, 0..0, (element, &words), name, at);
        for slot in (first_slot..=last_slot).step_by(8) {
            let chunk = self.process.memory.word(slot)?;
            let chunk_end = self.block_at(chunk).map(|block| self.blocks.range(block).end)?;
            let live = [
                if slot == first_slot { first } else { chunk },
                if slot == last_slot { end } else { chunk_end },
            ];
            let [from, to] = live.map(|address| address.wrapping_sub(chunk) / plan.bytes);
            self.claim_elements(chunk, from..to, (element, &plan), name, at);
        }
        Some(())
    }

    /// Each task gets its edge from the list. One that came before it would otherwise seem to own it.
    pub(super) fn follow_tasks(&mut self, head: u64, header: TypeId, at: Cursor) -> Option<()> {
        let (pointer, refinement) =
            (Pointer::new(0, Hold::Owner, header), self.layouts.plan(header).refinement);
        let at = Cursor { route: self.layouts.routes.join(at.route, Route::ELEMENT), ..at };
        let (mut next, mut seen) = (self.address_in(head, at)?, HashSet::new());
        while let Some((address, block)) =
            next.and_then(|address| Some((address, self.block_for(address, at.limit, at)?)))
        {
            if seen.try_reserve(1).is_err() || !seen.insert(block) {
                break;
            }
            let declared = Target { address, type_id: header, length: None };
            let task = self.refined(declared, refinement, &self.blocks.range(block));
            self.point_at(block, task.unwrap_or(declared), &pointer, at.limit, at);
            let link = task.and_then(|task| self.layouts.link_of_task(task.type_id));
            next = link.and_then(|offset| self.address_in(address + offset, at)?);
        }
        Some(())
    }

    /// A task has a table of functions, the first of which is `poll<Future, Scheduler>`.
    pub(super) fn type_of_task(&mut self, slot: u64, bytes: u64) -> Option<TypeId> {
        let functions = self.process.memory.word(slot)?;
        if let Some(&known) = self.task_types.get(&(functions, bytes)) {
            return known;
        }
        let code = Vec::from_iter(
            (0..10).filter_map(|index| self.process.memory.word(functions.wrapping_add(8 * index))),
        );
        let mut names = Vec::new();
        for (file, place) in code
            .into_iter()
            .filter_map(|code| self.process.locate(code, &mut self.layouts.debug))
            .collect::<Vec<_>>()
        {
            let debug = &self.layouts.debug;
            names.extend(
                debug
                    .functions_at(file, place)
                    .into_iter()
                    .filter_map(|function| debug.name(function).strip_prefix("poll<")),
            );
        }
        let types = Vec::from_iter(
            names
                .into_iter()
                .flat_map(|arguments| self.layouts.debug.records_named(&format!("Cell<{arguments}"))),
        );
        let found = types.into_iter().find(|&id| self.layouts.plan(id).bytes == bytes);
        *self.task_types.entry((functions, bytes)).or_insert(found)
    }

    /// What a `std::function` holds lies in its own 16 bytes if it is small and plain, and otherwise in a block.
    pub(super) fn follow_callable(&mut self, storage: u64, manager: u64, at: Cursor) -> Option<()> {
        let Some(manager) = self.address_in(manager, at)? else { return Some(()) };
        let functor = self.functor_types.get(&manager).copied().unwrap_or_else(|| {
            let (file, place) = self.process.locate(manager, &mut self.layouts.debug)?;
            let debug = &mut self.layouts.debug;
            debug
                .functions_at(file, place)
                .into_iter()
                .find_map(|function| debug.parameter_of_function(function, "_Functor"))
        });
        self.functor_types.insert(manager, functor);
        let Some(functor) = functor else {
            self.scan_words(storage..storage + 16, at, Hold::Word);
            return Some(());
        };
        let (plan, address) = (self.layouts.plan(functor), self.process.memory.word(storage)?);
        if self
            .block_at(address)
            .is_some_and(|block| self.blocks.range(block) == (address..address + plan.bytes))
        {
            self.follow(&Pointer::new(0, Hold::Owner, functor), storage, at)?;
        } else if plan.bytes <= 16 {
            self.run(&plan.steps, storage, at);
        }
        Some(())
    }
}
