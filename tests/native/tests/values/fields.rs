//! `#[walk(native)]`, beside fields that are walked by their types.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::{Arc, Mutex, mpsc};

use heapwalk::{GapReason, ValueWalker, Walk, measure};

use crate::{allocator, assert_retains_what_dropping_frees, bytes};

#[derive(Walk)]
struct Native<T>(#[walk(native)] T);

/// Checks a size and a graph against what was allocated, and returns the value.
#[track_caller]
fn whole<T: Walk>(build: impl FnOnce() -> T) -> T {
    let (value, allocated) = allocator::growth_of(build);
    let (size, graph) = (measure(&value), heapwalk::capture(&value));
    assert_eq!((size.bytes() as i64, size.is_complete()), (allocated, true), "{size}");
    assert_eq!(graph.roots().next().unwrap().target().retained_bytes(), size.bytes());
    value
}

#[test]
fn a_block_that_both_kinds_of_field_share_counts_once() {
    fn check<T: Walk + ?Sized>(new: impl Fn() -> Arc<T>) {
        let three = |one: Arc<T>| (one.clone(), one.clone(), one);
        assert_retains_what_dropping_frees(whole(|| {
            [three(new())].map(|(a, b, c)| (Native(a), b, Native(c)))
        }));
        assert_retains_what_dropping_frees(whole(|| [three(new())].map(|(a, b, c)| (a, Native([b, c])))));
        assert_retains_what_dropping_frees(whole(|| {
            [three(new())].map(|(a, b, c)| (Mutex::new(Native(a)), Mutex::new(b), c))
        }));
        let kept = new();
        assert_retains_what_dropping_frees(Native(kept.clone()));
    }
    #[derive(Walk)]
    #[repr(align(128))]
    struct Wide(Vec<u8>);
    trait Shape: Walk {}
    impl Shape for Wide {}

    check(|| Arc::new(bytes(1000)));
    check(|| Arc::new(()));
    check(|| Arc::<str>::from("heapwalk"));
    check(|| Arc::<[_]>::from([Wide(bytes(1)), Wide(bytes(2))]));
    check(|| Arc::new(Wide(bytes(10))) as Arc<dyn Shape>);
    // The shared block lies deep within the native field.
    whole(|| [Rc::new(bytes(100))].map(|inner| (Native(vec![Rc::new(Box::new(inner.clone()))]), inner)));
    whole(|| [Rc::downgrade(&Rc::new(bytes(1)))].map(|dead| (Native(dead.clone()), dead)));
}

#[test]
fn closures_and_channels_by_name() {
    #[derive(Walk)]
    struct Worker {
        #[walk(native)]
        callback: Box<dyn Fn() -> usize>,
        #[walk(native)]
        sender: mpsc::Sender<Vec<u8>>,
        #[walk(native)]
        receiver: mpsc::Receiver<Vec<u8>>,
        #[walk(native)]
        lent: &'static Vec<u8>,
    }
    let lent = &*Box::leak(Box::new(bytes(7)));
    let worker = whole(|| {
        let ((sender, receiver), captured) = (mpsc::channel(), bytes(5000));
        sender.send(bytes(300)).unwrap();
        Worker { callback: Box::new(move || captured.len()), sender, receiver, lent }
    });
    let breakdown = ValueWalker::new().breakdown(&worker, 2);
    let sizes = Vec::from_iter(breakdown.fields().iter().map(|field| (field.path(), field.bytes())));
    assert_eq!(
        sizes,
        [("callback", 5024), ("lent", 0), ("receiver", 0), ("sender", measure(&worker).bytes() - 5024)]
    );
    let path = heapwalk::capture(&worker).largest(1)[0].path().to_string();
    assert!(path.contains("callback -> ") && path.ends_with("captured -> Vec<u8>"), "{path}");
    // A channel does not tell how many owners it has.
    assert!(!heapwalk::retained(&worker).is_complete());
    assert_eq!(ValueWalker::new().set_max_objects(Some(1)).measure(&worker).objects(), 1);
}

#[test]
fn cycles_through_a_native_field() {
    #[derive(Walk)]
    struct Ring(Vec<u8>, Native<RefCell<Option<Rc<Ring>>>>);
    let ring = whole(|| {
        let ring = Rc::new(Ring(bytes(100), Native(None.into())));
        ring.1.0.replace(Some(ring.clone()));
        ring
    });
    assert_eq!((measure(&*ring).bytes(), measure(&*ring).is_complete()), (measure(&ring).bytes(), true));
    assert_eq!(heapwalk::retained(&ring).bytes(), 0);
}

#[test]
fn any_depth() {
    struct Link(#[expect(dead_code)] Option<Box<Link>>);
    std::mem::forget(whole(|| Native((0..100_000).fold(Link(None), |rest, _| Link(Some(Box::new(rest)))))));
}

#[test]
fn guesses_and_held_locks_are_gaps_of_their_field() {
    let (value, allocated) = allocator::growth_of(|| (bytes(1), Native(Box::into_raw(Box::new([0u64; 4])))));
    let breakdown = ValueWalker::new().breakdown(&value, 1);
    let size = breakdown.size();
    assert_eq!(
        (size.bytes() as i64, size.guessed_bytes(), size.gap_count(GapReason::Guess)),
        (allocated, 32, 1)
    );
    assert_eq!(Vec::from_iter(breakdown.fields().iter().map(|field| field.is_complete())), [true, false]);

    let locked = Native(Mutex::new(bytes(10)));
    let _held = locked.0.lock();
    assert_eq!(measure(&locked).gaps()[0].reason(), GapReason::Locked);
}
