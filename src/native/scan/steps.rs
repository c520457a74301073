//! Runs the steps of a plan on one value.

use std::ops::Range;

use super::{Cursor, Scan};
use crate::model::GapReason;
use crate::native::layout::{Action, Facts, Hold, Liveness, Number, Route, Step};

impl Scan<'_> {
    /// It recurses only as deeply as types lie within each other.
    pub(super) fn run(&mut self, steps: &[Step], value: u64, outer: Cursor) {
        for step in steps {
            let base = value.wrapping_add(step.offset);
            let at = Cursor {
                route: self.layouts.routes.join(outer.route, step.route),
                limit: outer.limit.max(step.limit),
                ..outer
            };
            if self.act(&step.action, base, at).is_none() {
                self.add_gap(GapReason::Unreadable, base, at);
            }
        }
    }

    /// `None` if something could not be read.
    #[inline]
    fn act(&mut self, action: &Action, base: u64, at: Cursor) -> Option<()> {
        match action {
            Action::Pointer(pointer) => self.follow(pointer, base, at)?,
            Action::Buffer(buffer) => self.follow_buffer(buffer, base, at)?,
            &Action::Words(bytes) => {
                self.scan_words(base..base.saturating_add(bytes).min(at.end), at, Hold::Word)
            }
            &Action::Repeat { ref steps, each, count } => {
                let at = Cursor { route: self.layouts.routes.join(at.route, Route::ELEMENT), ..at };
                let room = at.end.saturating_sub(base) / each;
                (0..count.unwrap_or(room).min(room))
                    .for_each(|index| self.run(steps, base + index * each, at));
            }
            &Action::Inline { at: offset, ref steps, each, capacity, ref live } => {
                let start = base.wrapping_add(offset);
                let live = self.live_elements(live, base, start, each, at)?.unwrap_or(0..0);
                (live.start..live.end.min(capacity))
                    .for_each(|index| self.run(steps, start.wrapping_add(index * each), at));
            }
            Action::Choice { tag, cases } => {
                let tag = self.number(*tag, base)?;
                let with = |wanted| cases.iter().find(|(value, _)| *value == wanted);
                if let Some((_, steps)) = with(Some(tag)).or_else(|| with(None)) {
                    self.run(steps, base, at);
                }
            }
            Action::VirtualBase { slot, steps } => {
                let vtable = self.process.memory.word(base)?;
                let start = base.wrapping_add(self.process.memory.word(vtable.wrapping_sub(*slot))?);
                if start < at.end {
                    self.run(steps, start, at);
                }
            }
            &Action::Table { control, mask, entry, name } => {
                let buckets = self.number(mask, base)?.wrapping_add(1);
                self.follow_table(base.wrapping_add(control), buckets, entry, name, at)?;
            }
            &Action::Chunks { list, ends, element, name } => {
                self.follow_chunks(base, list, ends, element, name, at)?
            }
            &Action::Tasks { head, header } => self.follow_tasks(base.wrapping_add(head), header, at)?,
            &Action::Callable { storage, manager } => {
                self.follow_callable(base.wrapping_add(storage), base.wrapping_add(manager), at)?
            }
            Action::Lock { state, is_held } if self.is_of_value() => {
                self.has_passed_a_lock = true;
                if at.limit == Hold::Owner && is_held(self.number(*state, base)?) {
                    self.add_gap(GapReason::Locked, base, at);
                }
            }
            Action::Lock { .. } => {}
            &Action::Awaits(future) => {
                self.awaited = Some([self.awaited.map_or(future, |[outer, _]| outer), future])
            }
        }
        Some(())
    }

    #[inline]
    pub(super) fn number(&mut self, number: Number, base: u64) -> Option<u64> {
        match (base.wrapping_add(number.offset), number.bytes) {
            (address, 8) => self.process.memory.word(address),
            (address, bytes) => self.process.memory.number(address, bytes),
        }
    }

    /// The outer `None` is for a failed read, and the inner for no elements at all.
    #[inline]
    pub(super) fn live_elements(
        &mut self,
        live: &Liveness,
        base: u64,
        start: u64,
        each: u64,
        at: Cursor,
    ) -> Option<Option<Range<u64>>> {
        let mut values = [0; 4];
        for (value, &input) in values.iter_mut().zip(&*live.inputs) {
            *value = self.number(input, base)?;
        }
        let &Liveness { inline_capacity, rust_version, .. } = live;
        Some((live.elements)(&Facts {
            values,
            start,
            each,
            context: at.context,
            inline_capacity,
            rust_version,
        }))
    }
}
