//! What happens at each allocation and free. Only what is recorded takes a lock.

use std::cell::{Cell, RefCell};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU32, AtomicU64};

use super::shard::{Block, Weights};
use super::unwind::Unwinder;
use super::{sampling, table};

/// Its low half is the mean of the bytes between samples: 0 for none, 1 for every allocation.
/// Its high half counts the checks that are running. So one load tells that there is nothing to do.
static STATE: AtomicU64 = AtomicU64::new(0);
const ONE_CHECK: u64 = 1 << 32;

// Neither has a destructor, so both outlive the destructors of a thread that exits.
thread_local! {
    static PURPOSE: Cell<Purpose> = const { Cell::new(Purpose::Program) };
    /// While it is borrowed, what the unwinder or a signal handler allocates is not recorded.
    static UNWINDER: RefCell<Unwinder> = const { RefCell::new(Unwinder::new()) };
}

/// Whose allocations a thread is making.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Purpose {
    Program,
    /// They are recorded whatever the state, under this number.
    Check(u32),
    /// They are not recorded.
    Unrecorded,
}

pub(super) fn set_interval(bytes: usize) {
    _ = STATE.fetch_update(Relaxed, Relaxed, |state| Some(state & !(ONE_CHECK - 1) | bytes as u64));
}

pub(super) fn new_check() -> u32 {
    static LAST: AtomicU32 = AtomicU32::new(0);
    LAST.fetch_add(1, Relaxed).wrapping_add(1).max(1)
}

/// What this thread allocates during `work` is not recorded. What it frees is still forgotten.
pub(crate) fn unrecorded<T>(work: impl FnOnce() -> T) -> T {
    with_purpose(Purpose::Unrecorded, work)
}

pub(super) fn with_purpose<T>(purpose: Purpose, work: impl FnOnce() -> T) -> T {
    struct Restore(Purpose, u64);
    impl Drop for Restore {
        fn drop(&mut self) {
            // What is unrecorded counts down and takes no sample, which would make the next one come too soon.
            if PURPOSE.replace(self.0) == Purpose::Unrecorded {
                sampling::draw_again();
            }
            STATE.fetch_sub(self.1, Relaxed);
        }
    }
    let checks = if matches!(purpose, Purpose::Check(_)) { ONE_CHECK } else { 0 };
    STATE.fetch_add(checks, Relaxed);
    let _restore = Restore(PURPOSE.replace(purpose), checks);
    work()
}

#[inline(always)]
pub(super) fn is_due(bytes: usize) -> bool {
    let state = STATE.load(Relaxed);
    state != 0 && !sampling::passes(bytes as u64, state)
}

/// For an allocation that [is due](is_due).
#[inline]
pub(super) fn record(address: usize, bytes: usize) {
    let check = match PURPOSE.get() {
        _ if address == 0 => return,
        Purpose::Unrecorded => return,
        Purpose::Program => 0,
        Purpose::Check(check) => check,
    };
    let weights = match STATE.load(Relaxed) as u32 {
        plain @ (0 | 1) => Weights { in_profile: plain, in_timing_the_peak: plain },
        interval => {
            table::HAS_SAMPLES.store(true, Relaxed);
            sampling::weights(bytes as u64, interval.into())
        }
    };
    if weights != Weights::default() || check > 0 {
        UNWINDER.with(|unwinder| {
            if let Ok(mut unwinder) = unwinder.try_borrow_mut() {
                let stack = unwinder.stack();
                table::add(Block { address, bytes, stack: 0, weights, check }, stack);
            }
        });
    }
}
