//! What the interpreter knows of its whole heap: modules, running calls, and the collector's lists.

use super::class::Shape;
use super::reader::{Reader, Result, RingCheck};
use crate::memory::Address;

/// The bytes of the collector's header, whose links have flags in their lowest bits.
const LINK_BYTES: u64 = 16;
const LINK_FLAGS: u64 = 7;

impl Reader<'_> {
    /// Gives `each` the globals of the modules in `sys.modules`.
    pub(super) fn each_module(self, mut each: impl FnMut(Address) -> Result<()>) -> Result<()> {
        let keys = self.dict(&self.object(Address::new(self.layout.modules)))?.keys;
        for index in 0..keys.count {
            let module =
                keys.value(self, index)?.filter(|&value| self.shape_of_object(value) == Some(Shape::Module));
            if let Some(globals) =
                module.map(|module| self.optional(module, self.layout.module_dict)).transpose()?
            {
                globals.map_or(Ok(()), &mut each)?;
            }
        }
        Ok(())
    }

    /// Modules come first, so that of two equally short paths the one through a global is shown.
    pub(super) fn each_root(self, each: &mut dyn FnMut(&str, Address)) -> Result<()> {
        self.each_module(|globals| {
            each(self.text_in_dict(globals, "__name__").as_deref().unwrap_or("(module)"), globals);
            Ok(())
        })?;
        let (layout, mut ring) = (self.layout, RingCheck::new());
        let mut next = self.optional(Address::new(layout.first_thread), 0)?;
        while let Some(thread) = next {
            ring.step(thread)?;
            self.each_local(thread, each)?;
            next = self.optional(thread, layout.thread_next)?;
        }
        Ok(())
    }

    fn each_local(self, thread: Address, each: &mut dyn FnMut(&str, Address)) -> Result<()> {
        let (layout, mut ring) = (self.layout, RingCheck::new());
        let mut next = match self.optional(thread, layout.thread_frame)? {
            Some(holder) if matches!(layout.minor, 11 | 12) => {
                self.optional(holder, layout.thread_frame_within)?
            }
            frame => frame,
        };
        while let Some(start) = next {
            ring.step(start)?;
            next = self.optional(start, layout.frame_previous)?;
            // The interpreter has frames of its own between those of the program.
            if layout.minor > 10 && self.byte(start, layout.frame_owner)? > layout.owned_by_object {
                continue;
            }
            let frame = self.frame(start)?;
            let function = self.name_of_code(frame.code).unwrap_or_default();
            for index in 0..self.variable_count(frame.code)? {
                if let Some(value) = self.slot(frame, index)? {
                    let variable = self.variable_name(frame.code, index).unwrap_or_default();
                    each(&self.memory.text(format_args!("{function}().{variable}")), value);
                }
            }
        }
        Ok(())
    }

    /// Gives `each` the objects that the collector tracks, until it returns false.
    pub(super) fn each_tracked(self, each: &mut dyn FnMut(Address) -> bool) -> Result<()> {
        for &head in &self.layout.generations {
            let (mut link, mut ring) = (head, RingCheck::new());
            loop {
                link = Address::new(self.word(link, 0)? & !LINK_FLAGS);
                if link == head {
                    break;
                }
                ring.step(link)?;
                if !each(link.plus(LINK_BYTES)) {
                    return Ok(());
                }
            }
        }
        Ok(())
    }
}
