//! Ordinary values that other crates get wrong. The numbers are for 64 bits.

use std::borrow::Cow;
use std::cell::{Cell, OnceCell, RefCell};
use std::collections::*;
use std::ffi::{CStr, CString, OsString};
use std::io::{BufReader, BufWriter, Cursor};
use std::path::PathBuf;
use std::rc::{Rc, Weak};
use std::sync::{Arc, LazyLock, Mutex, OnceLock, RwLock, mpsc};

use heapwalk::{GapReason, SkipReason, Visit, Walk, measure};

use crate::allocator::peak_of;
use crate::{bytes, exact, incomplete};

#[derive(Clone, Copy, Walk)]
#[repr(align(128))]
struct Aligned(u8);

trait Shape: Walk {}
impl Shape for Vec<u8> {}

fn scattered(count: u64) -> impl Iterator<Item = u64> {
    (0..count).map(|n| n.wrapping_mul(0x9E37_79B9_7F4A_7C15).rotate_left(23))
}

#[test]
fn sequences_and_text() {
    assert_eq!(exact(|| Vec::<u64>::with_capacity(1000)), 8000);
    assert_eq!(exact(|| String::with_capacity(100)), 100);
    assert_eq!(exact(|| vec![(); 1000]), 0);
    assert_eq!(exact(|| "x".repeat(100).into_boxed_str()), 100);
    assert_eq!(exact(|| vec![Aligned(0); 10]), 1280);
    assert_eq!(exact(|| Box::<[String]>::from(["x".repeat(10), "y".repeat(20)])), 78);
    assert_eq!(exact(|| Box::new(bytes(800)) as Box<dyn Shape>), 824);
    assert_eq!(exact(|| LinkedList::from_iter(bytes(1000))), 24000);
    assert_eq!(exact(|| PathBuf::with_capacity(100)), 100);
    assert_eq!(exact(|| OsString::with_capacity(100)), 100);
    assert_eq!(exact(|| CString::new("hello").unwrap()), 6);
    assert_eq!(exact(|| Box::pin(bytes(8))), 32);
    assert_eq!(exact(|| BufWriter::with_capacity(100, bytes(8))), 108);
    assert_eq!(exact(|| BufReader::with_capacity(100, Cursor::new(bytes(8)))), 108);
    let wrapped = || {
        let mut queue = VecDeque::<u64>::with_capacity(64);
        (0..20).for_each(|n| (queue.push_back(n), queue.push_front(n)).0);
        queue
    };
    assert_eq!(exact(wrapped), 512);
    let heap = || {
        let mut heap = BinaryHeap::new();
        (0..1000u64).for_each(|n| heap.push(n));
        heap
    };
    assert_eq!(exact(heap), 8192);
}

#[test]
fn hash_tables() {
    let map = |count: u64, left: u64| {
        move || {
            let mut map: HashMap<u64, u64> = (0..count).map(|n| (n, n)).collect();
            (left..count).for_each(|key| _ = map.remove(&key));
            map
        }
    };
    let group = if cfg!(target_arch = "x86_64") { 16 } else { 8 };
    assert_eq!(exact(map(0, 0)), 0);
    assert_eq!(exact(map(3, 3)), 68 + group);
    for (count, left) in [(100_000, 100_000), (114_688, 57_344), (114_688, 1000), (114_688, 0)] {
        assert_eq!(exact(map(count, left)), 2_228_224 + group);
    }
    assert_eq!(exact(|| HashSet::<u8>::from_iter(0..200)), 512 + group);
    exact(|| HashSet::from([()]));
    exact(|| HashMap::from([(1u8, Aligned(0))]));
}

#[test]
fn b_trees() {
    fn inserted(keys: impl Iterator<Item = u64>) -> BTreeMap<u64, u64> {
        let mut map = BTreeMap::new();
        keys.for_each(|key| _ = map.insert(key, key));
        map
    }
    let thinned = |keep: u64| {
        let mut map = inserted(scattered(100_000));
        scattered(100_000).filter(|key| key % 10 >= keep).for_each(|key| _ = map.remove(&key));
        map
    };
    assert_eq!(exact(|| inserted(0..0)), 0);
    assert_eq!(exact(|| inserted(0..1)), 192);
    assert_eq!(exact(|| inserted(0..100_000)), 3_428_352);
    assert_eq!(exact(|| BTreeMap::from_iter((0..100_000u64).map(|n| (n, n)))), 1_818_720);
    assert_eq!(exact(|| thinned(0)), 192);
    assert!(exact(|| thinned(1)) * 5 < exact(|| thinned(10)));
    exact(|| scattered(100_000).fold(BTreeSet::new(), |mut set, key| (set.insert(key as u32), set).1));
    exact(|| BTreeSet::from([()]));
    exact(|| BTreeMap::from([((), bytes(9))]));
}

#[test]
fn counted_pointers() {
    assert_eq!(exact(|| Arc::new(1u64)), 24);
    assert_eq!(exact(|| Arc::new(Aligned(0))), 256);
    assert_eq!(
        exact(
            || [Rc::new(bytes(1000))].map(|bottom| (Rc::new((bottom.clone(), 0u8)), Rc::new((bottom, 0u8))))
        ),
        1104
    );
    assert_eq!(
        exact(|| [Arc::new(bytes(1000))]
            .map(|bottom| (Arc::new((bottom.clone(), 0u8)), Arc::new((bottom, 0u8))))),
        1104
    );
    assert_eq!(exact(|| [Rc::<str>::from("x".repeat(33))].map(|text| (text.clone(), text))), 56);
    assert_eq!(exact(|| [Arc::<[u32]>::from([0; 110])].map(|slice| (slice.clone(), slice))), 456);
    assert_eq!(exact(|| (Arc::<str>::default(), Arc::<CStr>::default(), Arc::<[u64]>::default())), 0);
    assert_eq!(exact(|| (Arc::<str>::from(""), Arc::new(()), Arc::pin(1u8), Rc::pin(()))), 72);
    assert_eq!(exact(Weak::<u64>::new), 0);
    assert_eq!(exact(|| Rc::downgrade(&Rc::new([0u8; 256]))), 272);
    assert_eq!(exact(|| [Arc::downgrade(&Arc::new(Aligned(0)))].map(|weak| (weak.clone(), weak))), 256);
    assert_eq!(exact(|| Rc::downgrade(&(Rc::new(bytes(1000)) as Rc<dyn Shape>))), 40);
    assert_eq!(exact(|| Arc::downgrade(&Arc::<str>::from("heapwalk"))), 24);
}

#[derive(Walk)]
struct Link {
    payload: Vec<u8>,
    next: RefCell<Option<Rc<Link>>>,
}

#[test]
fn a_cycle_counts_once_from_wherever_it_is_entered() {
    let link = |next| Rc::new(Link { payload: bytes(100), next: RefCell::new(next) });
    let first = link(None);
    *first.next.borrow_mut() = Some(link(Some(first.clone())));
    {
        let next = first.next.borrow();
        let second = next.as_ref().unwrap();
        assert_eq!(
            [measure(&first), measure(&*first), measure(&next), measure(second), measure(&**second)]
                .map(|size| size.bytes()),
            [312; 5]
        );
    }
    assert_eq!(heapwalk::retained(&first).bytes(), 0);
    let graph = heapwalk::capture(&first);
    assert_eq!(
        Vec::from_iter(graph.cycles().iter().map(|cycle| (cycle.len(), cycle[0].type_name()))),
        [(2, "Rc<Link>")]
    );
    first.next.take();
    assert!(heapwalk::capture(&first).cycles().is_empty());
}

#[test]
fn references_are_looked_through_only_at_the_root() {
    static TABLE: [u8; 1 << 20] = [0; 1 << 20];
    let mut owned = bytes(148);
    assert_eq!(
        [measure(&&owned), measure(&&&owned), measure(&&mut owned)]
            .map(|size| (size.bytes(), size.inline_bytes())),
        [(148, 24); 3]
    );
    let size = measure(&(&owned, &TABLE, "text", Cow::Borrowed("text"), Some(&owned)));
    assert_eq!((size.bytes(), size.is_complete(), size.skip_count(SkipReason::Borrow)), (0, true, 5));
    assert_eq!(measure(&&TABLE).bytes(), 0);
    assert_eq!(exact(|| vec![&owned]), 8);
    assert_eq!(exact(|| Cow::<str>::Owned("x".repeat(100))), 100);
    assert_eq!(measure(&owned as &dyn Walk).bytes(), 148);
}

#[test]
fn locks_are_tried() {
    assert_eq!(
        exact(|| (Mutex::new(bytes(1000)), RwLock::new(bytes(100)), RefCell::new(bytes(10)), Cell::new(1u8))),
        1110
    );
    assert_eq!(
        exact(|| (OnceCell::from(bytes(10)), OnceLock::from(bytes(100)), OnceLock::<String>::new())),
        110
    );
    let all = (Mutex::new(bytes(1000)), RwLock::new(bytes(100)), RefCell::new(bytes(10)));
    let beside_gap = || incomplete(&all, GapReason::Locked);
    assert_eq!((all.0.lock().unwrap(), beside_gap()).1, 110);
    assert_eq!((all.1.write().unwrap(), beside_gap()).1, 1010);
    assert_eq!((all.2.borrow_mut(), beside_gap()).1, 1100);
    assert_eq!((all.1.read().unwrap(), all.2.borrow(), measure(&all).bytes()).2, 1110);

    crate::panic_of(|| {
        let _held = (all.0.lock(), all.1.write());
        panic!("poison");
    });
    assert_eq!((all.0.is_poisoned(), measure(&all).bytes(), measure(&all).is_complete()), (true, 1110, true));
}

#[test]
fn a_lock_of_another_crate() {
    struct Foreign(RefCell<Vec<u8>>);
    impl Walk for Foreign {
        fn walk<'a>(&'a self, visit: &mut Visit<'a>) {
            visit.guarded(self, self.0.try_borrow().ok());
        }
    }
    let lock = Foreign(RefCell::new(bytes(10)));
    assert_eq!(
        (measure(&lock).bytes(), (lock.0.borrow_mut(), incomplete(&lock, GapReason::Locked)).1),
        (10, 0)
    );
}

#[test]
fn what_hides_its_size_is_a_gap() {
    let mut rest = vec![bytes(10), bytes(100)].into_iter();
    rest.next();
    assert_eq!(incomplete(&rest, GapReason::UnknownSize), 124);
    assert_eq!(incomplete(&mpsc::channel::<u8>(), GapReason::UnknownSize), 0);
    assert_eq!(incomplete(&LazyLock::new(|| -> u8 { panic!("forced") }), GapReason::UnknownSize), 0);
}

#[test]
fn spare_capacity_is_shown() {
    let mut value = (Vec::<u64>::with_capacity(10), HashMap::from([(1u32, 1u32)]), BTreeSet::from([1u8]));
    value.0.push(1);
    let graph = heapwalk::capture(&value);
    assert_eq!(
        (graph.size().spare_bytes(), graph.census().iter().map(|row| row.spare_bytes()).sum()),
        (72 + 24 + 10, 106)
    );
}

#[test]
fn plain_elements_are_not_looked_at() {
    struct Untouchable(#[expect(dead_code)] u8);
    impl Walk for Untouchable {
        fn walk<'a>(&'a self, _: &mut Visit<'a>) {
            panic!("walked");
        }
        fn owns_nothing() -> bool {
            true
        }
    }
    #[derive(Walk)]
    struct Outer(Option<[Untouchable; 1]>, (u8, Result<u8, ()>));
    let outer = || Outer(Some([Untouchable(0)]), (0, Ok(0)));
    exact(|| {
        (
            vec![outer()],
            VecDeque::from([outer()]),
            HashMap::from([(1, outer())]),
            HashMap::from([(bytes(1), outer())]),
        )
    });
}

#[test]
fn a_small_value_with_nothing_shared_allocates_nothing() {
    let value = (
        vec![bytes(1)],
        HashMap::from([(1, Box::new(bytes(2)))]),
        Arc::new(Mutex::new(bytes(3))),
        BTreeSet::from([1]),
        "borrowed",
    );
    let first = measure(&value);
    assert_eq!(peak_of(|| measure(&value)), (first, 0));
}

#[test]
fn a_slice_within_a_cycle_counts_once() {
    #[derive(Walk)]
    struct Family(RefCell<Vec<Rc<Family>>>, Vec<u8>);
    let parent = Rc::new(Family(RefCell::default(), bytes(0)));
    parent.0.replace(
        [1000, 100].map(|size| Rc::new(Family(RefCell::new(vec![parent.clone()]), bytes(size)))).into(),
    );
    assert_eq!(measure(parent.0.borrow().as_slice()).bytes(), measure(&parent).bytes());
    parent.0.take();
}

#[test]
fn what_may_or_may_not_be_owned_is_a_gap() {
    assert_eq!(incomplete(&HashMap::<u8, u8, _>::with_hasher(bytes(100)), GapReason::UnknownSize), 0);
    let manual = std::mem::ManuallyDrop::new(bytes(100));
    assert_eq!((measure(&manual).bytes(), heapwalk::retained(&manual).is_complete()), (100, false));
    drop(std::mem::ManuallyDrop::into_inner(manual));
}
