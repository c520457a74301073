//! The pointers of any closure.

use super::body::{Body, Decoded, LOOKS_AT_A_LOCK};
use super::closure_type::ClosureType;
use super::info::Info;
use super::names::CODE_FIELD;
use super::{Decoder, TAG_MASK, untag};
use crate::memory::Address;
use crate::model::{Fault, Field, GapReason, Visitor};

/// Gives what code refers to, if there is any and it is wanted.
pub(super) fn visit_srt(srt: Address, visitor: &mut impl Visitor) {
    if srt != Address::default() && visitor.follows_code() {
        visitor.pointer(Field::numbered(CODE_FIELD), untag(srt.get()));
    }
}

impl Decoder<'_> {
    pub(super) fn pointers(
        &mut self,
        address: Address,
        closure: &Decoded,
        visitor: &mut impl Visitor,
    ) -> Result<(), Fault> {
        let first_field = address.plus(self.layout.header);
        match closure.body {
            Body::Fields => self.fields(address, &closure.info, visitor)?,
            Body::Bytes(_) => {}
            Body::Array { start, count } => visitor.array(start, count),
            Body::Result(value) => visitor.pointer(Field::numbered(0), value),
            Body::Evaluating(owner) if self.is_paused => visitor.pointer(Field::numbered(0), owner),
            Body::Evaluating(owner) => visitor.thread(Field::numbered(0), owner),
            Body::Arguments { function, start, count } => {
                visitor.pointer(Field::numbered(0), function);
                self.visit_arguments(function, start, count, visitor)?;
            }
            Body::Frames { function, ref frames } => {
                function.into_iter().for_each(|function| visitor.pointer(Field::numbered(0), function));
                self.visit_frames(frames.clone(), visitor)?;
            }
            Body::Bco => self.numbered(first_field, 3, visitor, Visitor::pointer)?,
            // The fifth field, `link`, chains all the weak pointers of a generation.
            Body::Weak => self.numbered(first_field, 4, visitor, |visitor, field, target| {
                if field == Field::numbered(0) {
                    visitor.pointer(field, target)
                } else {
                    visitor.weak(field, target)
                }
            })?,
            Body::TVar => self.transactional_variable(first_field, visitor)?,
            Body::Tso => self.thread(address, visitor)?,
            Body::Transaction { entries } => self.transaction(address, entries, visitor)?,
        }
        Ok(())
    }

    fn numbered<V: Visitor>(
        &self,
        start: Address,
        count: u32,
        visitor: &mut V,
        visit: impl Fn(&mut V, Field, Address),
    ) -> Result<(), Fault> {
        for number in 0..count {
            if number % 64 == 63 && visitor.has_enough() {
                break;
            }
            visit(
                visitor,
                Field::numbered(number),
                untag(self.memory.word(start.plus(8 * u64::from(number)))?),
            );
        }
        Ok(())
    }

    fn fields(&self, address: Address, info: &Info, visitor: &mut impl Visitor) -> Result<(), Fault> {
        // A static function captures nothing. Its fields are its SRT.
        if info.closure_type != ClosureType::FunStatic || visitor.follows_code() {
            self.numbered(
                address.plus(info.first_pointer.into()),
                info.pointer_count,
                visitor,
                |visitor, field, target| {
                    visitor.pointer(field, target);
                    if info.owns_foreign_memory {
                        // Copies of the constructor share this, its list of finalizers.
                        visitor.external(target, None);
                    }
                },
            )?;
        }
        visit_srt(info.srt, visitor);
        Ok(())
    }

    /// A commit locks a TVar by putting the transaction in place of its value.
    fn transactional_variable(&self, fields: Address, visitor: &mut impl Visitor) -> Result<(), Fault> {
        for _ in 0..LOOKS_AT_A_LOCK {
            let value = self.memory.word(fields)?;
            if value & TAG_MASK != 0 || self.memory.word(untag(value)) != Ok(self.layout.transaction_info) {
                visitor.pointer(Field::numbered(0), untag(value));
                visitor.pointer(Field::numbered(1), untag(self.memory.word(fields.plus(8))?));
                return Ok(());
            }
            std::hint::spin_loop();
        }
        Err(GapReason::Locked.into())
    }

    /// The links of the scheduler's queues are left out: they chain unrelated threads.
    fn thread(&self, address: Address, visitor: &mut impl Visitor) -> Result<(), Fault> {
        let (tso, memory) = (&self.layout.tso, self.memory);
        let stack = untag(tso.stack.read(memory, address)?);
        if !self.is_paused {
            visitor.thread(Field::numbered(0), stack);
            return Ok(());
        }
        visitor.pointer(Field::numbered(0), stack);
        if tso.blocked_on_closure.contains(&tso.why_blocked.read(memory, address)?) {
            visitor.pointer(Field::numbered(1), untag(tso.block_info.read(memory, address)?));
        }
        for (number, member) in (2..).zip(&tso.pointers) {
            match member.read(memory, address)? {
                0 => {} // no label
                word => visitor.pointer(Field::numbered(number), untag(word)),
            }
        }
        Ok(())
    }

    /// Each entry begins with a TVar, its old value and its new one.
    fn transaction(&self, address: Address, entries: u64, visitor: &mut impl Visitor) -> Result<(), Fault> {
        let chunk = &self.layout.trec_chunk;
        visitor.pointer(Field::numbered(0), untag(chunk.previous.read(self.memory, address)?));
        for entry in 0..entries {
            let start = address.plus(chunk.entries.fixed + entry * chunk.entry_size);
            self.numbered(start, 3, visitor, |visitor, _, target| {
                visitor.pointer(Field::element(entry), target)
            })?;
        }
        Ok(())
    }
}
