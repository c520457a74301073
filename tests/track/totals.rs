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
