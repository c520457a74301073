//! The allocator's own profile.

use std::collections::{BTreeMap, HashMap};
use std::hint::black_box;

use heapwalk::track::{self, Metric::*};

use crate::{COUNTS, alone, at_line, tracked};

#[test]
fn totals_and_lines_equal_a_counting_allocator() {
    if !alone() {
        return;
    }
    let mut lines = Vec::with_capacity(10);
    macro_rules! noted {
        ($value:expr) => {{
            let before = COUNTS.get()[0];
            let value = black_box($value);
            lines.push((line!(), (COUNTS.get()[0] - before) as u64));
            value
        }};
    }
    COUNTS.set([0; 4]);
    let _kept = tracked(|| {
        drop(noted!(vec![0u8; 1 << 20]));
        let map = noted!(HashMap::<u32, String>::from_iter((0..1000).map(|key| (key, key.to_string()))));
        let tree = noted!(BTreeMap::from_iter((0..1000).map(|key| (key, Box::new(key)))));
        drop(noted!((0..5000u64).filter(|number| number % 2 == 0).collect::<Vec<_>>()));
        (map, tree)
    });
    let (counts, profile) = (COUNTS.get(), track::profile());
    assert_eq!(
        [AllocatedBytes, Allocations, LiveBytes, PeakBytes].map(|metric| profile.total(metric) as i64),
        counts
    );
    for &(line, bytes) in &lines {
        assert_eq!(
            at_line(&profile, AllocatedBytes, file!(), line),
            bytes,
            "{:#?}",
            profile.lines(AllocatedBytes)
        );
    }
    assert_eq!(profile.lines(PeakBytes).len(), 1);
    let picture = profile.flame_graph(AllocatedBytes);
    assert!(profile.is_complete() && picture.contains("totals_and_lines") && !picture.contains("heapwalk::"));
}

#[test]
fn switching_and_clearing() {
    if !alone() {
        return;
    }
    let totals = || [AllocatedBytes, LiveBytes].map(|metric| track::profile().total(metric));
    let earlier = black_box(vec![0u8; 1]);
    let mut during = tracked(|| (drop(earlier), vec![0u8; 20]).1);
    let _later = black_box(vec![0u8; 300]);
    assert!(tracked(|| during.try_reserve_exact(isize::MAX as usize / 2)).is_err());
    assert_eq!(totals(), [20, 20]);
    drop(during);
    assert_eq!(totals(), [20, 0]);

    let kept = tracked(|| (track::allocated(0x1000 as *const u8, 7), vec![0u8; 4000]));
    assert_eq!(totals(), [4027, 4007]);
    track::clear();
    drop(kept);
    assert_eq!(totals(), [0, 0]);
}

#[test]
fn samples_are_within_five_percent() {
    if !alone() {
        return;
    }
    let mut kept = Vec::with_capacity(2_000_000);
    COUNTS.set([0; 4]);
    track::start_sampling(4096);
    for _ in 0..2_000_000 {
        // A period of just the interval would defeat a fixed one.
        kept.push(black_box(Vec::<u8>::with_capacity(32)));
        drop(black_box(Vec::<u8>::with_capacity(4096 - 32)));
    }
    track::stop();
    let (counts, profile) = (COUNTS.get(), track::profile());
    for (metric, exact) in [AllocatedBytes, Allocations, LiveBytes, PeakBytes].into_iter().zip(counts) {
        assert!((profile.total(metric) as f64 / exact as f64 - 1.0).abs() < 0.05, "{metric:?}");
    }
}

#[test]
fn samples_survive_a_new_interval_reports_and_an_arena() {
    if !alone() {
        return;
    }
    track::start_sampling(1 << 30);
    black_box(vec![0u8; 1]);
    track::start_sampling(4096);
    for round in 0..1_000_000 {
        track::allocated((0x1000 + round % 10_000 * 1024) as *const u8, 1000);
        if round % 10_000 == 0 {
            black_box(track::profile().total(LiveBytes));
        }
    }
    track::stop();
    let profile = track::profile();
    for (metric, exact) in [(AllocatedBytes, 1e9), (LiveBytes, 1e7)] {
        assert!((profile.total(metric) as f64 / exact - 1.0).abs() < 0.1, "{metric:?}");
    }
}

#[test]
fn a_sampled_peak_is_not_the_highest_of_many_estimates() {
    const TRIALS: u64 = 100;
    if !alone() {
        return;
    }
    // A ring stays at its peak for long, with about 16 live samples. Their highest estimate would be 1.7 times that.
    let peak_of_a_ring = |_| {
        track::clear();
        track::start_sampling(4096);
        (0..100_000usize).for_each(|round| track::allocated((0x1000 + round % 1024 * 64) as *const u8, 64));
        (0..1024usize).for_each(|slot| track::freed((0x1000 + slot * 64) as *const u8));
        track::stop();
        track::profile().total(PeakBytes)
    };
    let mean = (0..TRIALS).map(peak_of_a_ring).sum::<u64>() as f64 / TRIALS as f64;
    assert!((mean / 65536.0 - 1.0).abs() < 0.1, "{mean}");
}

#[test]
fn the_peak_is_exact_across_threads_and_far_addresses() {
    if !alone() {
        return;
    }
    // The threads take turns, so the true peak is known. Each block is in a region of its own.
    let (mut sizes, mut live, mut peak, mut random) = ([0usize; 300], 0, 0, 1u64);
    for _ in 0..20 {
        let turn = || {
            track::start();
            for _ in 0..5000 {
                random = random.wrapping_mul(6364136223846793005).wrapping_add(1);
                let (slot, bytes) = ((random >> 33) as usize % 300, (random >> 20) as usize % 3000 + 1);
                track::allocated(((slot + 1) << 22) as *const u8, bytes);
                live = live + bytes - std::mem::replace(&mut sizes[slot], bytes);
                peak = peak.max(live);
            }
            track::stop();
        };
        std::thread::scope(|scope| scope.spawn(turn).join().unwrap());
    }
    assert_eq!([LiveBytes, PeakBytes].map(|metric| track::profile().total(metric) as usize), [live, peak]);
}
