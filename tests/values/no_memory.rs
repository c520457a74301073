//! Each allocation of a walk fails in turn.

use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;
use std::sync::{Arc, Mutex, RwLock, mpsc};

use heapwalk::{GapReason, Graph, Size, Visit, Walk};

use crate::allocator::with_each_failure;
use crate::bytes;

struct Custom(Mutex<Vec<Arc<str>>>);

impl Walk for Custom {
    fn walk<'a>(&'a self, visit: &mut Visit<'a>) {
        visit.guarded(self, self.0.try_lock().ok());
    }
}

/// Deep enough that work is put off, and sharing enough that guards are kept.
#[derive(Walk)]
struct Chain(Option<Box<Mutex<RefCell<Chain>>>>, Arc<str>);

fn everything() -> impl Walk {
    let (name, cell): (Arc<str>, _) = ("heapwalk".into(), Rc::new(RefCell::new(bytes(9))));
    let link = |rest, _| Chain(Some(Box::new(Mutex::new(RefCell::new(rest)))), name.clone());
    let tables = (HashMap::from([(1, "é".to_owned())]), BTreeMap::from([(1, bytes(3))]));
    let handles =
        (Rc::downgrade(&cell), cell.clone(), cell, Arc::downgrade(&Arc::new(0)), Arc::<str>::default());
    let locks = (RwLock::new(name.clone()), Custom(Mutex::new(vec![name.clone()])));
    #[cfg(all(feature = "bytes", feature = "indexmap", feature = "serde_json"))]
    let tables = (
        tables,
        bytes::Bytes::from_static(b"x"),
        indexmap::IndexMap::from([(1, 2)]),
        serde_json::json!({"a": {}}),
    );
    (tables, handles, locks, (0..150).fold(Chain(None, "last".into()), link), "borrowed")
}

/// Each result is `describe`d as the one with enough memory is, or has a gap that says why not.
fn survives<T>(work: impl FnMut() -> T, size: fn(&T) -> &Size, describe: fn(&T) -> String) {
    let mut unaffected = Vec::new();
    let right = with_each_failure(work, |result| {
        if size(&result).gap_count(GapReason::OutOfMemory) == 0 {
            unaffected.push(describe(&result));
        } else {
            assert!(!size(&result).is_complete() && !size(&result).gaps().is_empty());
        }
    });
    assert_eq!(size(&right).gap_count(GapReason::OutOfMemory), 0);
    unaffected.iter().for_each(|found| assert_eq!(*found, describe(&right)));
}

fn all_questions_survive(value: &impl Walk) {
    survives(|| heapwalk::measure(value), |size| size, |size| format!("{size:?}"));
    survives(|| heapwalk::retained(value), |size| size, |size| format!("{size:?}"));
    survives(
        || heapwalk::capture_with_excerpts(value, 1),
        Graph::size,
        |graph| {
            let nodes = graph.nodes().map(|node| (node.type_name(), node.text(), node.retained_bytes()));
            format!("{:?} {:?}", graph.size(), Vec::from_iter(nodes))
        },
    );
}

/// In a process of its own, so that the layouts are probed while memory is short.
#[test]
fn every_allocation_of_the_first_walks_may_fail() {
    const NAME: &str = "no_memory::every_allocation_of_the_first_walks_may_fail";
    if std::env::var_os("HEAPWALK_TEST_ALONE").is_none() {
        let mut alone = std::process::Command::new(std::env::current_exe().unwrap());
        let output = alone.args(["--exact", NAME]).env("HEAPWALK_TEST_ALONE", "1").output().unwrap();
        assert!(String::from_utf8_lossy(&output.stdout).contains("1 passed"), "{output:?}");
        return;
    }
    let value = everything();
    all_questions_survive(&value);
    // With some of serde_json's features, even an untouched value has a gap.
    let [walked, untouched] = [value, everything()].map(|value| heapwalk::measure(&value));
    assert_eq!((walked.bytes(), walked.gaps().len()), (untouched.bytes(), untouched.gaps().len()));
    assert_eq!(walked.gap_count(GapReason::Locked), 0, "a lock was left held or poisoned");
}

#[test]
fn a_gap_that_cannot_be_listed_still_counts() {
    let value = (mpsc::channel::<u8>().0, bytes(10));
    #[cfg(feature = "bytes")]
    let value = (value, bytes::Bytes::from(bytes(5)));
    all_questions_survive(&value);
}
