//! What happens at each allocation and free. Only what is recorded takes the table's lock.

use std::cell::{Cell, RefCell};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU32, AtomicU64};

use super::table::{self, Block};
use super::unwind::Unwinder;

/// Its low half is the mean of the bytes between samples: 0 for none, 1 for every allocation.
/// Its high half counts the checks that are running. So one load tells that there is nothing to do.
static STATE: AtomicU64 = AtomicU64::new(0);
const ONE_CHECK: u64 = 1 << 32;

// None has a destructor, so all outlive the destructors of a thread that exits.
thread_local! {
    static UNTIL_SAMPLE: Cell<u64> = const { Cell::new(0) };
    /// The interval that this gap was drawn for.
    static DRAWN_FOR: Cell<u64> = const { Cell::new(0) };
    /// 0 until the first draw.
    static RANDOM: Cell<u64> = const { Cell::new(0) };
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
                DRAWN_FOR.set(0);
            }
            STATE.fetch_sub(self.1, Relaxed);
        }
    }
    let checks = if matches!(purpose, Purpose::Check(_)) { ONE_CHECK } else { 0 };
    STATE.fetch_add(checks, Relaxed);
    let _restore = Restore(PURPOSE.replace(purpose), checks);
    work()
}

#[inline]
pub(super) fn forget(address: usize) -> Option<Block> {
    table::with(|table| table.remove(address)).flatten()
}

/// Undoes a free that did not happen.
#[cold]
pub(super) fn restore(block: &Block) {
    table::with(|table| table.insert(*block));
}

#[inline(always)]
pub(super) fn is_due(bytes: usize) -> bool {
    let state = STATE.load(Relaxed);
    if state == 0 {
        return false;
    }
    let until = UNTIL_SAMPLE.get();
    let is_due = until <= bytes as u64 || state != DRAWN_FOR.get();
    if !is_due {
        UNTIL_SAMPLE.set(until - bytes as u64);
    }
    is_due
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
    let weight = match STATE.load(Relaxed) as u32 {
        plain @ (0 | 1) => plain,
        interval => sample(bytes as u64, interval.into()),
    };
    if weight > 0 || check > 0 {
        UNWINDER.with(|unwinder| {
            if let Ok(mut unwinder) = unwinder.try_borrow_mut() {
                let stack = unwinder.stack();
                table::with(|table| table.add(Block { address, bytes, stack: 0, weight, check }, stack));
            }
        });
    }
}

/// How many blocks this one stands for, or 0. Gaps between samples are exponential, so
/// no pattern in a program can bias them.
#[cold]
fn sample(bytes: u64, interval: f64) -> u32 {
    let gap = || (-random().ln() * interval).ceil() as u64;
    if RANDOM.get() == 0 {
        static SEEDS: AtomicU64 = AtomicU64::new(1);
        RANDOM.set(SEEDS.fetch_add(1, Relaxed) << 32);
    }
    if DRAWN_FOR.replace(interval as u64) != interval as u64 {
        UNTIL_SAMPLE.set(gap());
    }
    if UNTIL_SAMPLE.get() > bytes {
        UNTIL_SAMPLE.set(UNTIL_SAMPLE.get() - bytes);
        return 0;
    }
    UNTIL_SAMPLE.set(gap().max(1));
    let chance = -(-(bytes as f64) / interval).exp_m1();
    // Rounded at random, so that sums are whole and still unbiased.
    (1.0 / chance + random()) as u32
}

/// Between 0 and 1, and neither.
fn random() -> f64 {
    RANDOM.set(RANDOM.get().wrapping_add(1));
    ((super::scrambled(RANDOM.get()) >> 12) as f64 + 0.5) / (1u64 << 52) as f64
}
