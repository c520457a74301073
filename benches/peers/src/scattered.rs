//! Lays small blocks out in no order, as they lie in a program that has run for long.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::RefCell;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

/// Room for the largest block of the workloads, an `Arc` of a node.
const SLOT: Layout = Layout::new::<[u128; 3]>();
const SLOTS: usize = 3 << 20;

thread_local! {
    static FREE: RefCell<&'static [usize]> = const { RefCell::new(&[]) };
}

struct FromSlots;

#[global_allocator]
static ALLOCATOR: FromSlots = FromSlots;

fn fits(layout: Layout) -> bool {
    layout.size() <= SLOT.size() && layout.align() <= SLOT.align()
}

// SAFETY: a slot is given out once, and only for what fits. Nothing of that size is freed.
unsafe impl GlobalAlloc for FromSlots {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        let slot = FREE.with_borrow_mut(|free| fits(layout).then(|| free.split_off_first()).flatten());
        // SAFETY: our caller's promise.
        slot.map_or_else(
            || unsafe { System.alloc(layout) },
            |&slot| std::ptr::with_exposed_provenance_mut(slot),
        )
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        if !fits(layout) {
            // SAFETY: it is not a slot, so it is the system's.
            unsafe { System.dealloc(block, layout) }
        }
    }
}

pub fn while_building<T>(build: impl FnOnce() -> T) -> T {
    let room = vec![[0u128; 3]; SLOTS].leak();
    let mut slots = Vec::from_iter(room.iter_mut().map(|slot| slot.as_mut_ptr().expose_provenance()));
    slots.sort_by_cached_key(|slot| BuildHasherDefault::<DefaultHasher>::default().hash_one(slot));
    FREE.set(slots.leak());
    let value = build();
    FREE.set(&[]);
    value
}
