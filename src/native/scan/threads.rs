//! The roots of a thread: its thread-locals, the variables of its functions, and the rest of its stack.

use std::ops::Range;

use super::looks::Style;
use super::roots::Root;
use super::{Cursor, Scan};
use crate::native::debug::{Form, Frame, Storage, Value};
use crate::native::layout::{Hold, is_library, plain_name};
use crate::native::process::Thread;

/// A function that calls no other may keep so many bytes below the stack pointer.
const RED_ZONE: u64 = 128;
/// The frames beyond these are only scanned.
const MOST_FRAMES: usize = 4096;
/// glibc puts a thread's control block within this distance from the end of its stack.
const LARGEST_CONTROL_BLOCK: u64 = 4096;

impl Scan<'_> {
    /// The part of a thread's stack that is in use. A coroutine's may be a block.
    pub(super) fn stack_of(&mut self, thread: &Thread) -> Option<Range<u64>> {
        let pointer = thread.registers.stack_pointer()?;
        let whole = self.block_at(pointer).map(|block| self.blocks.range(block));
        let whole = whole.or_else(|| Some(self.process.mapping_at(pointer)?.range.clone()))?;
        // The kernel may have joined it with the mapping after it.
        let control_block = thread.pointer.filter(|control| (pointer..whole.end).contains(control));
        let end =
            control_block.map_or(whole.end, |control| (control + 1).next_multiple_of(LARGEST_CONTROL_BLOCK));
        Some(pointer.saturating_sub(RED_ZONE).max(whole.start)..end.min(whole.end))
    }

    /// A control block begins with its own address, and has it again two words on.
    pub(super) fn control_block_in(&mut self, stack: &Range<u64>) -> Option<u64> {
        let has_guard = self
            .process
            .mapping_at(self.process.mapping_at(stack.start)?.range.start.wrapping_sub(1))
            .is_some_and(|below| !below.is_readable);
        let mut places =
            (stack.end.saturating_sub(LARGEST_CONTROL_BLOCK)..stack.end).step_by(64).filter(|_| has_guard);
        places
            .find(|&place| [place, place + 16].map(|word| self.process.memory.word(word)) == [Some(place); 2])
    }

    pub(super) fn add_thread_locals(&mut self, thread: &Thread, stack: Option<&Range<u64>>) -> Option<()> {
        let control_block = thread.pointer.or_else(|| self.control_block_in(stack?))?;
        // The second word leads to a vector with two words for each module, after its length and a generation.
        let modules = self.process.memory.word(control_block + 8)?;
        let count = self.process.memory.word(modules.wrapping_sub(16))?;
        let program = self.process.program();
        for image in 0..self.process.images.len() {
            let Some(file) = self.process.file_of(image, &mut self.layouts.debug) else { continue };
            let mut variables = self.layouts.debug.statics(file);
            variables.retain(|(_, storage)| matches!(storage, Storage::ThreadLocal(_)));
            let module = match variables.first() {
                None => None,
                Some(_) if Some(image) == program => Some(1),
                Some(_) => (self.layouts.debug.elf(file).place_of_module_number()).and_then(|place| {
                    self.process.memory.word(place.wrapping_add(self.process.images[image].shift))
                }),
            };
            let start = module
                .filter(|module| (1..=count).contains(module))
                .and_then(|module| self.process.memory.word(modules + 16 * module));
            // A library that was loaded late has none until the thread uses them.
            let start = start.filter(|&start| start != 0 && start != u64::MAX);
            for (variable, storage) in variables {
                if let (Some(start), Storage::ThreadLocal(offset)) = (start, storage) {
                    let range = self.add_static(
                        variable,
                        start.wrapping_add(offset),
                        &format!("of thread {}", thread.name),
                    );
                    self.followed_on_stacks.extend(range.step_by(8).take(LARGEST_CONTROL_BLOCK as usize));
                }
            }
        }
        Some(())
    }

    /// The innermost comes first.
    fn frames_of(&mut self, thread: &Thread) -> Vec<Frame> {
        let (mut frames, mut next) = (Vec::new(), Some(thread.registers));
        while let Some(registers) = next.filter(|_| frames.len() < MOST_FRAMES) {
            // A return address lies after its call, which may have been the last of a scope.
            let Some(address) =
                registers.code().and_then(|code| code.checked_sub((!frames.is_empty()).into()))
            else {
                break;
            };
            let Some((file, code)) = self.process.locate(address, &mut self.layouts.debug) else { break };
            let frame = Frame { file, code, registers, end: None };
            next = self.layouts.debug.caller_of(&frame, |address| self.process.memory.word(address));
            next = next.filter(|caller| caller.stack_pointer() > registers.stack_pointer());
            frames.push(Frame { end: next.and_then(|caller| caller.stack_pointer()), ..frame });
        }
        frames
    }

    /// Callers come first, since their names for a value are the ones that last.
    pub(super) fn add_variables(&mut self, thread: &Thread) {
        for frame in self.frames_of(thread).into_iter().rev() {
            let scopes = self.layouts.debug.scopes_at(frame.file, frame.code);
            for (scope, &variable) in
                scopes.iter().flat_map(|scope| scope.variables.iter().map(move |variable| (scope, variable)))
            {
                let type_id = self.layouts.debug.type_of(variable);
                let (plan, memory, debug) =
                    (self.layouts.plan(type_id), &mut self.process.memory, &mut self.layouts.debug);
                let value = (!plan.steps.is_empty()).then(|| {
                    debug.value_of(variable, scopes[0].function, &frame, &mut |at, out| memory.read(at, out))
                });
                let (address, is_on_stack) = match value.flatten() {
                    Some(Value::At(address)) => (address, true),
                    Some(Value::Pieces(mut bytes)) => {
                        bytes.resize(bytes.len().max(plan.bytes.min(4096) as usize), 0);
                        (memory.lend_address(bytes), false)
                    }
                    None => continue,
                };
                let is_cursor = !plan.is_rust && matches!(debug.get(type_id).form, Form::Pointer { .. });
                let (name, function) = (debug.name(variable), debug.qualified_name(scope.function));
                // The brackets keep a library's name for it out of places.
                let name = if is_library(&function) || debug.is_of_dependency(&function) {
                    format!("({name})")
                } else {
                    name.to_owned()
                };
                let root = Root {
                    label: format!("in {}", plain_name(&function)),
                    ..Root::new(
                        name,
                        self.look(type_id, Style::One),
                        address..address.saturating_add(plan.bytes),
                    )
                };
                let at = self.add_root(root, if is_cursor { Hold::Cursor } else { Hold::Variable });
                self.run(&plan.steps, address, Cursor { is_on_stack, ..at });
            }
        }
    }

    pub(super) fn scan_stack(&mut self, thread: &Thread, stack: Option<&Range<u64>>) {
        let at = self.add_untyped_root(
            format!("(stack of {})", thread.name),
            "(stack)",
            stack.cloned().unwrap_or(0..0),
        );
        self.for_each_address(stack.cloned().unwrap_or(0..0), |scan, slot, block, is_start| {
            if !scan.followed_on_stacks.contains(&slot) {
                scan.add_guess(at, block, Hold::StackWord, is_start);
            }
        });
        for word in thread.registers.0.into_iter().flatten() {
            self.block_at(word)
                .into_iter()
                .for_each(|block| self.add_guess(at, block, Hold::StackWord, true));
        }
    }
}
