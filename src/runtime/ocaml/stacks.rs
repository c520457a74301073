//! The stacks of a continuation. Another domain may resume it at any time, so nothing read here is trusted.

use super::layout::Stacks;
use super::{CodeTable, Ocaml};
use crate::memory::{Address, Memory};
use crate::model::{Fault, Field, GapReason, Visitor};

/// What a continuation holds in place of a stack once it has been resumed.
const RESUMED: u64 = 1;
/// In place of a frame's size: the stack's outermost frame.
const RETURNS_TO_C: u16 = 0xffff;
/// The low bits of a frame's size are flags.
const SIZE_MASK: u16 = !3;
/// The functions for a result, an exception and an effect.
const HANDLERS: u64 = 3;
/// More than any program nests, so that a ring of stacks ends.
const MOST_STACKS: u32 = 1 << 20;
const MOST_BYTES: u64 = 1 << 40;

/// What a scan finds.
pub(super) trait Findings {
    fn stack(&mut self, _start: Address, _bytes: u64) {}

    /// Slots count through all stacks of the continuation. `code` is where their frame will go on, if that is known.
    fn slot(&mut self, index: u64, target: Address, code: Option<Address>);

    fn has_enough(&mut self) -> bool {
        false
    }
}

pub(super) struct ToVisitor<'v, V>(pub(super) &'v mut V);

impl<V: Visitor> Findings for ToVisitor<'_, V> {
    fn stack(&mut self, start: Address, bytes: u64) {
        self.0.external(start, Some(bytes));
    }

    fn slot(&mut self, index: u64, target: Address, _: Option<Address>) {
        self.0.pointer(Field::element(index), target);
    }

    fn has_enough(&mut self) -> bool {
        self.0.has_enough()
    }
}

struct Scan<'s, F> {
    layout: &'s Stacks,
    code_table: &'s CodeTable,
    memory: &'s Memory,
    findings: &'s mut F,
    slots: u64,
}

impl Ocaml {
    #[cold]
    pub(super) fn scan_continuation(
        &self,
        memory: &Memory,
        continuation: Address,
        findings: &mut impl Findings,
    ) -> Result<(), Fault> {
        let first = memory.word(continuation)?;
        if first == RESUMED {
            return Ok(());
        }
        let (Some(layout), Some(code_table)) = (&self.layout.stacks, &self.code_table) else {
            return Err(GapReason::UnknownSize.into());
        };
        Scan { layout, code_table, memory, findings, slots: 0 }.stacks(Address::new(first & !1))?;
        let mut now = [0; 8];
        memory.read_afresh(continuation, &mut now)?;
        // Had it been resumed meanwhile, its frames changed under the scan.
        if u64::from_ne_bytes(now) == first { Ok(()) } else { Err(GapReason::UnknownSize.into()) }
    }
}

impl<F: Findings> Scan<'_, F> {
    fn stacks(&mut self, mut stack: Address) -> Result<(), Fault> {
        let Self { layout, memory, .. } = *self;
        for _ in 0..MOST_STACKS {
            if stack == Address::default() || self.findings.has_enough() {
                return Ok(());
            }
            let top = Address::new(memory.word(stack.plus(layout.top))?);
            let handler = Address::new(memory.word(stack.plus(layout.handler))?);
            let bytes = handler.get().wrapping_sub(stack.get());
            if bytes > MOST_BYTES || !(stack..=handler).contains(&top) {
                return Err(Fault::bad_length(bytes));
            }
            self.findings.stack(stack, bytes + layout.handler_bytes);
            if layout.is_native {
                self.frames(top, handler)?
            } else {
                self.words(top, handler)?
            }
            for index in 0..HANDLERS {
                self.slot(handler.plus(layout.first_function + 8 * index), None)?;
            }
            stack = Address::new(memory.word(handler.plus(layout.parent))?);
        }
        Err(Fault::bad_length(MOST_STACKS.into()))
    }

    /// The compiler lists the live slots of the frame at each return address.
    fn frames(&mut self, top: Address, end: Address) -> Result<(), Fault> {
        let mut frame = top.plus(self.layout.first_frame);
        while frame < end && !self.findings.has_enough() {
            let code = Address::new(self.memory.word(frame.minus(8))?);
            let descriptor = (self.code_table)(code).ok_or(GapReason::UnknownHeader)?;
            let size = self.short(descriptor.plus(self.layout.frame_size))?;
            if size == RETURNS_TO_C {
                // No effect passes through C, so this is where the stack began.
                let is_last = frame.plus(self.layout.outermost_bytes) == end;
                return if is_last { Ok(()) } else { Err(GapReason::UnknownSize.into()) };
            }
            for index in 0..self.short(descriptor.plus(self.layout.live_count))? {
                let offset = self.short(descriptor.plus(self.layout.live_offsets + 2 * u64::from(index)))?;
                // An odd one names a register, and none is live across a call.
                if offset % 2 == 1 {
                    return Err(GapReason::UnknownSize.into());
                }
                self.slot(frame.plus(offset.into()), Some(code))?;
            }
            frame = frame.plus(u64::from(size & SIZE_MASK).max(8));
        }
        Ok(())
    }

    /// On a bytecode stack all is a value but the return addresses.
    fn words(&mut self, top: Address, end: Address) -> Result<(), Fault> {
        for (count, at) in (top.get()..end.get()).step_by(8).map(Address::new).enumerate() {
            if count % 64 == 0 && self.findings.has_enough() {
                break;
            }
            let word = self.memory.word(at)?;
            if word % 8 == 0 && (self.code_table)(Address::new(word)).is_none() {
                self.give(word, None);
            }
        }
        Ok(())
    }

    fn slot(&mut self, at: Address, code: Option<Address>) -> Result<(), Fault> {
        self.give(self.memory.word(at)?, code);
        Ok(())
    }

    fn give(&mut self, word: u64, code: Option<Address>) {
        if word % 2 == 0 {
            self.findings.slot(self.slots, Address::new(word), code);
        }
        self.slots += 1;
    }

    fn short(&self, at: Address) -> Result<u16, Fault> {
        let mut bytes = [0; 2];
        self.memory.read(at, &mut bytes)?;
        Ok(u16::from_ne_bytes(bytes))
    }
}
