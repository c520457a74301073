//! The check of impls. These tests run in parallel.

use std::cell::RefCell;
use std::collections::*;
use std::rc::Rc;
use std::sync::{Arc, Mutex};

use heapwalk::track::missed_blocks;
use heapwalk::{Visit, Walk};

#[test]
fn a_forgotten_field_and_a_forgotten_box() {
    struct Page {
        title: String,
        body: Vec<u8>,
        more: Box<(Vec<u8>,)>,
    }
    impl Walk for Page {
        fn walk<'a>(&'a self, visit: &mut Visit<'a>) {
            visit.field("title", &self.title);
            visit.field("more", &*self.more);
        }
    }
    thread_local!(static CACHE: RefCell<String> = RefCell::default());
    let line = line!() + 3;
    let build = || {
        CACHE.set("not the value's".into());
        let page = Page { title: "x".repeat(4096), body: vec![0; 4096], more: Box::new((vec![0; 10],)) };
        std::hint::black_box(&page.body);
        page
    };
    std::thread::scope(|scope| {
        for _ in 0..8 {
            scope.spawn(move || {
                let missed = missed_blocks(build).unwrap();
                assert_eq!(Vec::from_iter(missed.iter().map(|block| block.bytes())), [4096, 24]);
                assert_eq!(
                    missed[0].allocation_stack().next().unwrap().location().unwrap().line(),
                    line,
                    "{missed:?}"
                );
            });
        }
    });
}

#[test]
fn our_own_impls_miss_nothing() {
    let texts = || (0..1000).map(|number| format!("{number}"));
    let missed = missed_blocks(|| {
        let (mut emptied, dead) = (BTreeSet::from([1]), Rc::downgrade(&Rc::new(1u8)));
        emptied.pop_first();
        let std = (
            BTreeSet::from_iter(texts()),
            LinkedList::from_iter(0..100),
            VecDeque::from_iter(texts()),
            emptied,
            dead,
        );
        let tables = (HashSet::<String>::from_iter(texts()), HashMap::<u8, u8>::with_capacity(9));
        (
            std,
            tables,
            Rc::new(()),
            Arc::new(Mutex::new(BTreeMap::from_iter(texts().zip(0..)))),
            Box::<str>::from("box"),
        )
    });
    assert_eq!(missed.unwrap(), []);
}

#[test]
#[cfg(all(feature = "dashmap", feature = "indexmap", feature = "hashbrown-0_17"))]
fn nor_do_those_for_other_crates() {
    let entries = || (0..100).map(|key| (key, key.to_string()));
    let missed = missed_blocks(|| {
        let indexed: indexmap::IndexMap<_, _> = entries().collect();
        (
            indexed,
            entries().collect::<dashmap::DashMap<_, _>>(),
            entries().collect::<hashbrown::HashMap<_, _>>(),
        )
    });
    assert_eq!(missed.unwrap(), []);
}

#[test]
fn a_block_from_elsewhere_excuses_none() {
    #[derive(Walk)]
    struct Page(Vec<u8>, #[walk(skip)] Vec<u8>);
    let earlier = vec![0; 4096];
    assert_eq!(missed_blocks(|| Page(earlier, vec![0; 4096])).unwrap().len(), 1);
}

#[test]
fn a_clear_is_an_error() {
    if crate::alone() {
        assert_eq!(
            missed_blocks(|| (vec![0u8; 9], heapwalk::track::clear())),
            Err(heapwalk::track::CheckError::Incomplete)
        );
    }
}
