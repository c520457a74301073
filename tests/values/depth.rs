//! Deep values on a small stack, and panics in the middle of them.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::{Arc, Mutex, RwLock};

use heapwalk::{Visit, Walk, measure};

use crate::panic_of;

const DEEP: u64 = if cfg!(miri) { 200 } else { 10_000_000 };
/// Miri is slow, and does not lay out a stack, so there a walk puts off work at any depth.
const SCALE: usize = if cfg!(miri) { 1 } else { 20 };

fn on_a_small_stack(work: impl FnOnce() + Send + 'static) {
    std::thread::Builder::new().stack_size(64 << 10).spawn(work).unwrap().join().unwrap();
}

#[test]
fn ten_million_boxes() {
    #[derive(Walk)]
    struct Tree(Option<Box<Tree>>, Option<Box<Tree>>, u64);
    on_a_small_stack(|| {
        let mut tree = None;
        for depth in 1..=DEEP {
            tree = Some(Box::new(Tree(tree, None, depth)));
            if depth == DEEP / 100 {
                assert_eq!(heapwalk::capture(&tree).top_retainers(1)[0].retained_bytes(), 24 * depth);
            }
        }
        assert_eq!([measure(&tree).bytes(), heapwalk::retained(&tree).bytes()], [24 * DEEP; 2]);
        while let Some(node) = tree {
            tree = node.0;
        }
    });
}

#[test]
fn ten_million_cells() {
    #[derive(Walk)]
    struct List(Option<Rc<RefCell<List>>>);
    on_a_small_stack(|| {
        let mut list = (0..DEEP).fold(List(None), |rest, _| List(Some(Rc::new(RefCell::new(rest)))));
        assert_eq!(measure(&list).bytes(), 32 * DEEP);
        // This also shows that every borrow has ended.
        while let Some(cell) = list.0 {
            list = cell.replace(List(None));
        }
    });
}

#[test]
fn deep_vectors_and_maps() {
    #[derive(Walk, Default)]
    struct Nest(Vec<Nest>, std::collections::BTreeMap<u8, Nest>);
    on_a_small_stack(|| {
        let wrap = |rest, _| Nest(vec![Nest(Vec::new(), [(0, rest)].into())], Default::default());
        let (mut nest, allocated) = crate::allocator::growth_of(|| (0..20_000).fold(Nest::default(), wrap));
        assert_eq!([measure(&nest).bytes(), heapwalk::capture(&nest).size().bytes()], [allocated as u64; 2]);
        while let Some(mut inner) = nest.0.pop() {
            nest = inner.1.remove(&0).unwrap();
        }
    });
}

struct Bomb;

impl Walk for Bomb {
    fn walk<'a>(&'a self, _: &mut Visit<'a>) {
        panic!("in a user's impl");
    }
}

type Locks = Arc<Mutex<Box<RwLock<Chain>>>>;

#[derive(Walk)]
struct Chain {
    next: Option<Locks>,
    bomb: Option<Bomb>,
}

fn chain(length: usize, bomb_at: usize) -> (Chain, Vec<Locks>) {
    let (mut chain, mut locks) = (Chain { next: None, bomb: None }, Vec::new());
    for place in (0..length).rev() {
        locks.insert(0, Arc::new(Mutex::new(Box::new(RwLock::new(chain)))));
        chain = Chain { next: Some(locks[0].clone()), bomb: (place == bomb_at).then_some(Bomb) };
    }
    (chain, locks)
}

/// Early, the locks are on the stack and work is put off. Late, they were put off too.
#[test]
fn a_panic_leaves_every_lock_free_and_unpoisoned() {
    for bomb_at in [0, 1, 5, 25 * SCALE, 100 * SCALE - 1] {
        let (chain, locks) = chain(100 * SCALE, bomb_at);
        assert_eq!(panic_of(|| _ = measure(&chain)), "in a user's impl");
        assert!(locks.iter().all(|lock| lock.try_lock().is_ok_and(|inner| inner.try_write().is_ok())));
        drop(chain);
    }
}

/// Under AddressSanitizer, this shows that nothing is read after its guard is gone.
#[test]
fn another_thread_replaces_what_a_lock_holds() {
    let (root, locks) = chain(20 * SCALE, usize::MAX);
    let middle = locks[5 * SCALE].clone();
    drop(locks);
    std::thread::scope(|threads| {
        let replacing = threads.spawn(|| {
            for _ in 0..15 * SCALE {
                let fresh = Box::new(RwLock::new(chain(15 * SCALE - 1, usize::MAX).0));
                *middle.lock().unwrap() = fresh;
            }
        });
        loop {
            let size = measure(&root);
            let objects = size.objects() as usize;
            assert!(objects == 40 * SCALE || objects == 10 * SCALE + 1 && !size.is_complete(), "{size}");
            if replacing.is_finished() {
                break;
            }
        }
    });
}
