//! `assert_no_growth!`.

use std::collections::{BTreeMap, HashMap, VecDeque};
use std::hash::{BuildHasher, RandomState};
use std::sync::{Arc, Mutex};

use heapwalk::{Walk, assert_no_growth};

use crate::{bytes, panic_of};

#[derive(Default, Walk)]
struct Cache {
    entries: HashMap<u64, Vec<u8>>,
    order: VecDeque<u64>,
    by_owner: HashMap<u64, u64>,
    forgets_the_index: bool,
}

impl Cache {
    /// So near its table's limit that evictions make that double, each run at another time.
    const CAPACITY: usize = 50;

    fn insert(&mut self, key: u64) {
        if self.order.len() == Self::CAPACITY {
            let oldest = self.order.pop_front().unwrap();
            self.entries.remove(&oldest);
            if !self.forgets_the_index {
                self.by_owner.remove(&!oldest);
            }
        }
        self.entries.insert(key, bytes(key as usize % 200));
        self.order.push_back(key);
        self.by_owner.insert(!key, key);
    }
}

fn blamed(message: &str) -> Vec<&str> {
    let rows = message.lines().filter(|line| line.trim_start().starts_with('+'));
    rows.map(|row| row.split_whitespace().nth(1).unwrap()).collect()
}

#[test]
fn a_bounded_cache_passes_a_hundred_times_and_a_stale_index_fails_by_name() {
    for _ in 0..100 {
        let (mut cache, seed) = (Cache::default(), RandomState::new());
        assert_no_growth!(cache, |cache, step| cache.insert(seed.hash_one(step)), warm_up = 60, steps = 900);
    }
    let (mut cache, seed) = (Cache { forgets_the_index: true, ..Cache::default() }, RandomState::new());
    let message = panic_of(|| assert_no_growth!(cache, |cache, step| cache.insert(seed.hash_one(step))));
    assert_eq!(blamed(&message), [".by_owner:"], "{message}");
}

#[test]
fn a_failure_shows_the_sizes_the_paths_and_the_fix() {
    let mut log = (bytes(5000), Vec::with_capacity(1000));
    let expected = "\
`log` keeps growing: 13,010 bytes after 10 steps, and 13,110 after 110
what kept growing:
          +800  .1: Vec<Box<u8>> (8.0 for each step)
          +100  .1[]: Box<u8> (1.0 for each step)
to accept: if it has a bound, let it get there first, with `warm_up = 110`";
    let step = |log: &mut (_, Vec<_>), _| log.1.push(Box::new(0u8));
    assert_eq!(panic_of(|| assert_no_growth!(log, step, warm_up = 10, steps = 100)), expected);
    assert!(panic_of(|| assert_no_growth!(log, step, steps = 7)).starts_with("growth needs from 8 to"));
    for (warm_up, steps) in [(0, 8), (1, 8), (1000, 8), (0, 1000)] {
        let message = panic_of(|| assert_no_growth!(log, step, warm_up = warm_up, steps = steps));
        assert!(message.contains("keeps growing"), "{message}");
    }
}

#[test]
fn slow_leaks_and_those_of_capacity_fail() {
    let rarely = |all: &mut BTreeMap<_, _>, step| _ = all.insert(step / 2000, ());
    assert_eq!(blamed(&panic_of(|| assert_no_growth!(BTreeMap::new(), rarely))), [".*:"]);
    let reserve = |buffer: &mut Vec<u8>, step| buffer.reserve(step);
    assert_eq!(blamed(&panic_of(|| assert_no_growth!(Vec::new(), reserve))), [".*:"]);
}

#[test]
fn a_jump_at_any_time_a_cycle_and_a_late_bound_pass() {
    for when in 0..170 {
        assert_no_growth!(
            bytes(1),
            |all, step| *all = bytes(1 + usize::from(step > when)),
            warm_up = 10,
            steps = 150
        );
    }
    for period in 2..40 {
        assert_no_growth!(bytes(0), |batch, step| *batch = bytes(step % period), warm_up = 40, steps = 600);
    }
    assert_no_growth!(bytes(0), |all, step| all.resize(step.min(3000), 0));
}

#[test]
fn a_shared_value_beside_a_thread_and_a_held_lock() {
    let shared = Arc::new(Mutex::new(Cache::default()));
    let on_a_thread = |cache: &mut &Arc<Mutex<Cache>>, step| {
        std::thread::scope(|scope| _ = scope.spawn(|| cache.lock().unwrap().insert(step as u64 * 200)));
    };
    assert_no_growth!(&shared, on_a_thread, warm_up = 60, steps = 200);
    let _held = shared.lock();
    let message = panic_of(|| assert_no_growth!(&shared, |_, _| unreachable!()));
    assert!(message.starts_with("`&shared` could not be measured whole"), "{message}");
}

#[test]
fn a_leak_shows_through_noise_that_alone_passes() {
    let seed = RandomState::new();
    let noise = |run: usize, step: usize| seed.hash_one((run, step / 50)) as usize % 100;
    for run in 0..300 {
        assert_no_growth!(bytes(0), |all, step| *all = bytes(noise(run, step)), warm_up = 60, steps = 900);
    }
    let leak = |all: &mut Vec<u8>, step| *all = bytes(noise(0, step) + 2 * step);
    assert!(
        panic_of(|| assert_no_growth!(bytes(0), leak, warm_up = 60, steps = 900)).contains("keeps growing")
    );
}
