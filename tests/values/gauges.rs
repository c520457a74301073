//! `ValueWalker`: waits, budgets and breakdowns.

use std::collections::HashMap;
use std::rc::Rc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::thread::{scope, sleep};
use std::time::Duration;

use heapwalk::{Breakdown, GapReason, Size, ValueWalker, Walk};

use crate::{allocator, bytes};

const MILLISECOND: Duration = Duration::from_millis(1);

#[derive(Walk)]
struct Session {
    id: u64,
    name: String,
    history: Option<Box<List>>,
}

#[derive(Walk)]
struct List {
    item: Vec<u8>,
    rest: Option<Box<List>>,
}

impl Drop for List {
    fn drop(&mut self) {
        while let Some(mut next) = self.rest.take() {
            self.rest = next.rest.take();
        }
    }
}

#[derive(Walk)]
struct App {
    logo: Arc<Vec<u8>>,
    sessions: Mutex<HashMap<u64, Session>>,
    same_logo: Arc<Vec<u8>>,
}

fn list(length: usize) -> Option<Box<List>> {
    (0..length).fold(None, |rest, _| Some(Box::new(List { item: bytes(3), rest })))
}

fn sessions(length: usize) -> HashMap<u64, Session> {
    (0..10).map(|id| (id, Session { id, name: "name".into(), history: list(length) })).collect()
}

fn app(length: usize) -> App {
    let logo = Arc::new(bytes(1000));
    App { logo: logo.clone(), sessions: sessions(length).into(), same_logo: logo }
}

fn rows(breakdown: &Breakdown) -> Vec<(&str, u64, bool)> {
    breakdown.fields().iter().map(|field| (field.path(), field.bytes(), field.is_complete())).collect()
}

fn only_gap(size: &Size) -> GapReason {
    assert_eq!(size.gaps().len(), 1, "{size}");
    size.gaps()[0].reason()
}

#[test]
fn a_lock_that_is_often_held_is_waited_for() {
    let ((app, allocated), is_done) = (allocator::growth_of(|| app(3)), AtomicBool::new(false));
    let readings = scope(|scope| {
        scope.spawn(|| {
            while !is_done.load(Relaxed) {
                drop((app.sessions.lock(), sleep(MILLISECOND)));
                sleep(3 * MILLISECOND);
            }
        });
        let read = |_| {
            while app.sessions.try_lock().is_ok() {
                std::thread::yield_now();
            }
            ValueWalker::new().set_lock_wait(Some(Duration::MAX)).measure(&app)
        };
        (Vec::from_iter((0..20).map(read)), is_done.store(true, Relaxed)).0
    });
    assert!(readings.iter().all(|size| size.is_complete() && size.bytes() == allocated as u64));
}

#[test]
fn a_wait_ends_and_holds_for_all_locks_together() {
    let locks = Vec::from_iter((0..100_000).map(|_| Mutex::new(bytes(1))));
    let _held = Vec::from_iter(locks.iter().map(Mutex::lock));
    let size = ValueWalker::new().set_lock_wait(Some(50 * MILLISECOND)).measure(&locks);
    assert_eq!((size.gap_count(GapReason::Locked), size.objects()), (100_000, 1));

    let mut walker = ValueWalker::new();
    let size = walker.set_lock_wait(Some(Duration::MAX)).set_max_time(Some(50 * MILLISECOND)).measure(&locks);
    assert_eq!((size.gap_count(GapReason::TimeBudget), size.gap_count(GapReason::Locked) <= 1), (1, true));
}

#[test]
fn each_budget_of_objects_is_met_exactly() {
    let app = app(5);
    let whole = heapwalk::measure(&app);
    for most in 0..=whole.objects() {
        let walker = ValueWalker::new().set_max_objects(Some(most)).clone();
        let (size, graph, breakdown) =
            (walker.measure(&app), walker.capture(&app), walker.breakdown(&app, 2));
        let outermost = breakdown.fields().iter().filter(|field| field.depth() == 1);
        assert_eq!((size.objects(), graph.nodes().len() as u64), (most, most + 1));
        assert_eq!([graph.size().gaps(), breakdown.size().gaps()], [size.gaps(); 2]);
        assert_eq!(outermost.map(|field| field.bytes()).sum::<u64>(), breakdown.size().bytes());
        assert!(walker.retained(&app).objects() <= most);
        if most == whole.objects() {
            assert_eq!((&size, walker.retained(&app)), (&whole, heapwalk::retained(&app)));
        } else {
            assert_eq!([only_gap(&size), only_gap(&walker.retained(&app))], [GapReason::ObjectBudget; 2]);
            assert!(breakdown.fields().iter().all(|field| !field.is_complete()));
        }
        assert!(app.sessions.try_lock().is_ok());
    }
}

#[test]
fn budgets_of_time_and_scratch_memory() {
    let cells = Vec::from_iter((0..200_000).map(Rc::new));
    let twice = (cells.clone(), cells);
    let mut walker = ValueWalker::new();
    assert_eq!(only_gap(&walker.set_max_time(Some(Duration::ZERO)).measure(&twice)), GapReason::TimeBudget);
    walker.set_max_time(Some(Duration::MAX)).set_max_scratch_bytes(Some(20_000));
    let questions: [&dyn Fn() -> Size; 3] =
        [&|| walker.measure(&twice), &|| walker.retained(&twice), &|| walker.capture(&twice).size().clone()];
    for (number, question) in questions.into_iter().enumerate() {
        let (size, peak) = allocator::peak_of(question);
        assert_eq!((only_gap(&size), size.objects() > 0), (GapReason::ScratchBudget, true));
        assert!(peak < 3 * 20_000, "question {number} took {peak}");
    }
    // How much is enough depends on how far apart the allocator put the cells.
    let (whole, needed) = allocator::peak_of(|| heapwalk::measure(&twice));
    assert_eq!(walker.set_max_scratch_bytes(Some(needed as usize)).measure(&twice), whole);
}

#[test]
fn the_scratch_budget_holds_on_a_scattered_heap() {
    let far_apart = Vec::from_iter((0..300).map(|_| Rc::new([0u8; 1 << 16])));
    let twice = (far_apart.clone(), far_apart);
    let (size, peak) =
        allocator::peak_of(|| ValueWalker::new().set_max_scratch_bytes(Some(20_000)).measure(&twice));
    assert_eq!(only_gap(&size), GapReason::ScratchBudget);
    assert!(peak < 3 * 20_000, "{peak}");
}

#[test]
fn a_breakdown_has_what_each_field_allocated() {
    // So deep that most of it is put off.
    let (app, in_sessions) = (app(20_000), allocator::growth_of(|| sessions(20_000)).1 as u64);
    let in_lists = 10 * allocator::growth_of(|| list(20_000)).1 as u64;
    let expected = [
        ("logo", 1040, true),
        ("same_logo", 0, true),
        ("sessions", in_sessions, true),
        ("sessions.history", in_lists, true),
        ("sessions.history.item", 30, true),
        ("sessions.history.rest", in_lists - 10 * 35, true),
        ("sessions.name", 40, true),
    ];
    for walker in [&ValueWalker::new(), ValueWalker::new().set_max_objects(Some(u64::MAX))] {
        let (breakdown, peak) = allocator::peak_of(|| walker.breakdown(&app, 3));
        assert_eq!((rows(&breakdown), breakdown.size()), (expected.to_vec(), &heapwalk::measure(&app)));
        assert!(peak < 20_000, "{peak}");
        assert_eq!(rows(&walker.breakdown(&app, 1)), expected[..3]);
        assert_eq!(rows(&walker.breakdown(&app, 0)), []);
    }
    let _held = app.sessions.lock();
    assert_eq!(
        rows(&ValueWalker::new().breakdown(&app, 3)),
        [expected[0], expected[1], ("sessions", 0, false)]
    );
}

#[test]
fn a_breakdown_without_memory_says_so() {
    let app = app(2);
    let whole = allocator::with_each_failure(
        || ValueWalker::new().breakdown(&app, 3),
        |part| {
            assert!(part.size().gap_count(GapReason::OutOfMemory) > 0, "{}", part.size());
            assert!(part.fields().iter().all(|field| !field.is_complete()));
        },
    );
    assert_eq!((whole.fields().len(), whole.field("sessions.name").unwrap().objects()), (7, 10));
}
