//! The frames of calls, which are running, suspended in a generator, or kept by a traceback.
//!
//! In 3.10 a frame is an object. Later it is a struct within a generator, a frame object or a thread's stack.

use super::class::Shape;
use super::pointers::Pointers;
use super::reader::{Reader, Result, length};
use crate::memory::Address;
use crate::model::{Field, Visitor};

#[derive(Clone, Copy, Debug)]
pub(super) struct Frame {
    start: Address,
    pub(super) code: Address,
}

impl Reader<'_> {
    pub(super) fn frame(self, start: Address) -> Result<Frame> {
        let code = Address::new(self.word(start, self.layout.frame_code)? & !self.layout.uncounted_bits);
        Ok(Frame { start, code })
    }

    fn frame_of(self, shape: Shape, object: Address) -> Result<Frame> {
        match shape {
            Shape::Generator => self.frame(object.plus(self.layout.generator_frame)),
            _ if self.layout.minor == 10 => self.frame(object),
            _ => self.frame(self.pointer(object, self.layout.frame_of_object)?),
        }
    }

    /// Of a generator or a frame object.
    pub(super) fn code_of(self, shape: Shape, object: Address) -> Result<Address> {
        match self.layout.generator_code {
            offset @ 1.. if shape == Shape::Generator => self.pointer(object, offset),
            _ => Ok(self.frame_of(shape, object)?.code),
        }
    }

    /// The tuples that name a frame's variables, in their order. 3.10 has three.
    fn tuples_of_names(self, code: Address) -> impl Iterator<Item = Result<Address>> {
        let layout = self.layout;
        let offsets = [layout.code_local_names, layout.code_cell_names, layout.code_free_names];
        offsets.into_iter().filter(|&offset| offset != 0).map(move |offset| self.pointer(code, offset))
    }

    pub(super) fn variable_count(self, code: Address) -> Result<u64> {
        match self.layout.code_local_count {
            0 => self.tuples_of_names(code).map(|names| self.length_of(names?)).sum(),
            offset => self.int(code, offset),
        }
    }

    /// How many variables and intermediate values a frame of this code has room for.
    pub(super) fn slot_count(self, code: Address) -> Result<u64> {
        Ok(self.variable_count(code)? + self.int(code, self.layout.code_stack_size)?)
    }

    pub(super) fn variable_name(self, code: Address, mut index: u64) -> Option<String> {
        for names in self.tuples_of_names(code) {
            match self.item_of_tuple(names.ok()?, index).ok()? {
                Some(name) => return self.text_of(name),
                None => index = index.checked_sub(self.length_of(names.ok()?).ok()?)?,
            }
        }
        None
    }

    /// The variables of a closure are the last.
    pub(super) fn captured_name(self, code: Address, index: u64) -> Option<String> {
        let captured = match self.layout.code_free_count {
            0 => self.length_of(self.pointer(code, self.layout.code_free_names).ok()?),
            offset => self.int(code, offset),
        };
        self.variable_name(code, self.variable_count(code).ok()?.checked_sub(captured.ok()?)? + index)
    }

    /// In 3.14 a tag marks what the frame only borrows, and small integers.
    fn counted(self, word: u64) -> Option<Address> {
        (word != 0 && word & self.layout.uncounted_bits == 0).then_some(Address::new(word))
    }

    pub(super) fn slot(self, frame: Frame, index: u64) -> Result<Option<Address>> {
        Ok(self.counted(self.word(frame.start, self.layout.frame_slots + 8 * index)?))
    }

    /// How many slots of a frame that is not running are in use.
    fn slots_in_use(self, frame: Frame) -> Result<u64> {
        let layout = self.layout;
        let count = match layout.minor {
            10 => self.variable_count(frame.code)? + self.int(frame.start, layout.frame_top)?,
            11..=13 => self.int(frame.start, layout.frame_top)?,
            _ => {
                let first = frame.start.plus(layout.frame_slots).get();
                length(self.word(frame.start, layout.frame_top)?.saturating_sub(first) / 8)?
            }
        };
        Ok(count.min(self.slot_count(frame.code)?))
    }

    /// Whether it is the frame object of a call that has not returned.
    pub(super) fn is_running(self, object: Address) -> Result<bool> {
        let layout = self.layout;
        Ok(match layout.minor {
            10 => self.byte(object, layout.frame_state)? == layout.state_executing,
            _ => {
                self.byte(self.frame_of(Shape::Frame, object)?.start, layout.frame_owner)?
                    == layout.owned_by_thread
            }
        })
    }
}

impl<V: Visitor> Pointers<'_, V> {
    pub(super) fn of_generator(&mut self, generator: Address) -> Result<()> {
        let (reader, layout) = (self.reader, self.reader.layout);
        if layout.minor == 10 {
            return Ok(());
        }
        let frame = reader.frame_of(Shape::Generator, generator)?;
        let state = reader.byte(generator, layout.generator_state)?;
        if state != layout.state_cleared {
            self.of_frame(frame, state == layout.state_executing)
        } else {
            // From 3.12 on, a finished generator keeps its code in what is left of its frame.
            if layout.generator_code == 0 {
                self.named(layout.generator_frame, frame.code.get(), "gi_code");
            }
            Ok(())
        }
    }

    pub(super) fn of_frame_object(&mut self, object: Address) -> Result<()> {
        let (reader, layout) = (self.reader, self.reader.layout);
        let frame = reader.frame_of(Shape::Frame, object)?;
        if layout.minor == 10 {
            self.of_slots(frame, reader.is_running(object)?)
        } else if reader.byte(frame.start, layout.frame_owner)? == layout.owned_by_object {
            self.of_frame(frame, false)
        } else {
            Ok(())
        }
    }

    fn of_frame(&mut self, frame: Frame, is_running: bool) -> Result<()> {
        let (reader, layout) = (self.reader, self.reader.layout);
        let pointer =
            |offset| reader.word(frame.start, offset).map(|word| reader.counted(word).unwrap_or_default());
        self.named(layout.frame_code, pointer(layout.frame_code)?.get(), "f_code");
        self.named(layout.frame_function, pointer(layout.frame_function)?.get(), "(function)");
        self.named(layout.frame_object, pointer(layout.frame_object)?.get(), "(frame)");
        self.named(layout.frame_mapping, reader.word(frame.start, layout.frame_mapping)?, "f_locals");
        self.of_slots(frame, is_running)
    }

    /// Only the interpreter's registers know the depth of a running frame's stack.
    fn of_slots(&mut self, frame: Frame, is_running: bool) -> Result<()> {
        let reader = self.reader;
        let count =
            if is_running { reader.variable_count(frame.code)? } else { reader.slots_in_use(frame)? };
        for index in 0..count {
            if index % 64 == 63 && self.visitor.has_enough() {
                break;
            }
            if let Some(target) = reader.slot(frame, index)? {
                let name = || {
                    reader.variable_name(frame.code, index).or_else(|| Some(reader.memory.text("(stack)")))
                };
                self.tell(Field::element(index), target, name);
            }
        }
        Ok(())
    }
}
