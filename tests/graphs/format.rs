//! What version 2 of `.heapwalk` files adds.

use std::io::Cursor;

use heapwalk::snapshot::{Series, append};
use heapwalk::toolkit::build::{GraphBuilder, Properties, Shape};
use heapwalk::toolkit::files::{Appender, Entry};
use heapwalk::toolkit::inspect::GraphParts;
use heapwalk::{Address, GapReason, Kind, Size};

use crate::{described, fresh_path, process};

const VERSION_1: &[u8] = include_bytes!("../engine/snapshots/version-1.heapwalk");
/// Never change it: users' files are like it.
const VERSION_2: &[u8] = include_bytes!("../engine/snapshots/version-2.heapwalk");

const PROCESS: &str = r#"#1 State at 0x1000 (24, 0, 1928) (true, None) []
#2 Table<"&"> at 0x2000 (800, 400, 928) (false, None) []
#3 Buffer at 0x3000 (1000, 0, 1000) (false, None) []
#4 Ring at 0x4000 (16, 0, 16) (false, None) []
#5 Ring at 0x5000 (16, 0, 16) (false, None) []
#6 Session at 0x6000 (64, 0, 64) (false, Some("tenant=1")) ["open at main.rs:9", "main at main.rs:3"]
#7 Session at 0x7000 (64, 0, 64) (false, Some("tenant=\u{1b}")) ["open at main.rs:9", "main at main.rs:3"]
root STATE to 1
field 1 of State to 6 last resort borrow
field 2 of State to 3 guess
field 0 of State to 2
field [0] of Table<"&"> to 6
field [1] of Table<"&"> to 7
field 0 of Ring to 5
field 0 of Ring to 4
field 0 of Ring to 2
"#;

#[test]
fn version_2_opens_and_is_written_again() {
    let mut series = Series::new(Cursor::new(VERSION_2)).unwrap();
    assert_eq!(Vec::from_iter(series.summaries().iter().map(|summary| summary.is_at_exit())), [false, true]);
    let (graph, path) = (series.load(1).unwrap(), fresh_path("again.heapwalk"));
    append(&path, &graph).unwrap();
    for graph in [graph, Series::open(&path).unwrap().load(0).unwrap()] {
        let totals = "1,960 bytes in 6 objects, 1,000 guessed bytes; incomplete, with 6 gaps
  memory that no type explains at 0x3000\n";
        assert_eq!(described(&graph), format!("{totals}{PROCESS}"));
        let reasons = [GapReason::Guess, GapReason::NoDebugInformation, GapReason::Untracked];
        assert_eq!(reasons.map(|reason| graph.size().gap_count(reason)), [1, 2, 3]);
        assert_eq!(graph.size().guessed_bytes(), 1000);
    }
}

#[test]
fn a_file_of_version_1_becomes_one_of_version_2() {
    let (path, mut old) = (fresh_path("old.heapwalk"), Series::new(Cursor::new(VERSION_1)).unwrap());
    std::fs::write(&path, VERSION_1).unwrap();
    let mut appender = Appender::open(&path).unwrap();
    assert_eq!(std::fs::read(&path).unwrap(), VERSION_1);
    appender.append(&process(2), Entry { is_at_exit: true, ..Entry::now() }).unwrap();

    assert_eq!(std::fs::read(&path).unwrap()[12..16], [2, 0, 0, 0]);
    let (mut new, count) = (Series::open(&path).unwrap(), old.summaries().len());
    assert_eq!(&new.summaries()[..count], old.summaries());
    for index in 0..count {
        assert_eq!(described(&new.load(index).unwrap()), described(&old.load(index).unwrap()));
    }
    assert!(new.summaries()[count].is_at_exit() && !old.summaries()[0].is_at_exit());
    assert_eq!(described(&new.load(count).unwrap()), format!("1,960 bytes in 6 objects\n{PROCESS}"));
}

#[test]
fn each_property_is_kept_by_itself() {
    let none = Properties::default();
    for properties in [
        Properties { addresses_are_ids: true, ..none },
        Properties { greater_addresses_are_newer: true, ..none },
        Properties { root_is_whole_heap: true, ..none },
        Properties { numbered_fields_are_slots: true, ..none },
        Properties { only_firm_edges_retain: true, ..none },
    ] {
        let (mut builder, path) = (GraphBuilder::new(properties).unwrap(), fresh_path("properties.heapwalk"));
        let shape = Shape::new(builder.add_named_type("Top").unwrap(), Kind::Internal, 0);
        let shape = builder.add_shape(shape).unwrap();
        let top = builder.add_node(Address::new(1), shape).unwrap();
        builder.add_root("root", top).unwrap();
        append(&path, &builder.finish(Size::default()).unwrap()).unwrap();
        assert_eq!(Series::open(&path).unwrap().load(0).unwrap().properties(), properties);
    }
}
