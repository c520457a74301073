//! What a walk offers to code that finds blocks without the `Walk` trait.
#![cfg_attr(not(has_registry), allow(dead_code))]

use super::{Block, Visit};
use crate::graph::fallible::{OutOfMemory, copied};
use crate::memory::Address;
use crate::model::{Gap, Kind, Referrer, Size};

impl Block {
    pub(crate) fn named(owner: &'static str, kind: Kind, address: Address, bytes: usize) -> Self {
        Self { owner, kind, ..Self::new::<()>(address, bytes) }
    }
}

impl Visit<'_> {
    pub(crate) fn is_capturing(&self) -> bool {
        self.graph.is_some()
    }

    pub(crate) fn is_for_retained_size(&self) -> bool {
        self.sharing.is_for_retained_size()
    }

    /// Whether a shared block has been counted. It may say no where that takes a search.
    pub(crate) fn has_counted(&self, key: Address) -> bool {
        !self.is_for_retained_size() && self.sharing.surely_has(key)
    }

    pub(crate) fn add_guessed_bytes(&mut self, bytes: u64) {
        self.size.guessed_bytes += bytes;
    }

    pub(crate) fn add_gaps_and_skips(&mut self, found: &Size) {
        for gap in &found.gaps {
            if self.size.count_gap(gap.reason()) && self.list_copy(gap).is_err() {
                self.run_out_of_memory();
            }
        }
        for (reason, count) in found.gap_counts.iter().enumerate() {
            let listed = found.gaps.iter().filter(|gap| gap.reason() as usize == reason).count();
            self.size.gap_counts[reason] += count.saturating_sub(listed as u64);
        }
        self.size.skip_counts.iter_mut().zip(found.skip_counts).for_each(|(sum, count)| *sum += count);
        self.rows.iter_mut().filter(|_| !found.is_complete()).for_each(|rows| rows.note_gap());
    }

    fn list_copy(&mut self, gap: &Gap) -> Result<(), OutOfMemory> {
        let copy = |Referrer { address, type_name, field }: &Referrer| {
            Ok::<_, OutOfMemory>(Referrer {
                address: *address,
                type_name: copied(type_name)?,
                field: copied(field)?,
            })
        };
        let referrer = gap.referrer.as_ref().map(copy).transpose()?;
        self.size.list_gap(Gap { fault: gap.reason().into(), address: gap.address, referrer });
        Ok(())
    }
}
