//! One field of a value that is being walked by its types, as a list of blocks for that walk.

use std::ops::Range;

use hashbrown::HashMap;

use super::Scan;
use super::claims::Fit;
use super::edges::Grouped;
use super::ownership::Ownership;
use super::pointers::Target;
use crate::graph::OutOfMemory;
use crate::graph::fallible::{TryMap, TryVec, filled, reserved};
use crate::memory::Address;
use crate::model::{Kind, Size};
use crate::native::debug::Offset;
use crate::native::layout::{Hold, Pointer, Route};
use crate::value::Owners;

const WORD: u64 = size_of::<usize>() as u64;

/// How a block is known again.
#[derive(Clone, Copy, Debug, Default)]
pub(in crate::native) enum Sharing {
    /// It has one owner.
    #[default]
    None,
    /// An `Rc` or `Arc`, which goes by the address of its value.
    Counted { key: Address, owners: Owners, is_dropped: bool },
    /// It may have other owners, and does not tell how many.
    Unknown,
}

#[derive(Debug)]
pub(in crate::native) struct FoundBlock {
    pub(in crate::native) range: Range<u64>,
    pub(in crate::native) spare_bytes: u64,
    pub(in crate::native) name: &'static str,
    pub(in crate::native) kind: Kind,
    pub(in crate::native) sharing: Sharing,
    pub(in crate::native) is_guessed: bool,
    /// Its part of [`Findings::pointers`].
    pub(in crate::native) pointers: Range<usize>,
}

#[derive(Debug)]
pub(in crate::native) struct Findings {
    pub(in crate::native) blocks: Vec<FoundBlock>,
    /// Each has the name of its field, if it has one, and its target.
    pub(in crate::native) pointers: Vec<(Option<&'static str>, u32)>,
    /// Those in the field itself.
    pub(in crate::native) own_pointers: Range<usize>,
    /// Only its gaps and skips are of use.
    pub(in crate::native) size: Size,
}

/// What a scan of a field has besides that of a whole value.
pub(super) struct OfField<'s> {
    /// Whether the walk has already counted the block with this key.
    pub(super) is_counted: &'s dyn Fn(Address) -> bool,
    pub(super) sharing: HashMap<u32, Sharing>,
}

impl Scan<'_> {
    /// Notes a handle. Returns whether the walk has been through its block, which then need not be read.
    #[cold]
    pub(super) fn note_shared(&mut self, block: u32, pointer: &Pointer, target: Target) -> bool {
        let sharing = self.counts_of(block, pointer, target).unwrap_or(Sharing::Unknown);
        let Some(field) = &mut self.of_field else { return false };
        let is_counted = matches!(sharing, Sharing::Counted { key, .. } if (field.is_counted)(key));
        let outcome = field.sharing.with_room().map(|all| all.insert(block, sharing));
        self.or_give_up(outcome);
        if is_counted {
            let known = &mut self.knowledge[block as usize];
            (known.fit, known.needs_scan) = (Fit::Whole, false);
        }
        is_counted
    }

    fn counts_of(&mut self, block: u32, pointer: &Pointer, target: Target) -> Option<Sharing> {
        let declared = self.layouts.debug.get(pointer.target);
        if !["alloc::sync::ArcInner", "alloc::rc::RcInner"].contains(&declared.name_without_arguments()) {
            return None;
        }
        let (range, inner) = (self.blocks.range(block), self.layouts.debug.get(target.type_id));
        let offset = match inner.record().and_then(|record| record.members.last()).map(|value| value.offset) {
            _ if range.end - range.start == 2 * WORD => WORD,
            Some(Offset::Fixed(offset)) => offset,
            _ => 2 * WORD,
        };
        let [strong, weak] = [0, WORD].map(|place| self.process.memory.word(range.start + place));
        // The strong handles together count as one weak handle.
        let owners = Owners::new(strong? as usize, weak?.saturating_sub(strong?.min(1)) as usize);
        Some(Sharing::Counted { key: Address::new(range.start + offset), owners, is_dropped: strong? == 0 })
    }

    pub(super) fn findings(
        &mut self,
        graph: &Grouped,
        ownership: &Ownership,
        mut lasting: impl FnMut(&str) -> &'static str,
    ) -> Result<Findings, OutOfMemory> {
        let is_certain = self.certain_blocks(graph)?;
        let mut sharing = filled(Sharing::None, graph.blocks as usize)?;
        for edge in graph.edges.iter().filter(|edge| edge.hold != Hold::Owner && ownership.owns(edge)) {
            sharing[edge.target as usize] = Sharing::Unknown;
        }
        for (&block, &noted) in self.of_field.iter().flat_map(|field| &field.sharing) {
            sharing[block as usize] = noted;
        }

        let (mut blocks, mut pointers) = (reserved(graph.blocks as usize)?, reserved(graph.edges.len())?);
        let mut add_pointers = |source: u32, lasting: &mut dyn FnMut(&str) -> &'static str| {
            let first = pointers.len();
            for edge in graph.of(source as usize).iter().filter(|edge| ownership.owns(edge)) {
                let name =
                    (edge.route != Route::EMPTY).then(|| lasting(self.layouts.routes.name(edge.route)));
                pointers.push((name, edge.target));
            }
            first..pointers.len()
        };
        let own_pointers = add_pointers(graph.roots().start, &mut lasting);
        for (block, known) in (0..graph.blocks).zip(&self.knowledge) {
            blocks.try_push(FoundBlock {
                range: self.blocks.range(block),
                spare_bytes: known.spare_bytes,
                name: lasting(self.looks.name(known.look)),
                kind: self.looks.kind(known.look),
                sharing: sharing[block as usize],
                is_guessed: !is_certain[block as usize],
                pointers: add_pointers(block, &mut lasting),
            })?;
        }
        Ok(Findings { blocks, pointers, own_pointers, size: std::mem::take(&mut self.size) })
    }
}
