//! The allocation stacks of the blocks that were sampled.

use std::sync::Arc;

use hashbrown::HashMap;

use super::Scan;
use crate::graph::OutOfMemory;
use crate::graph::fallible::{TryMap, TryVec};
use crate::native::debug::Call;
use crate::native::layout::{is_library, plain_name};
use crate::native::process::{Blocks, Memory};

/// Words in the names of functions that only pass an allocation on, or say as little as those.
const OF_ALLOCATORS: &[&str] = &["alloc", "memalign", "dup", "operator", "heapwalk"];

#[derive(Default)]
pub(in crate::native) struct Stacks {
    /// Return addresses, the innermost first.
    pub(super) all: Vec<Vec<u64>>,
    /// Blocks, each with the index of its stack. Sorted.
    pub(super) of_blocks: Vec<(u32, u32)>,
    calls: HashMap<u64, Arc<[Call]>>,
    /// By the index of the stack.
    allocators: HashMap<u32, Option<Arc<Call>>>,
}

impl Stacks {
    /// Those that the preloaded library has written after the blocks.
    pub(in crate::native) fn after(blocks: &Blocks, memory: &mut Memory) -> Result<Self, OutOfMemory> {
        let (mut stacks, mut indexes) = (Self::default(), HashMap::new());
        for &block in &blocks.sampled {
            let Some(id) = memory.number(blocks.range(block).end, 4) else { continue };
            let index = indexes.get_or_make(id, || stacks.add(blocks.registry.stack(id, memory)))?;
            stacks.of_blocks.try_push((block, index))?;
        }
        Ok(stacks)
    }

    pub(in crate::native) fn add(&mut self, returns: Vec<u64>) -> Result<u32, OutOfMemory> {
        self.all.try_push(returns).map(|()| self.all.len() as u32 - 1)
    }

    /// Blocks must come in their order.
    pub(in crate::native) fn give(&mut self, block: u32, stack: u32) -> Result<(), OutOfMemory> {
        self.of_blocks.try_push((block, stack))
    }

    pub(super) fn of(&self, block: u32) -> Option<u32> {
        self.of_blocks
            .binary_search_by_key(&block, |&(block, _)| block)
            .ok()
            .map(|index| self.of_blocks[index].1)
    }
}

/// Whether a function is the program's own, and more than a wrapper of the allocator.
pub(super) fn is_of_program(call: &Call) -> bool {
    let own_name = call.function.split(['(', '<']).find(|part| !part.is_empty()).unwrap_or_default();
    let is_system = call.file.starts_with("/usr/include/")
        || call.file.starts_with("/rustc/")
        || own_name.starts_with("__");
    let last_name = own_name.rsplit("::").next().unwrap_or_default();
    !is_system
        && !is_library(own_name.rsplit(' ').next().unwrap_or_default())
        && !OF_ALLOCATORS.iter().any(|word| last_name.contains(word))
}

impl Scan<'_> {
    /// Those at one return address, the innermost first. Ours are left out.
    pub(super) fn calls_at(&mut self, stacks: &mut Stacks, address: u64) -> Arc<[Call]> {
        let calls = stacks.calls.entry(address).or_insert_with(|| {
            if self.process.image_at(address).is_some_and(|image| self.process.images[image].is_ours()) {
                return [].into();
            }
            let place = self.process.locate(address.wrapping_sub(1), &mut self.layouts.debug);
            let mut calls = place.map_or_else(
                || vec![Call::default()],
                |(file, code)| self.layouts.debug.calls_at(file, code),
            );
            calls.retain(|call| !call.function.trim_start_matches('<').starts_with("heapwalk::"));
            calls.into()
        });
        calls.clone()
    }

    /// The innermost call of a stack that is the program's own. Its function has a short name.
    pub(super) fn allocator_of(&mut self, stacks: &mut Stacks, stack: u32) -> Option<Arc<Call>> {
        if let Some(known) = stacks.allocators.get(&stack) {
            return known.clone();
        }
        let returns = stacks.all[stack as usize].clone();
        let call = returns.into_iter().find_map(|address| {
            let calls = self.calls_at(stacks, address);
            let is_own = |call: &&Call| {
                is_of_program(call)
                    && !self.layouts.debug.is_of_dependency(call.function.trim_start_matches('<'))
            };
            calls.iter().find(is_own).cloned()
        });
        let call = call.map(|call| Arc::new(Call { function: short_function_name(&call.function), ..call }));
        stacks.allocators.entry(stack).or_insert(call).clone()
    }
}

fn short_function_name(function: &str) -> String {
    let function = function.replace("::{{closure}}", "").replace("(anonymous namespace)::", "");
    plain_name(function.split('(').next().unwrap_or_default())
}
