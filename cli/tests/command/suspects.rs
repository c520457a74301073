//! All that `leaks` tells of a suspect, and asking for a node by its place.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use heapwalk::toolkit::build::{EdgeTag, GraphBuilder, Properties, Shape, Site};
use heapwalk::toolkit::files::{Appender, Entry};
use heapwalk::{Address, Field, Graph, Kind, Walk};
use serde_json::{Value, json};

use crate::Folder;
use crate::common::*;

#[derive(Default, Walk)]
struct App {
    users: Vec<Arc<[u8; 1000]>>,
    by_id: HashMap<usize, Arc<[u8; 1000]>>,
    newest: Option<Arc<String>>,
    log: Vec<Arc<String>>,
    #[walk(skip)]
    scratch: Vec<u8>,
}

/// The log stops growing at the third.
fn app(step: usize) -> Graph {
    let mut app = App { scratch: vec![0; 20 << 20], ..App::default() };
    app.users.extend((0..100 * step + 100).map(|_| Arc::new([0; 1000])));
    app.by_id.extend(app.users.iter().cloned().enumerate());
    app.log.extend((0..50 * step.min(2) + 50).map(|_| Arc::new("x".repeat(500))));
    app.newest = app.log.last().cloned();
    assert!(!app.scratch.is_empty());
    heapwalk::capture(&app)
}

fn series(folder: &Folder, graphs: impl Iterator<Item = Graph>, pause: Duration) -> PathBuf {
    let mut file = Appender::open(&folder.path("app.heapwalk")).unwrap();
    for (step, graph) in (0..).zip(graphs) {
        file.append(
            &graph,
            Entry { time: Some(SystemTime::UNIX_EPOCH + pause * (step + 1)), ..Entry::default() },
        )
        .unwrap();
    }
    folder.path("app.heapwalk")
}

#[test]
fn a_suspect_has_its_rate_its_trend_and_both_its_holders() {
    let folder = Folder::new();
    let file = &[&*series(&folder, (0..4).map(app), Duration::from_secs(2))];
    let rows = json("leaks {}", file)["rows"].take();
    let facts = |row: &Value| json!([row["place"], row["also_held_by"], row["trend"], row["level_since"]]);
    assert_eq!(facts(&rows[0]), json!(["App.users[]", ["App.by_id[]"], "growing", null]));
    assert_eq!(facts(&rows[1]), json!(["App.log[]", null, "levelled", 2]));
    let growth = rows[0]["growth_bytes"].as_f64().unwrap();
    assert!(growth >= 300.0 * 1016.0 && rows[0]["bytes_per_second"] == growth / 6.0, "{}", rows[0]);

    let answer = text("leaks {}", file);
    let lines = Vec::from_iter(answer.lines().map(str::trim));
    assert_eq!(
        [lines[0], lines[2]],
        ["1. App.users[]", "also held by App.by_id[], so clearing one frees nothing"]
    );
    assert!(lines[1].ends_with(" bytes a second; still growing"), "{answer}");
    assert!(answer.contains("; level since snapshot 2") && answer.contains("start the tracker"), "{answer}");
    assert!(json("leaks {} --to 1", file)["rows"][0]["trend"].is_null());
}

#[test]
fn a_slow_leak_has_a_rate_by_the_hour() {
    let folder = Folder::new();
    let graphs = [1000, 1300].into_iter().map(|bytes| heapwalk::capture(&vec![0u8; bytes]));
    let answer = text("leaks {}", &[&series(&folder, graphs, Duration::from_secs(1800))]);
    assert!(answer.contains("+300 bytes, 600 bytes an hour\n"), "{answer}");
}

#[test]
fn a_skipped_field_leaves_a_trace() {
    let folder = Folder::new();
    let file = &[&*series(&folder, (0..2).map(app), Duration::ZERO)];
    for command in ["leaks {}", "top {}"] {
        assert_eq!(
            json(command, file)["skipped"],
            json!([{"reason": "rule", "count": 1, "places": ["App.scratch"]}])
        );
        assert!(text(command, file).contains("Not counted: what lies behind 1 skip (App.scratch)."));
    }
    assert!(json("top {}", &[&folder.series()])["skipped"].is_null());
}

#[test]
fn a_place_stands_for_its_heaviest_node() {
    let folder = Folder::new();
    let file = &[&*folder.series()];
    for (place, name) in
        [("Server", "Server"), ("Server.jobs", "Vec<Box<Job>>"), ("Server.jobs[]", "Box<Job>")]
    {
        let node = json(&format!("show {{}} {place}"), file);
        assert_eq!([&node["name"], &node["place"]], [name, place]);
        for command in ["path", "retainers"] {
            let [by_place, by_id] =
                [place, &node["id"].to_string()].map(|node| text(&format!("{command} {{}} {node}"), file));
            assert_eq!(by_place, by_id);
        }
    }
    refused("show {} Server.job", file, "nothing at `Server.job`");
}

/// A list of blocks. All the large ones have a stack, and every tenth of the small ones.
fn sampled(count: u64) -> Graph {
    let mut builder =
        GraphBuilder::new(Properties { is_of_whole_process: true, ..Properties::default() }).unwrap();
    let [table, block] = ["Table", "Block"].map(|name| builder.add_named_type(name).unwrap());
    let [table, small, large] = [(table, 8), (block, 100), (block, 5000)]
        .map(|(type_id, bytes)| builder.add_shape(Shape::new(type_id, Kind::Record, bytes)).unwrap());
    let [function, file] = ["fill", "table.c"].map(|name| builder.add_name(name).unwrap());
    let sites = [1, 2]
        .map(|line| builder.origins_mut().add_site(Site { caller: None, function, file, line }).unwrap());
    let table = builder.add_node(Address::new(8), table).unwrap();
    builder.add_root("table", table).unwrap();
    for index in 0..count {
        let is_large = index % 100 == 0;
        let node =
            builder.add_node(Address::new(8192 * (index + 1)), if is_large { large } else { small }).unwrap();
        builder.add_edge(table, node, EdgeTag::new(Field::element(index), false)).unwrap();
        if is_large || index % 10 == 5 {
            builder.origins_mut().set(node, sites[usize::from(is_large)]).unwrap();
        }
    }
    let size = builder.count();
    builder.finish(size).unwrap()
}

#[test]
fn sampled_lines_are_scaled_by_their_own_chances() {
    let folder = Folder::new();
    let file = &[&*series(&folder, [1000, 3000].into_iter().map(sampled), Duration::ZERO)];
    let suspect = json("leaks {}", file)["rows"][0].take();
    assert_eq!(
        ["line", "value"].map(|key| column(&suspect["lines"], key)),
        [json!([1, 2]), json!([2970 * 100, 30 * 5000])]
    );
    assert_eq!(suspect["lines_estimated"], true);
    let answer = text("leaks {}", file);
    assert!(
        answer.contains("allocated at table.c:1, in fill") && answer.contains("from a sample of 41%"),
        "{answer}"
    );
}

#[test]
fn a_series_of_profiles() {
    let profiles = [1, 2, 3].map(|step| {
        holding(format!(
            "main;serve;remember {}\nmain;load 9000\nmain;warm {}\n",
            1000 * step,
            100 * step.min(2)
        ))
    });
    let files = &profiles.each_ref().map(|file| &**file);
    refused("leaks {} {} {}", files, "for --metric: there is no metric `live_bytes` here, but weight");
    refused("leaks {} --metric weight", files, "two profiles or more");

    let rows = json("leaks {} {} {} --metric weight", files)["rows"].take();
    assert_eq!(
        ["place", "growth_bytes", "trend"].map(|key| column(&rows, key)),
        [json!(["remember", "warm"]), json!([2000, 100]), json!(["growing", "levelled"])]
    );
    assert_eq!(column(&rows[0]["path"], "name"), json!(["main", "serve", "remember"]));
    for (flags, code) in [("2100", 0), ("2099", 1), ("100 --allow remember", 0), ("1000 --from -2", 0)] {
        assert_eq!(
            run(&format!("leaks {{}} {{}} {{}} --metric weight --fail-over-total {flags}"), files).code,
            code
        );
    }
    let cut = holding("main;serve;remember 1000\nmain;lo");
    assert_eq!(run("leaks {} {} --metric weight --fail-over 1M", &[files[0], &cut]).code, 2);
}
