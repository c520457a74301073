//! The size of any closure, and the plan for finding its pointers.
//!
//! Each length is read once, here, so that a closure changed by another thread
//! cannot lead the scan outside what was measured.

use std::ops::Range;

use super::closure_type::ClosureType;
use super::info::Info;
use super::layout::{Application, Counted};
use super::{Decoder, TAG_MASK, untag};
use crate::memory::Address;
use crate::model::{Fault, GapReason, Header, Kind};

/// Another capability locks a closure for a few instructions at a time.
pub(super) const LOOKS_AT_A_LOCK: usize = 256;

#[derive(Clone, Debug, Default)]
pub(super) enum Body {
    /// The pointers that the info table counts.
    #[default]
    Fields,
    Bytes(Range<Address>),
    Array {
        start: Address,
        count: u64,
    },
    /// An evaluated thunk.
    Result(Address),
    /// A thunk under evaluation, and the thread or queue that stands for it.
    Evaluating(Address),
    Arguments {
        function: Address,
        start: Address,
        count: u64,
    },
    Frames {
        function: Option<Address>,
        frames: Range<Address>,
    },
    Bco,
    Weak,
    TVar,
    Tso,
    Transaction {
        entries: u64,
    },
}

#[derive(Clone, Debug, Default)]
pub(super) struct Decoded {
    pub(super) info: Info,
    pub(super) bytes: u64,
    pub(super) body: Body,
}

impl Decoded {
    #[inline]
    pub(super) fn header(&self) -> Header {
        let kind = if matches!(self.body, Body::Evaluating(_)) { Kind::Thunk } else { self.info.kind };
        Header::new(kind, self.info.address.get(), self.bytes)
    }

    pub(super) fn payload(&self, address: Address) -> Range<Address> {
        let info = &self.info;
        match (&self.body, info.closure_type) {
            (Body::Bytes(range), _) => range.clone(),
            (Body::Fields, ClosureType::Constr | ClosureType::Fun | ClosureType::Thunk) => {
                address.plus(u64::from(info.first_pointer) + 8 * u64::from(info.pointer_count))
                    ..address.plus(self.bytes)
            }
            _ => address..address,
        }
    }
}

impl Decoder<'_> {
    pub(super) fn decode(&mut self, address: Address) -> Result<Decoded, Fault> {
        use ClosureType::*;
        let layout = self.layout;
        let info = self.unlocked_info(address)?;
        let (bytes, body) = match info.closure_type {
            Constr | Fun | FunStatic | Thunk | ThunkStatic | Selector | Ind | IndStatic | BlockingQueue
            | MVar | MutVar | Prim | Compact => (info.bytes, Body::Fields),
            Blackhole => (info.bytes, self.blackhole(address.plus(layout.header))?),
            ArrWords => {
                let length = layout.bytes.length.read(self.memory, address)?;
                let start = address.plus(layout.bytes.fixed);
                (
                    size_with_words(layout.bytes, length.div_ceil(8)).ok_or(Fault::bad_length(length))?,
                    Body::Bytes(start..start.plus(length)),
                )
            }
            SmallArray => {
                let (bytes, count) = self.counted(layout.small_array, address)?;
                (bytes, Body::Array { start: address.plus(layout.small_array.fixed), count })
            }
            Array => {
                // The words after the pointers are the collector's card table.
                let (bytes, words) = self.counted(layout.array, address)?;
                let count = at_most(layout.array_pointers.read(self.memory, address)?, words)?;
                (bytes, Body::Array { start: address.plus(layout.array.fixed), count })
            }
            Pap => self.arguments(&layout.pap, address)?,
            Ap => self.arguments(&layout.ap, address)?,
            ApStack => {
                let function = untag(layout.ap_stack.function.read(self.memory, address)?);
                self.frames(layout.ap_stack.words, Some(function), address)?
            }
            Continuation => self.frames(
                layout.continuation.ok_or(Fault::unknown_header(info.address.get()))?,
                None,
                address,
            )?,
            Stack => self.stack(address)?,
            Bco => {
                let words = layout.bco_words.read(self.memory, address)?;
                let bytes = words.checked_mul(8).filter(|&bytes| bytes >= layout.bco_bitmap);
                (bytes.ok_or(Fault::bad_length(words))?, Body::Bco)
            }
            TVar => (info.bytes, Body::TVar),
            Weak => (layout.weak, Body::Weak),
            Tso => (layout.tso.size, Body::Tso),
            TrecChunk => {
                let chunk = &layout.trec_chunk;
                let entries = at_most(chunk.entries.length.read(self.memory, address)?, chunk.capacity)?;
                (chunk.entries.fixed + chunk.capacity * chunk.entry_size, Body::Transaction { entries })
            }
            Whitehole => return Err(GapReason::Locked.into()),
            Unknown | SmallFrame | BigFrame | BcoFrame | FunFrame => {
                return Err(Fault::unknown_header(info.address.get()));
            }
        };
        Ok(Decoded { info, bytes, body })
    }

    pub(super) fn info_of(&mut self, address: Address) -> Result<Info, Fault> {
        self.infos.get(self.memory.word(address)?, self.layout, self.memory)
    }

    fn unlocked_info(&mut self, address: Address) -> Result<Info, Fault> {
        let mut info = self.info_of(address)?;
        for _ in 0..LOOKS_AT_A_LOCK {
            if info.closure_type != ClosureType::Whitehole {
                break;
            }
            std::hint::spin_loop();
            info = self.info_of(address)?;
        }
        Ok(info)
    }

    fn blackhole(&mut self, indirectee: Address) -> Result<Body, Fault> {
        use ClosureType::*;
        let word = self.memory.word(indirectee)?;
        // An IND or a WHITEHOLE here is a blocking queue in the middle of a change.
        let is_evaluating = word & TAG_MASK == 0
            && self
                .info_of(untag(word))
                .is_ok_and(|info| matches!(info.closure_type, Tso | BlockingQueue | Ind | Whitehole));
        Ok(if is_evaluating { Body::Evaluating(untag(word)) } else { Body::Result(untag(word)) })
    }

    /// The size of a closure that ends in a counted run of words, and their number.
    fn counted(&self, shape: Counted, address: Address) -> Result<(u64, u64), Fault> {
        let words = shape.length.read(self.memory, address)?;
        Ok((size_with_words(shape, words).ok_or(Fault::bad_length(words))?, words))
    }

    fn arguments(&self, shape: &Application, address: Address) -> Result<(u64, Body), Fault> {
        let (bytes, count) = self.counted(shape.words, address)?;
        let function = untag(shape.function.read(self.memory, address)?);
        Ok((bytes, Body::Arguments { function, start: address.plus(shape.words.fixed), count }))
    }

    fn frames(
        &self,
        shape: Counted,
        function: Option<Address>,
        address: Address,
    ) -> Result<(u64, Body), Fault> {
        let (bytes, _) = self.counted(shape, address)?;
        Ok((bytes, Body::Frames { function, frames: address.plus(shape.fixed)..address.plus(bytes) }))
    }

    /// A stack's size is its capacity. It grows down, so only its end is in use.
    fn stack(&self, address: Address) -> Result<(u64, Body), Fault> {
        let (bytes, _) = self.counted(self.layout.stack, address)?;
        let frames = Address::new(self.layout.stack_pointer.read(self.memory, address)?)..address.plus(bytes);
        if !(address.plus(self.layout.stack.fixed)..=frames.end).contains(&frames.start) {
            return Err(Fault::bad_length(frames.end.get().wrapping_sub(frames.start.get())));
        }
        Ok((bytes, Body::Frames { function: None, frames }))
    }
}

fn size_with_words(shape: Counted, words: u64) -> Option<u64> {
    words.checked_mul(8)?.checked_add(shape.fixed)
}

pub(super) fn at_most(length: u64, most: u64) -> Result<u64, Fault> {
    if length <= most { Ok(length) } else { Err(Fault::bad_length(length)) }
}
