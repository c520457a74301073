//! What a snapshot says of where it came from, and what adding one costs.

use std::hint::black_box;
use std::time::{Duration, SystemTime};

use heapwalk::snapshot::{self, Series};
use heapwalk::track;
use heapwalk::watch::Snapshots;

use crate::alone::{alone, is_alone, must_pass, this_test};
use crate::{fresh_path, path_of_test, summaries};

#[test]
fn it_names_its_run_and_the_resident_set() {
    let path = path_of_test();
    if is_alone() {
        snapshot::append_named(&path, &heapwalk::capture(&1), "début").unwrap();
        let _ballast = black_box(vec![1u8; 64 << 20]);
        return Snapshots::to(&path).take(&1).unwrap().wait().unwrap();
    }
    snapshot::append(fresh_path(), &heapwalk::capture(&1)).unwrap();
    let before = SystemTime::now() - Duration::from_millis(50);
    must_pass(&mut this_test());

    let (series, all) = (Series::open(&path).unwrap(), summaries(&path));
    assert_eq!([0, 1, 2].map(|index| series.name(index)), [None, Some("début"), None]);
    let [ours, theirs, forked] = [0, 1, 2].map(|index| all[index].process().unwrap());
    assert!(ours.id() == std::process::id() && ours != theirs && theirs == forked);
    assert!((before..SystemTime::now()).contains(&theirs.start().unwrap()));
    assert!(
        (63..70).contains(&((all[2].resident_bytes().unwrap() - all[1].resident_bytes().unwrap()) >> 20))
    );
    assert!(all.iter().all(|summary| summary.unreached_bytes().is_none()));
}

#[test]
fn with_the_tracker_on_it_has_the_bytes_that_its_roots_do_not_reach() {
    if !alone() {
        return;
    }
    let path = fresh_path();
    let snapshots = Snapshots::to(&path);
    track::start();
    let mut rows = Vec::from_iter((0..100).map(|_| black_box(vec![0u8; 1000])));
    // Blocks of one stack, of which the roots reach only some.
    let _others = black_box([rows.pop(), rows.pop(), Some(vec![0; 345])]);
    snapshots.take(&rows).unwrap().wait().unwrap();
    let graph = heapwalk::capture(&rows);
    track::stop();
    snapshot::append(&path, &graph).unwrap();
    snapshot::append(&path, &Series::open(&path).unwrap().load(0).unwrap()).unwrap();
    track::clear();
    snapshot::append(&path, &graph).unwrap();
    assert_eq!(
        Vec::from_iter(summaries(&path).iter().map(|summary| summary.unreached_bytes())),
        [Some(2345); 4]
    );
}

#[test]
fn adding_to_a_long_series_reads_no_more_than_adding_to_a_short_one() {
    let reads_so_far = || {
        let counts = std::fs::read_to_string("/proc/thread-self/io").unwrap();
        counts.lines().find_map(|line| line.strip_prefix("syscr: ")?.parse::<u64>().ok()).unwrap()
    };
    let (path, graph) = (fresh_path(), heapwalk::capture(&vec![1]));
    snapshot::append(&path, &graph).unwrap();
    let one = std::fs::read(&path).unwrap();
    let reads = [20, 20_000].map(|count| {
        std::fs::write(&path, [&one[..16], &one[16..].repeat(count)].concat()).unwrap();
        let before = reads_so_far();
        snapshot::append(&path, &graph).unwrap();
        let reads = reads_so_far() - before;
        assert_eq!(Series::open(&path).unwrap().summaries().len(), count + 1);
        reads
    });
    assert!(reads[0] > 0 && reads[0] == reads[1], "{reads:?}");

    // One that was cut anywhere is still replaced.
    let long = [&one[..16], &one[16..].repeat(40)].concat();
    for missing in (1..one.len() - 16).step_by(13) {
        std::fs::write(&path, &long[..long.len() - missing]).unwrap();
        snapshot::append(&path, &graph).unwrap();
        assert_eq!(summaries(&path).len(), 40);
    }
}
