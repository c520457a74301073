//! Walks beside busy threads, with tracking on, for so many seconds. With a file's name after
//! that, a watcher takes snapshots instead. `scripts/soak` runs it.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, RwLock};
use std::time::{Duration, Instant};

use heapwalk::table::{Number, Row, Table, Type};
use heapwalk::track::{self, Metric, Tracker};
use heapwalk::watch::Snapshots;
use heapwalk::{Address, Walker};

#[global_allocator]
static ALLOCATOR: Tracker = Tracker::new(std::alloc::System);

type Busy = RwLock<BTreeMap<u64, Arc<Mutex<Vec<String>>>>>;

fn churn(busy: &Busy, end: Instant, rest: Duration) {
    for round in (0..).take_while(|_| Instant::now() < end) {
        let entry = Arc::new(Mutex::new(vec![round.to_string(); 20]));
        busy.write().unwrap().insert(round % 2000, entry.clone());
        entry.lock().unwrap().truncate(round as usize % 20);
        std::thread::sleep(rest);
    }
}

fn watch(file: &str, end: Instant) {
    let busy = Arc::new(Busy::default());
    let watcher = Snapshots::to(file).every(Duration::from_secs(1)).watch(&busy).unwrap();
    std::thread::scope(|scope| {
        (0..2).for_each(|_| _ = scope.spawn(|| churn(&busy, end, Duration::from_millis(2))));
    });
    watcher.stop().unwrap();
}

fn walk(end: Instant) {
    let (busy, still) = (Busy::default(), vec!["x".repeat(100); 1000]);
    // Any word is taken for a pointer, so this walks memory that is being freed under it.
    let words =
        Type::new("words").bytes(32).row(Row::run("words").count(Number::constant(4)).target("words"));
    let mut wild = Walker::new(Table::builder().with(words).build().unwrap());
    wild.set_max_objects(Some(10_000));
    std::thread::scope(|scope| {
        (0..2).for_each(|_| _ = scope.spawn(|| churn(&busy, end, Duration::ZERO)));
        let mut walks = 0;
        while Instant::now() < end {
            assert_eq!(heapwalk::measure(&still).bytes(), 124_000);
            assert!(heapwalk::retained(&busy).bytes() < 10 << 20);
            assert!(heapwalk::capture(&busy).flame_graph().ends_with("</svg>\n"));
            assert!(wild.capture([Address::from(&raw const busy)]).size().objects() > 0);
            assert!(track::profile().total(Metric::LiveBytes) < 100 << 20);
            walks += 5;
        }
        println!("{walks} walks and profiles");
    });
}

fn main() {
    let seconds = std::env::args().nth(1).and_then(|text| text.parse().ok()).unwrap_or(1);
    let end = Instant::now() + Duration::from_secs(seconds);
    track::start();
    match std::env::args().nth(2) {
        Some(file) => watch(&file, end),
        None => walk(end),
    }
}
