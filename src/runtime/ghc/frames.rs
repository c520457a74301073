//! Words that a bitmap describes: stack frames, and the arguments of functions.

use std::ops::Range;

use super::body::at_most;
use super::closure_type::ClosureType;
use super::layout::Member;
use super::pointers::visit_srt;
use super::{Decoder, untag};
use crate::memory::Address;
use crate::model::{Fault, Field, Visitor};

/// A bit for each word, set if the word is *not* a pointer.
#[derive(Clone, Copy, Debug)]
struct Bitmap {
    words: u64,
    bits: Bits,
}

#[derive(Clone, Copy, Debug)]
enum Bits {
    Inline(u64),
    At(Address),
}

impl Decoder<'_> {
    pub(super) fn visit_frames(
        &mut self,
        frames: Range<Address>,
        visitor: &mut impl Visitor,
    ) -> Result<(), Fault> {
        let (layout, memory, origin) = (self.layout, self.memory, frames.start);
        let mut frame = frames.start;
        while frame < frames.end && !visitor.has_enough() {
            let info = self.info_of(frame)?;
            // A frame may hold a function or a BCO, which then describes the rest.
            let (describer, start, bitmap) = match info.closure_type {
                ClosureType::SmallFrame => {
                    (None, frame.plus(8), self.small(layout.bitmaps.frame_small.read(memory, info.address)?))
                }
                ClosureType::BigFrame => {
                    (None, frame.plus(8), self.large_of(layout.bitmaps.frame_large, info.address)?)
                }
                ClosureType::BcoFrame => {
                    let bco = untag(memory.word(frame.plus(8))?);
                    (Some((frame.plus(8), bco)), frame.plus(16), self.large(bco.plus(layout.bco_bitmap))?)
                }
                ClosureType::FunFrame => {
                    let shape = &layout.ret_fun;
                    let function = untag(shape.function.read(memory, frame)?);
                    let bitmap = self.first_arguments(function, shape.words.length.read(memory, frame)?)?;
                    (Some((shape.function.at(frame), function)), frame.plus(shape.words.fixed), bitmap)
                }
                _ => return Err(Fault::unknown_header(info.address.get())),
            };
            let room = frames.end.get().checked_sub(start.get()).ok_or(Fault::bad_length(bitmap.words))?;
            frame = start.plus(8 * at_most(bitmap.words, room / 8)?);
            if let Some((slot, target)) = describer {
                visitor.pointer(slot_label(origin, slot), target);
            }
            self.visit_described(origin, start, bitmap, visitor)?;
            visit_srt(info.srt, visitor);
        }
        Ok(())
    }

    pub(super) fn visit_arguments(
        &mut self,
        function: Address,
        start: Address,
        count: u64,
        visitor: &mut impl Visitor,
    ) -> Result<(), Fault> {
        if count == 0 {
            return Ok(());
        }
        let bitmap = self.first_arguments(function, count)?;
        self.visit_described(start, start, bitmap, visitor)
    }

    fn visit_described(
        &self,
        origin: Address,
        start: Address,
        bitmap: Bitmap,
        visitor: &mut impl Visitor,
    ) -> Result<(), Fault> {
        let mut bits = 0;
        for index in 0..bitmap.words {
            if index % 64 == 0 {
                if index > 0 && visitor.has_enough() {
                    break;
                }
                bits = match bitmap.bits {
                    Bits::Inline(bits) => bits,
                    Bits::At(address) => self.memory.word(address.plus(index / 8))?,
                };
            }
            if bits >> (index % 64) & 1 == 0 {
                let slot = start.plus(8 * index);
                visitor.pointer(slot_label(origin, slot), untag(self.memory.word(slot)?));
            }
        }
        Ok(())
    }

    /// Describes the first `count` words of a function's arguments.
    fn first_arguments(&mut self, function: Address, count: u64) -> Result<Bitmap, Fault> {
        let (bitmaps, memory) = (&self.layout.bitmaps, self.memory);
        let info = self.info_of(function)?;
        let unknown = Fault::unknown_header(info.address.get());
        if !matches!(info.closure_type, ClosureType::Fun | ClosureType::FunStatic | ClosureType::Bco) {
            return Err(unknown);
        }
        let all = match bitmaps.fun_type.read(memory, info.address)? {
            found if found == bitmaps.arg_gen => self.small(bitmaps.fun_small.read(memory, info.address)?),
            found if found == bitmaps.arg_gen_big => self.large_of(bitmaps.fun_large, info.address)?,
            found if found == bitmaps.arg_bco => self.large(function.plus(self.layout.bco_bitmap))?,
            found if found <= bitmaps.last_standard => {
                self.small(memory.word(bitmaps.standard.plus(8 * found))?)
            }
            _ => return Err(unknown),
        };
        Ok(Bitmap { words: at_most(count, all.words)?, ..all })
    }

    fn small(&self, word: u64) -> Bitmap {
        let size_bits = self.layout.bitmaps.size_bits;
        Bitmap { words: word & ((1 << size_bits) - 1), bits: Bits::Inline(word >> size_bits) }
    }

    fn large(&self, address: Address) -> Result<Bitmap, Fault> {
        Ok(Bitmap { words: self.memory.word(address)?, bits: Bits::At(address.plus(8)) })
    }

    fn large_of(&self, offset: Member, info: Address) -> Result<Bitmap, Fault> {
        self.large(offset.follow(self.memory, info)?.ok_or(Fault::unknown_header(info.get()))?)
    }
}

fn slot_label(origin: Address, slot: Address) -> Field {
    Field::element(slot.get().saturating_sub(origin.get()) / 8)
}
