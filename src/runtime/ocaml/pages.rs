//! Remembers what OCaml 4's page table said. Asking it is a cache miss.

use crate::memory::Address;

const PAGE: u64 = 4096;
const SLOTS: usize = 4096;

/// A direct-mapped cache of the pages that are in the heap, 64 to a slot.
#[derive(Debug, Default)]
pub(super) struct HeapPages {
    slots: Vec<(u64, u64)>,
    added: usize,
}

fn locate(address: Address) -> (u64, u64) {
    (address.get() / PAGE / 64, 1 << (address.get() / PAGE % 64))
}

impl HeapPages {
    #[inline(always)]
    pub(super) fn contains(&self, address: Address) -> bool {
        let (key, bit) = locate(address);
        self.slots.get(key as usize % SLOTS).is_some_and(|&(known, pages)| known == key && pages & bit != 0)
    }

    /// A small walk does not pay for the slots.
    pub(super) fn add(&mut self, address: Address) {
        self.added += 1;
        if self.added == SLOTS && self.slots.try_reserve_exact(SLOTS).is_ok() {
            self.slots.resize(SLOTS, (0, 0));
        }
        let (key, bit) = locate(address);
        if let Some(slot) = self.slots.get_mut(key as usize % SLOTS) {
            *slot = (key, if slot.0 == key { slot.1 | bit } else { bit });
        }
    }
}
