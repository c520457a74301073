//! Tells a walk by types of the blocks that a scan has found behind one field.
//!
//! Each goes through the walk's own marks, so what both reach counts once, whichever came first.

use std::cell::Cell;
use std::ops::Range;
use std::rc::Rc;
use std::sync::Mutex;

use hashbrown::HashSet;

use crate::graph::OutOfMemory;
use crate::graph::fallible::filled;
use crate::memory::Address;
use crate::model::{GapReason, SkipReason};
use crate::native::scan::{Findings, FoundBlock, Sharing};
use crate::value::{Block, Visit};

/// A walk's names last for good. The program's types bound their number.
pub(super) fn lasting(name: &str) -> &'static str {
    static NAMES: Mutex<Option<HashSet<&'static str>>> = Mutex::new(None);
    let leak = || &*name.to_owned().leak();
    // Scans take turns, so it is held only in a child that was forked during one.
    let Ok(mut names) = NAMES.try_lock() else { return leak() };
    names.get_or_insert_default().get_or_insert_with(name, |_| leak())
}

pub(super) struct Field {
    findings: Findings,
    address: u64,
    /// For each block with one owner.
    is_told: Vec<Cell<bool>>,
}

impl Field {
    pub(super) fn new(findings: Findings, address: u64) -> Result<Rc<Self>, OutOfMemory> {
        Ok(Rc::new(Self { is_told: filled(Cell::new(false), findings.blocks.len())?, findings, address }))
    }

    pub(super) fn tell(self: Rc<Self>, visit: &mut Visit<'_>) {
        visit.add_gaps_and_skips(&self.findings.size);
        // A scan does not follow weak handles, and those decide whether a block is freed.
        if visit.is_for_retained_size() && self.findings.size.skip_count(SkipReason::Weak) > 0 {
            visit.gap_at(GapReason::UnknownSize, Address::new(self.address), "Weak");
        }
        self.tell_pointers(self.findings.own_pointers.clone(), visit);
    }

    fn tell_pointers(self: &Rc<Self>, pointers: Range<usize>, visit: &mut Visit<'_>) {
        for &(name, target) in &self.findings.pointers[pointers] {
            match name.filter(|_| visit.is_capturing()) {
                Some(name) => visit.field_with(name, |visit| self.tell_block(target as usize, visit)),
                None => self.tell_block(target as usize, visit),
            }
        }
    }

    fn tell_block(self: &Rc<Self>, index: usize, visit: &mut Visit<'_>) {
        let FoundBlock { ref range, spare_bytes, name, kind, sharing, is_guessed, ref pointers } =
            self.findings.blocks[index];
        let (start, bytes) = (Address::new(range.start), range.end - range.start);
        let block = |key| Block::named(name, kind, key, bytes as usize).with_spare(spare_bytes as usize);
        let (field, pointers, root) = (Rc::clone(self), pointers.clone(), visit.root_range());
        // A cycle has led back to the value that is being measured.
        let has_root = range.contains(&root.start);
        let contents = move |visit: &mut Visit<'_>| {
            visit.add_guessed_bytes(if is_guessed { bytes } else { 0 });
            if !has_root {
                field.tell_pointers(pointers, visit);
            } else if !matches!(sharing, Sharing::Counted { key, .. } if key.get() == root.start)
                || (root.end - start.get()).next_multiple_of(size_of::<usize>() as u64) < bytes
            {
                visit.gap_at(GapReason::UnknownSize, start, name);
            }
        };
        match sharing {
            Sharing::Counted { key, owners, is_dropped: true } => visit.weak(block(key), owners),
            Sharing::Counted { key, owners, .. } => visit.shared(block(key), || owners, contents),
            // The walk came to the field through this block.
            _ if range.contains(&self.address) => {}
            Sharing::Unknown => visit.shared_without_count(block(start), contents),
            Sharing::None if self.is_told[index].replace(true) => {}
            Sharing::None => visit.block(block(start), contents),
        }
    }
}
