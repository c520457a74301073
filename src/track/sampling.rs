//! Which allocations are sampled. Gaps between samples are exponential, so no pattern in a program can bias them.

use std::cell::Cell;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use super::shard::Weights;

// None has a destructor, so all outlive the destructors of a thread that exits.
thread_local! {
    static UNTIL_SAMPLE: Cell<u64> = const { Cell::new(0) };
    /// The interval that this gap was drawn for.
    static DRAWN_FOR: Cell<u64> = const { Cell::new(0) };
    /// 0 until the first draw.
    static RANDOM: Cell<u64> = const { Cell::new(0) };
}

/// Counts down, unless this allocation needs a closer look.
#[inline(always)]
pub(super) fn passes(bytes: u64, interval: u64) -> bool {
    let until = UNTIL_SAMPLE.get();
    let passes = until > bytes && interval == DRAWN_FOR.get();
    if passes {
        UNTIL_SAMPLE.set(until - bytes);
    }
    passes
}

pub(super) fn draw_again() {
    DRAWN_FOR.set(0);
}

/// Each of the two samples has this interval. They are drawn as one of half the interval, and then told apart.
#[cold]
pub(super) fn weights(bytes: u64, interval: u64) -> Weights {
    let gap = || (-random().ln() * interval as f64 / 2.0).ceil() as u64;
    if RANDOM.get() == 0 {
        static SEEDS: AtomicU64 = AtomicU64::new(1);
        RANDOM.set(SEEDS.fetch_add(1, Relaxed) << 32);
    }
    if DRAWN_FOR.replace(interval) != interval {
        UNTIL_SAMPLE.set(gap());
    }
    if passes(bytes, interval) {
        return Weights::default();
    }
    UNTIL_SAMPLE.set(gap().max(1));
    let chance = -(-(bytes as f64) / interval as f64).exp_m1();
    // Rounded at random, so that sums are whole and still unbiased.
    let weight = |is_in: bool| if is_in { (1.0 / chance + random()) as u32 } else { 0 };
    // Given that one sample has it, the odds are `chance` for both, and `1 - chance` for each alone.
    let draw = random() * (2.0 - chance);
    Weights { in_profile: weight(draw < 1.0), in_timing_the_peak: weight(draw < chance || draw >= 1.0) }
}

/// Between 0 and 1, and neither.
fn random() -> f64 {
    RANDOM.set(RANDOM.get().wrapping_add(1));
    ((super::scrambled(RANDOM.get()) >> 12) as f64 + 0.5) / (1u64 << 52) as f64
}
