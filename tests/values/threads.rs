//! Values that other threads change behind locks, while they are walked.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, RwLock, Weak};

use heapwalk::{Size, Visit, Walk, capture, measure, retained};

use crate::allocator::{growth_of, peak_of};
use crate::bytes;

type Shared = Arc<Vec<u8>>;
/// The block of a `Shared`, without its buffer.
const BLOCK: u64 = 2 * size_of::<usize>() as u64 + size_of::<Vec<u8>>() as u64;

const QUESTIONS: [fn(&dyn Walk) -> Size; 3] =
    [|value| measure(value), |value| retained(value), |value| capture(value).size().clone()];

/// Does once, in the middle of a walk, what another thread could.
struct Meanwhile<'m>(Mutex<Option<Box<dyn FnOnce() + 'm>>>);

fn meanwhile<'m>(change: impl FnOnce() + 'm) -> Meanwhile<'m> {
    Meanwhile(Mutex::new(Some(Box::new(change))))
}

impl Walk for Meanwhile<'_> {
    fn walk<'a>(&'a self, _: &mut Visit<'a>) {
        self.0.lock().unwrap().take().into_iter().for_each(|change| change());
    }
}

/// Walks what it borrows as if it owned it.
struct Lent<'l, T>(&'l T);

impl<T: Walk> Walk for Lent<'_, T> {
    fn walk<'a>(&'a self, visit: &mut Visit<'a>) {
        visit.inner(self.0);
    }
}

type Slot = Mutex<Vec<Shared>>;

fn slot(handles: impl IntoIterator<Item = Shared>) -> Slot {
    let mut room = Vec::with_capacity(4);
    room.extend(handles);
    Mutex::new(room)
}
const SLOT: u64 = 4 * size_of::<Shared>() as u64;

#[track_caller]
fn exactly(size: &Size) -> u64 {
    assert!(size.is_complete(), "{size}");
    size.bytes()
}

/// A block whose last handle is gone, refilled, is a new block at an old address.
#[test]
fn a_new_block_at_a_freed_address_counts() {
    for (question, handles, has_outside_owner) in
        (0..3).flat_map(|question| [(question, 1, false), (question, 2, false), (question, 1, true)])
    {
        let small = Arc::new(bytes(10));
        let outside = Mutex::new(has_outside_owner.then(|| small.clone()));
        let (first, second) = (slot(vec![small; handles]), slot([]));
        let change = meanwhile(|| {
            let mut block =
                std::mem::replace(&mut *first.try_lock().unwrap(), Vec::with_capacity(4)).remove(0);
            *outside.lock().unwrap() = None;
            *Arc::get_mut(&mut block).expect("the walk has no handle") = bytes(1_000_000);
            first.try_lock().unwrap().extend(std::iter::repeat_n(Arc::new(bytes(10)), handles));
            *outside.lock().unwrap() = has_outside_owner.then(|| block.clone());
            second.try_lock().unwrap().extend(vec![block; handles]);
        });
        let size = QUESTIONS[question](&(Lent(&first), change, Lent(&second)));
        let large = if question == 1 && has_outside_owner { 0 } else { BLOCK + 1_000_000 };
        assert_eq!(exactly(&size), 2 * SLOT + BLOCK + 10 + large, "{question} {handles} {has_outside_owner}");
    }
}

#[test]
fn a_handle_that_is_cloned_or_moved_to_a_later_lock_counts_once() {
    for (question, is_moved) in
        QUESTIONS.into_iter().flat_map(|question| [(question, false), (question, true)])
    {
        let (first, second) = (slot([Arc::new(bytes(1000))]), slot([]));
        let change = meanwhile(|| {
            let mut first = first.try_lock().unwrap();
            second.try_lock().unwrap().push(if is_moved { first.remove(0) } else { first[0].clone() });
        });
        assert_eq!(exactly(&question(&(Lent(&first), change, Lent(&second)))), 2 * SLOT + BLOCK + 1000);
    }
}

#[test]
fn a_handle_behind_no_lock_counts_once_beside_a_clone_that_comes_or_goes() {
    for question in QUESTIONS {
        let (own, locked) = (Arc::new(bytes(1000)), slot([]));
        let comes = meanwhile(|| locked.try_lock().unwrap().push(own.clone()));
        assert_eq!(exactly(&question(&(Lent(&own), comes, Lent(&locked)))), SLOT + BLOCK + 1000);
        let goes = meanwhile(|| locked.try_lock().unwrap().clear());
        assert_eq!(exactly(&question(&(Lent(&locked), goes, Lent(&own)))), SLOT + BLOCK + 1000);
    }
}

#[test]
fn a_handle_that_is_found_twice_does_not_stand_for_an_owner_elsewhere() {
    let outside = Arc::new(bytes(1000));
    let (first, second) = (slot([outside.clone()]), slot([]));
    let change = meanwhile(|| second.try_lock().unwrap().append(&mut first.try_lock().unwrap()));
    assert_eq!(exactly(&retained(&(Lent(&first), change, Lent(&second)))), 2 * SLOT);
}

#[test]
fn a_lock_is_released_at_once_unless_it_shares_a_block_with_a_later_one() {
    let outside = Arc::new(bytes(10));
    let locks = [slot([Arc::default()]), slot(vec![Arc::default(); 2]), slot([outside.clone()])];
    for question in QUESTIONS {
        let (has_passed, were_free) = (std::cell::Cell::new(false), std::cell::Cell::new(false));
        let check =
            meanwhile(|| were_free.set(has_passed.get() && locks.iter().all(|lock| lock.try_lock().is_ok())));
        // With large frames a walk puts off what lies behind a lock, and holds the lock until then.
        // The check lies so deep that it is put off first, and so it comes last.
        let last = (0..1000).fold(Box::new(check) as Box<dyn Walk>, |inner, _| Box::new(inner));
        assert!(question(&(last, Lent(&locks), meanwhile(|| has_passed.set(true)))).is_complete());
        assert!(were_free.get());
    }
}

#[test]
fn many_locks_that_share_one_block_cost_no_memory_each() {
    let build = || {
        let common = Arc::new(bytes(1000));
        Vec::from_iter((0..100_000).map(|_| Mutex::new((Some(common.clone()), Arc::new(bytes(40))))))
    };
    let (mut locks, allocated) = growth_of(build);
    let (size, peak) = peak_of(|| measure(&locks));
    assert_eq!(exactly(&size), allocated as u64);
    // Marks cost in proportion to how far the allocator spreads the blocks, so the same blocks are the measure.
    locks.iter_mut().for_each(|lock| lock.get_mut().unwrap().0 = None);
    let (_, peak_unshared) = peak_of(|| measure(&locks));
    assert!(peak < peak_unshared + locks.len() as u64, "{peak} against {peak_unshared}");
}

#[test]
fn the_root_counts_once_in_a_cycle_through_locks() {
    #[derive(Walk, Default)]
    struct Ring(Mutex<Option<Arc<Ring>>>, Vec<u8>);
    let first = Arc::new(Ring(Mutex::default(), bytes(1000)));
    let second = Arc::new(Ring(Mutex::new(Some(first.clone())), bytes(10)));
    *first.0.lock().unwrap() = Some(second);
    assert_eq!(exactly(&measure(&*first)), 2 * (16 + size_of::<Ring>() as u64) + 1010);
    assert_eq!(exactly(&measure(&first)), exactly(&measure(&*first)));
    first.0.lock().unwrap().take();
}

/// Blocks that are shared in each way, and whose sizes depend only on `place`.
#[derive(Walk)]
struct Part {
    alone: Shared,
    pair: (Shared, Shared),
    with_weak: (Weak<Vec<u8>>, Shared),
    dead: [Weak<Vec<u8>>; 2],
    /// The thread that made it may keep a clone.
    lent: Shared,
    common: Shared,
}

fn part(place: usize, common: &Shared) -> Part {
    let block = |sort: usize| Arc::new(bytes(1 + 8 * place + sort));
    let (pair, with_weak, dead) = (block(1), block(2), Arc::downgrade(&block(3)));
    Part {
        alone: block(0),
        pair: (pair.clone(), pair),
        with_weak: (Arc::downgrade(&with_weak), with_weak),
        dead: [dead.clone(), dead],
        lent: block(4),
        common: common.clone(),
    }
}

const PLACES: usize = 32;

/// Two threads replace parts, in a seeded order, while a third walks them.
fn stays_exact<S: Walk + Sync>(
    build: impl Fn(Vec<Part>) -> S,
    replace: impl Fn(&S, usize, Part) -> Part + Sync,
) {
    for (seed, is_lent, is_common) in
        [(1u64, false, false), (2, true, false), (3, false, true), (4, true, true)]
    {
        let common = Arc::new(bytes(5000));
        let make = |place| part(place, &if is_common { common.clone() } else { Arc::new(bytes(place)) });
        let (store, allocated) = growth_of(|| build(Vec::from_iter((0..PLACES).map(make))));
        let whole = allocated as u64 + if is_common { BLOCK + 5000 } else { 0 };
        let (is_done, rounds) = (AtomicBool::new(false), [0; 2].map(AtomicU64::new));
        let keep_replacing = |thread: usize| {
            let mut state = 2 * seed + thread as u64;
            let mut kept = vec![None; PLACES];
            while !is_done.load(Relaxed) {
                state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
                let place = (state >> 33) as usize % PLACES;
                let new = make(place);
                kept[place] = is_lent.then(|| new.lent.clone());
                drop(replace(&store, place, new));
                rounds[thread].fetch_add(1, Relaxed);
            }
        };
        let ask = |question: usize| {
            let size = QUESTIONS[question](&store);
            // A thread that lost its processor within a lock would spoil hundreds of walks in a row.
            for rounds in rounds.iter().filter(|_| !size.is_complete()) {
                let before = rounds.load(Relaxed);
                while rounds.load(Relaxed) == before {
                    std::thread::yield_now();
                }
            }
            (question, size)
        };
        // What threads keep is not retained, and comes and goes.
        let questions = (0..3).filter(|&question| question != 1 || !is_lent).cycle().take(600);
        let sizes = std::thread::scope(|threads| {
            for thread in 0..2 {
                threads.spawn(move || keep_replacing(thread));
            }
            let sizes = Vec::from_iter(questions.map(ask));
            is_done.store(true, Relaxed);
            sizes
        });
        let complete = Vec::from_iter(sizes.iter().filter(|(_, size)| size.is_complete()));
        for (question, size) in &complete {
            assert_eq!(
                size.bytes(),
                if *question == 1 { allocated as u64 } else { whole },
                "seed {seed}, {question}"
            );
        }
        assert!(2 * complete.len() > sizes.len(), "seed {seed}: {} complete", complete.len());
    }
}

fn swap(guard: &mut Part, new: Part) -> Part {
    std::mem::replace(guard, new)
}

#[test]
fn threads_replace_parts_behind_std_locks() {
    stays_exact(
        |parts| Vec::from_iter(parts.into_iter().map(Mutex::new)),
        |store, place, new| swap(&mut store[place].lock().unwrap(), new),
    );
    stays_exact(
        |parts| RwLock::new(Vec::from_iter(parts.into_iter().map(|part| Arc::new(RwLock::new(part))))),
        |store, place, new| swap(&mut store.read().unwrap()[place].write().unwrap(), new),
    );
}

#[test]
fn threads_replace_parts_behind_a_lock_of_the_users() {
    struct Custom(Mutex<Part>);
    impl Walk for Custom {
        fn walk<'a>(&'a self, visit: &mut Visit<'a>) {
            visit.guarded(self, self.0.try_lock().ok());
        }
    }
    stays_exact(
        |parts| Vec::from_iter(parts.into_iter().map(|part| Custom(Mutex::new(part)))),
        |store, place, new| swap(&mut store[place].0.lock().unwrap(), new),
    );
}

#[cfg(feature = "parking_lot")]
#[test]
fn threads_replace_parts_behind_parking_lot() {
    stays_exact(
        |parts| Vec::from_iter(parts.into_iter().map(parking_lot::Mutex::new)),
        |store, place, new| swap(&mut store[place].lock(), new),
    );
}

#[cfg(feature = "dashmap")]
#[test]
fn threads_replace_parts_in_a_dashmap() {
    stays_exact(
        |parts| {
            let mut map = dashmap::DashMap::with_shard_amount(16);
            map.extend(parts.into_iter().enumerate());
            map
        },
        |store, place, new| swap(&mut store.get_mut(&place).unwrap(), new),
    );
}
