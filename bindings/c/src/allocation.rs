//! Running out of memory without an abort.
//!
//! Walks and questions allocate fallibly. Making or changing a walker needs `Arc`s and
//! builders that cannot fail politely, but it needs little, and how much is known. So
//! such a call first takes a *reserve*, which the allocator falls back on.
//!
//! An analysis that runs out of memory panics, and a panic needs a few small blocks
//! itself. Those can come from a static pool.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::{Cell, UnsafeCell};
use std::ptr;
use std::sync::atomic::Ordering::{AcqRel, Acquire};
use std::sync::atomic::{AtomicPtr, AtomicU64};

use crate::boundary::{NO_MEMORY, Result};

/// As `Box::new`.
pub fn boxed<T>(value: T) -> Result<Box<T>> {
    const { assert!(size_of::<T>() > 0) };
    // SAFETY: the size is not 0, and a `Box` may own a block of its value's layout.
    unsafe {
        let block = ptr::NonNull::new(std::alloc::alloc(Layout::new::<T>()).cast::<T>()).ok_or(NO_MEMORY)?;
        block.write(value);
        Ok(Box::from_raw(block.as_ptr()))
    }
}

/// The start of a reserve. It does not change once the reserve is in [`USED`].
struct Reserve {
    bytes: usize,
    older: *mut Reserve,
}

/// The reserves that blocks were taken from. They are never freed, and nearly always none.
static USED: AtomicPtr<Reserve> = AtomicPtr::new(ptr::null_mut());

thread_local! {
    /// This thread's reserve, or null, and how many of its bytes are taken.
    static CURRENT: Cell<(*mut Reserve, usize)> = const { Cell::new((ptr::null_mut(), 0)) };
}

/// Runs `work`, which must allocate fewer than `bytes` in all, or says that memory is short.
pub fn with_reserve<T>(bytes: usize, work: impl FnOnce() -> Result<T>) -> Result<T> {
    struct Scope(Layout, (*mut Reserve, usize));
    impl Drop for Scope {
        fn drop(&mut self) {
            if let (reserve, 0) = CURRENT.replace(self.1) {
                // SAFETY: it was allocated below, and nothing was taken from it.
                unsafe { System.dealloc(reserve.cast(), self.0) };
            }
        }
    }

    let bytes = bytes.saturating_add(size_of::<Reserve>());
    let layout = Layout::from_size_align(bytes, align_of::<Reserve>()).map_err(|_| NO_MEMORY)?;
    // SAFETY: the size is not 0, and has room for what is written.
    let reserve = unsafe {
        let reserve = ptr::NonNull::new(System.alloc(layout).cast::<Reserve>()).ok_or(NO_MEMORY)?;
        reserve.write(Reserve { bytes, older: ptr::null_mut() });
        reserve.as_ptr()
    };
    let _scope = Scope(layout, CURRENT.replace((reserve, 0)));
    work()
}

fn take_from_reserve(layout: Layout) -> Option<*mut u8> {
    let (reserve, taken) = CURRENT.get();
    // SAFETY: a thread's current reserve is allocated.
    let bytes = unsafe { reserve.as_ref() }?.bytes;
    let start =
        (reserve.addr() + taken.max(size_of::<Reserve>())).checked_next_multiple_of(layout.align())?;
    let end = (start - reserve.addr()).checked_add(layout.size()).filter(|&end| end <= bytes)?;
    if taken == 0 {
        _ = USED.fetch_update(AcqRel, Acquire, |older| {
            // SAFETY: no other thread knows of it until this succeeds.
            unsafe { (*reserve).older = older };
            Some(reserve)
        });
    }
    CURRENT.set((reserve, end));
    Some(reserve.with_addr(start).cast())
}

#[inline]
fn is_from_reserve(block: *mut u8) -> bool {
    // SAFETY: the reserves in the list stay allocated and unchanged.
    let follow = |reserve: *mut Reserve| unsafe { reserve.as_ref() };
    std::iter::successors(follow(USED.load(Acquire)), |reserve| follow(reserve.older))
        .any(|reserve| block.addr().wrapping_sub(ptr::from_ref(reserve).addr()) < reserve.bytes)
}

#[repr(align(64))]
struct PanicPool(UnsafeCell<[[u8; PANIC_BLOCK]; 64]>);

// SAFETY: only the thread that set a block's bit in `PANIC_BLOCKS_TAKEN` uses that block.
unsafe impl Sync for PanicPool {}

const PANIC_BLOCK: usize = 256;
static PANIC_POOL: PanicPool = PanicPool(UnsafeCell::new([[0; PANIC_BLOCK]; 64]));
static PANIC_BLOCKS_TAKEN: AtomicU64 = AtomicU64::new(0);

fn take_for_panic(layout: Layout) -> Option<*mut u8> {
    if !std::thread::panicking() || layout.size() > PANIC_BLOCK || layout.align() > align_of::<PanicPool>() {
        return None;
    }
    let set_lowest_zero = |taken: u64| Some(taken | taken.checked_add(1)?);
    let index = PANIC_BLOCKS_TAKEN.fetch_update(AcqRel, Acquire, set_lowest_zero).ok()?.trailing_ones();
    Some(PANIC_POOL.0.get().cast::<u8>().wrapping_add(index as usize * PANIC_BLOCK))
}

#[inline]
fn index_in_panic_pool(block: *mut u8) -> Option<usize> {
    Some(block.addr().wrapping_sub(PANIC_POOL.0.get().addr()) / PANIC_BLOCK).filter(|&index| index < 64)
}

/// Null if there is nothing to fall back on.
#[cold]
fn fall_back(layout: Layout) -> *mut u8 {
    take_for_panic(layout).or_else(|| take_from_reserve(layout)).unwrap_or(ptr::null_mut())
}

struct SystemThenReserve;

#[global_allocator]
static ALLOCATOR: SystemThenReserve = SystemThenReserve;

// SAFETY: a block is the system's, the pool's until it is given back, or an aligned part of a
// reserve that is given out once and never freed. Only the system's blocks go back to it.
unsafe impl GlobalAlloc for SystemThenReserve {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: our caller's promise.
        let block = unsafe { System.alloc(layout) };
        if block.is_null() { fall_back(layout) } else { block }
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        if let Some(index) = index_in_panic_pool(block) {
            PANIC_BLOCKS_TAKEN.fetch_and(!(1 << index), AcqRel);
        } else if !is_from_reserve(block) {
            // SAFETY: our caller's promise.
            unsafe { System.dealloc(block, layout) };
        }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: our caller's promise. A block that is copied has the room, and is another.
        unsafe {
            let (is_ours, new_layout) = (
                is_from_reserve(block) || index_in_panic_pool(block).is_some(),
                Layout::from_size_align_unchecked(size, layout.align()),
            );
            let moved = if is_ours { self.alloc(new_layout) } else { System.realloc(block, layout, size) };
            if !is_ours && !moved.is_null() {
                return moved;
            }
            let moved = if is_ours { moved } else { fall_back(new_layout) };
            if !moved.is_null() {
                moved.copy_from_nonoverlapping(block, layout.size().min(size));
                self.dealloc(block, layout);
            }
            moved
        }
    }
}
