//! The whole process, from inside, while other tests run.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Mutex;

use heapwalk::{Leaks, native};

static INVOICES: Mutex<BTreeMap<u64, Invoice>> = Mutex::new(BTreeMap::new());

struct Invoice {
    #[allow(dead_code)]
    text: String,
}

struct Ring(RefCell<Option<Rc<Ring>>>, #[allow(dead_code)] [u8; 7001]);

#[test]
fn statics_variables_and_what_is_lost() {
    native::start();
    heapwalk::track::start_sampling(1);
    let mut leaks = Leaks::default();
    let mut drafts = vec![String::new(); 1];
    leaks.add(&native::capture_process());
    for id in 0..500 {
        INVOICES.lock().unwrap().insert(id, Invoice { text: "x".repeat(1000) });
        drafts.push("x".repeat(2000));
        let ring = Rc::new(Ring(RefCell::new(None), [0; 7001]));
        ring.0.replace(Some(ring.clone()));
    }
    heapwalk::track::stop();

    let graph = native::capture_process();
    let suspects = leaks.suspects(&graph);
    let growth_at = |place: &str| {
        suspects
            .iter()
            .find(|suspect| suspect.place().starts_with(place))
            .map(|suspect| suspect.growth_bytes())
    };
    let places = Vec::from_iter(suspects.iter().map(|suspect| (suspect.place(), suspect.growth_bytes())));
    assert!(growth_at("INVOICES[]") >= Some(500_000), "{places:?}");
    assert!(growth_at("drafts[]") >= Some(1_000_000), "{places:?}");
    // A word on the stack may still point at the last few.
    assert!(growth_at("(unreachable) cycle of Rc<Ring>") >= Some(490 * 7001), "{places:?}");

    let invoice = suspects.iter().find(|suspect| suspect.place().starts_with("INVOICES")).unwrap().example();
    assert!(
        invoice
            .allocation_stack()
            .filter_map(|call| call.location())
            .any(|place| place.file().ends_with("process.rs"))
    );
    drop(std::hint::black_box(drafts));
}
