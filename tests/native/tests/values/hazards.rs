//! What misleads a scan, and what must make an answer incomplete.

use std::collections::{BTreeMap, HashMap, LinkedList, VecDeque};
use std::mem::MaybeUninit;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, RwLock};

use heapwalk::{GapReason, native};

use crate::{allocator, bytes, certain, panic_of};

/// `take` moves some parts out, and they live on beside the stale pointers to them.
#[track_caller]
fn after_removals<T>(build: impl FnOnce() -> T, take: impl FnOnce(&mut T, &mut Vec<Vec<u8>>)) {
    let mut taken = Vec::with_capacity(1000);
    let (value, allocated) = allocator::growth_of(|| {
        let mut value = build();
        take(&mut value, &mut taken);
        value
    });
    let (size, gone) = (native::measure(&value), taken.iter().map(Vec::capacity).sum::<usize>());
    assert!(gone > 0 && size.is_complete(), "{size}");
    assert_eq!(size.bytes() as i64, allocated - gone as i64);
}

#[test]
fn stale_pointers_own_nothing() {
    let (all, pairs) = (|| (0..500).map(|_| bytes(100)), || (0..500).map(|key| (key, bytes(100))));
    after_removals(|| Vec::from_iter(all()), |value, taken| taken.extend(value.drain(100..)));
    after_removals(
        || VecDeque::from_iter(all()),
        |value, taken| {
            taken.extend(value.drain(..300));
            value.extend(all().take(100));
        },
    );
    after_removals(|| LinkedList::from_iter(all()), |value, taken| taken.extend(value.pop_front()));
    after_removals(
        || HashMap::<_, _>::from_iter(pairs()),
        |value, taken| taken.extend((0..400).filter_map(|key| value.remove(&key))),
    );
    after_removals(
        || BTreeMap::from_iter(pairs()),
        |value, taken| taken.extend((0..250).filter_map(|key| value.remove(&(2 * key)))),
    );
    after_removals(|| Box::new(Some(bytes(100))), |value, taken| taken.extend(value.take()));
    after_removals(
        || arrayvec::ArrayVec::<_, 8>::from_iter(all().take(8)),
        |value, taken| taken.extend(value.pop()),
    );
    after_removals(
        || smallvec::SmallVec::<[_; 4]>::from_iter(all().take(3)),
        |value, taken| taken.extend(value.pop()),
    );
    after_removals(
        || smallvec::SmallVec::<[_; 4]>::from_iter(all()),
        |value, taken| taken.extend(value.pop()),
    );
}

#[test]
fn a_number_is_no_pointer() {
    let (other, _) = allocator::growth_of(|| bytes(1000));
    let address = other.as_ptr().addr();
    assert_eq!(certain(|| (address, Box::new(address as u64), vec![address; 10], [address; 3])), 88);
    assert_eq!(
        certain(|| (address.to_le_bytes().repeat(4), vec![f64::from_bits(address as u64)], other.iter())),
        40
    );
}

#[test]
fn what_may_not_be_owned_is_a_guess() {
    struct Disguised(usize);
    impl Drop for Disguised {
        fn drop(&mut self) {
            // SAFETY: it came from a box of this type, below.
            drop(unsafe { Box::from_raw(std::ptr::with_exposed_provenance_mut::<[u8; 1000]>(self.0)) });
        }
    }
    let (other, _) = allocator::growth_of(|| bytes(1000));
    // SAFETY: the copy is never used or dropped.
    let stale = MaybeUninit::new(unsafe { std::ptr::read(&other) });
    let disguised = Disguised(Box::into_raw(Box::new([0u8; 1000])).expose_provenance());
    for size in [native::measure(&other.as_ptr()), native::measure(&stale), native::measure(&disguised)] {
        assert_eq!(
            (size.bytes(), size.guessed_bytes(), size.gaps()[0].reason()),
            (1000, 1000, GapReason::Guess)
        );
    }
    // Beside its owner, a guess changes nothing.
    assert_eq!(certain(|| [bytes(50)].map(|owner| (owner.as_ptr(), owner))), 50);
}

#[test]
fn a_block_has_one_type_and_one_owner_whichever_pointer_comes_first() {
    #[repr(C)]
    struct Both<A, B>(A, B);
    let (owner, _) = allocator::growth_of(|| Arc::new(vec![bytes(10)]));
    let raw = Arc::as_ptr(&owner).cast::<u64>();
    for graph in [native::capture(&Both(raw, owner.clone())), native::capture(&Both(owner.clone(), raw))] {
        let names = Vec::from_iter(graph.census().iter().map(|row| row.type_name().to_owned()));
        assert_eq!(
            (names, graph.size().is_complete()),
            (["Arc<Vec<Vec<u8>>>", "Vec<Vec<u8>>", "Vec<u8>"].map(String::from).to_vec(), true)
        );
        assert!(graph.largest(1)[0].path().steps().iter().all(|step| !step.edge().is_guess()));
    }
}

#[test]
fn a_held_lock_is_a_gap() {
    let (locks, _) = allocator::growth_of(|| {
        (
            Mutex::new(bytes(1)),
            RwLock::new(bytes(2)),
            parking_lot::RwLock::new(bytes(4)),
            tokio::sync::Mutex::new(bytes(8)),
        )
    });
    let held = || native::measure(&locks).gap_count(GapReason::Locked);
    assert_eq!((locks.1.read(), locks.2.read(), held()).2, 0);
    assert_eq!((locks.0.lock(), held()).1, 1);
    assert_eq!((locks.1.write(), held()).1, 1);
    assert_eq!((locks.2.write(), held()).1, 1);
    assert_eq!((locks.3.try_lock(), held()).1, 1);
}

#[test]
fn beside_threads_that_change_it_a_complete_answer_is_exact() {
    let slot = |seed: usize| HashMap::<_, _>::from_iter((0..20).map(|key| (key + seed, bytes(100))));
    let (slots, expected) =
        allocator::growth_of(|| Vec::from_iter((0..8).map(|seed| Mutex::new(slot(seed)))));
    let is_done = AtomicBool::new(false);
    let sizes = std::thread::scope(|scope| {
        scope.spawn(|| {
            for turn in (0..).take_while(|_| !is_done.load(Ordering::Relaxed)) {
                let mut map = slots[turn % 8].lock().unwrap();
                *map = HashMap::new();
                *map = slot(turn);
                drop(map);
                std::thread::sleep(std::time::Duration::from_micros(turn as u64 % 7 * 2000));
            }
        });
        let sizes = Vec::from_iter((0..300).map(|_| native::measure(&slots)));
        is_done.store(true, Ordering::Relaxed);
        sizes
    });
    let complete =
        Vec::from_iter(sizes.iter().filter(|size| size.is_complete()).map(|size| size.bytes() as i64));
    assert!(!complete.is_empty() && complete.iter().all(|&bytes| bytes == expected), "{complete:?}");
}

#[test]
fn a_long_list_needs_no_stack() {
    assert_eq!(certain(|| LinkedList::from_iter(0..200_000u64)), 200_000 * 24);
}

#[test]
fn a_failed_assertion_names_the_field() {
    struct Server {
        #[allow(dead_code)]
        store: Arc<dyn std::any::Any>,
    }
    struct Store {
        #[allow(dead_code)]
        receipts: Mutex<Vec<Vec<u8>>>,
    }
    let (server, allocated) =
        allocator::growth_of(|| Server { store: Arc::new(Store { receipts: vec![bytes(5000)].into() }) });
    heapwalk::assert_size!(native::value(&server), == allocated);
    let message = panic_of(|| heapwalk::assert_size!(native::value(&server), <= 4096));
    assert!(message.contains("5,000  .store.receipts[]: Vec<u8>"), "{message}");
}
