//! Statics, and the mapped memory that a program keeps for itself.

use std::ops::Range;

use hashbrown::HashMap;

use super::looks::{Look, Style};
use super::{Cursor, Scan, Source};
use crate::model::Kind;
use crate::native::debug::{Entry, FileId, Storage, TypeId};
use crate::native::layout::{Hold, plain_name, variable_name};
use crate::native::process::{Image, Mapping};

/// glibc's malloc points from these at free chunks, whose headers lie within the blocks before them.
const OF_MALLOC: &[&str] = &["main_arena", "mp_", "tcache", "thread_arena"];
/// glibc maps each block of at least this size on its own.
const SMALLEST_MAPPED_BLOCK: u64 = 128 << 10;

/// A variable, or other memory outside the heap. It becomes a node only if it points at a block.
pub(super) struct Root {
    pub(super) name: String,
    pub(super) look: Look,
    pub(super) range: Range<u64>,
    /// Which of several with its name it is: `in main`.
    pub(super) label: String,
    pub(super) is_static: bool,
    pub(super) may_hide_pointers: bool,
}

impl Root {
    pub(super) fn new(name: String, look: Look, range: Range<u64>) -> Self {
        Self { name, look, range, label: String::new(), is_static: false, may_hide_pointers: false }
    }
}

/// What is left of `whole` without `holes`, which are sorted by their starts.
pub(super) fn gaps_between(
    whole: &Range<u64>,
    holes: impl IntoIterator<Item = Range<u64>>,
) -> Vec<Range<u64>> {
    let (mut gaps, mut start) = (Vec::new(), whole.start);
    for hole in holes.into_iter().chain(std::iter::once(whole.end..whole.end)) {
        gaps.extend(Some(start..hole.start.min(whole.end)).filter(|gap| !gap.is_empty()));
        start = start.max(hole.end);
    }
    gaps
}

impl Scan<'_> {
    pub(super) fn add_root(&mut self, root: Root, limit: Hold) -> Cursor {
        let at = Cursor::new(Source::of_root(self.roots.len()), limit, root.range.end);
        self.roots.push(root);
        at
    }

    pub(super) fn add_untyped_root(&mut self, name: String, what: &str, range: Range<u64>) -> Cursor {
        let look = self.looks.named(what.to_owned(), Kind::Internal);
        self.add_root(Root::new(name, look, range), Hold::Word)
    }

    /// Returns the bytes that its type explains.
    pub(super) fn add_static(&mut self, variable: Entry, address: u64, label: &str) -> Range<u64> {
        let type_id: TypeId = self.layouts.debug.type_of(variable);
        let (plan, debug) = (self.layouts.plan(type_id), &self.layouts.debug);
        let range = address..address.saturating_add(plan.bytes);
        if OF_MALLOC.contains(&debug.name(variable))
            || plan.steps.is_empty() && (plan.is_rust || plan.bytes < 8)
        {
            return range;
        }
        let demangled =
            addr2line::demangle_auto(debug.linkage_name(variable).unwrap_or_default().into(), None);
        let name = variable_name(&debug.qualified_name(variable), &demangled);
        let root = Root {
            label: label.to_owned(),
            is_static: true,
            may_hide_pointers: !plan.is_rust && !plan.is_float,
            ..Root::new(name, self.look(type_id, Style::One), range.clone())
        };
        let at = self.add_root(root, Hold::Owner);
        self.run(&plan.steps, address, at);
        range
    }

    /// The variables of a program or library: by their types where they have them, and otherwise by their symbols.
    pub(super) fn add_statics_of(&mut self, index: usize) {
        let (file, image) =
            (self.process.file_of(index, &mut self.layouts.debug), self.process.images[index].clone());
        let mut explained = Vec::new();
        for (variable, storage) in file.map(|file| self.layouts.debug.statics(file)).unwrap_or_default() {
            let Storage::Address(address) = storage else { continue };
            let address = address.wrapping_add(image.shift);
            if self.process.mapping_at(address).is_some_and(|mapping| mapping.is_private_and_writable) {
                explained.push(self.add_static(variable, address, ""));
            }
        }
        let mut by_symbol = HashMap::new();
        for gap in image.writable.iter().flat_map(|segment| gaps_between(segment, explained.iter().cloned()))
        {
            self.for_each_address(gap, |scan, slot, block, is_start| {
                if !scan.is_chunk_header(&image, slot, block) {
                    let (name, range) = scan.symbol_around(slot, file, &image);
                    let at = *by_symbol
                        .entry(range.clone())
                        .or_insert_with(|| scan.add_untyped_root(name, "(static)", range));
                    scan.add_guess(at, block, Hold::Word, is_start);
                }
            });
        }
    }

    fn is_chunk_header(&mut self, image: &Image, slot: u64, block: u32) -> bool {
        let is_glibc = image.path.file_name().is_some_and(|name| name.to_string_lossy().starts_with("libc"));
        let range = self.blocks.range(block);
        is_glibc
            && self
                .process
                .memory
                .word(slot)
                .is_some_and(|to| to % 16 == 0 && to > range.start && to + 8 >= range.end)
    }

    /// With no symbol, each word stands for itself.
    fn symbol_around(&self, slot: u64, file: Option<FileId>, image: &Image) -> (String, Range<u64>) {
        let place = slot.wrapping_sub(image.shift);
        match file.and_then(|file| self.layouts.debug.elf(file).symbol_at(place)) {
            Some(symbol) => {
                let demangled = symbol.demangled();
                let range =
                    symbol.range.start.wrapping_add(image.shift)..symbol.range.end.wrapping_add(image.shift);
                (plain_name(&variable_name(&demangled, &demangled)), range)
            }
            None => (
                format!("{}+{place:#x}", image.path.file_name().unwrap_or_default().to_string_lossy()),
                slot..slot + 8,
            ),
        }
    }

    /// The private memory that is neither a file's, a stack, nor an allocator's: arenas, stacks of coroutines, the loader's.
    pub(super) fn own_mapped_memory(&mut self) -> Vec<Range<u64>> {
        let mut known = self.blocks.registry.own_ranges(&mut self.process.memory);
        known.extend(self.process.images.iter().map(|image| image.range.clone()));
        known.extend(
            self.stacks
                .iter()
                .filter_map(|stack| Some(self.process.mapping_at(stack.start)?.range.start..stack.end)),
        );
        known.sort_by_key(|range| range.start);

        let mut found = Vec::new();
        for Mapping { range, is_private_and_writable, name, .. } in self.process.mappings.clone() {
            let blocks = || self.blocks.within(&range).map(|block| self.blocks.range(block));
            // The kernel joins a block that was mapped on its own with its neighbours. Smaller blocks mean an allocator's heap.
            let is_heap = name.as_os_str() == "[heap]"
                || blocks().any(|block| block.end - block.start < SMALLEST_MAPPED_BLOCK);
            if is_private_and_writable && !is_heap && !name.starts_with("/dev") {
                let parts = gaps_between(&range, known.iter().cloned());
                let parts = Vec::from_iter(parts.iter().flat_map(|part| gaps_between(part, blocks())));
                // Of a stack that waits for a new thread, only the control block is in use.
                for part in parts {
                    let control_block = self.control_block_in(&part).filter(|_| self.knows_all_stacks);
                    found.push(control_block.unwrap_or(part.start)..part.end);
                }
            }
        }
        found
    }
}
