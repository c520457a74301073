//! V8's files, written here by hand.

use serde_json::{Value, json};

use crate::common::*;
use crate::{Folder, survives_damage};

const ENTRY: &str = "1 / part of key (Key @7) -> value (Value @9) pair in WeakMap (table @5)";
const HOSTILE: &str = "</script><img src=x onerror=alert(1)>\u{1b}[2J\u{9b}\n\u{202e}é😀";

/// A type, a name, a size, and edges: a type, a label and a node's place. Ids count 1, 3, 5.
type Node = (u64, &'static str, u64, &'static [(u64, &'static str, u64)]);
const NODES: [Node; 11] = [
    (5, "", 0, &[(1, "0", 6), (4, "global", 1)]),
    (3, "global", 10, &[(2, "map", 2), (2, "key", 3), (2, "tick", 5), (5, "watched", 8), (2, HOSTILE, 9)]),
    (1, "", 20, &[(5, "1", 3), (5, "2", 4), (3, ENTRY, 4)]),
    (3, "Key", 40, &[(3, ENTRY, 4)]),
    (3, "Value", 80, &[]),
    (4, "onTick", 160, &[(0, "widget", 7), (4, "bound", 3)]),
    (5, "(GC roots)", 0, &[(1, "0", 7)]),
    (3, "Widget", 320, &[(2, "name", 10)]),
    (3, "Watched", 640, &[]),
    (3, HOSTILE, 1280, &[]),
    (2, "secret", 123_456_789_012, &[]),
];

fn parts() -> Value {
    let (mut nodes, mut edges, mut strings) = (Vec::new(), Vec::new(), Vec::new());
    let mut id_of = |text: &'static str| {
        strings.push(text);
        strings.len() as u64 - 1
    };
    for (place, (sort, name, bytes, own)) in (0..).zip(NODES) {
        nodes.extend([sort, id_of(name), 2 * place + 1, bytes, own.len() as u64, 0]);
        for &(sort, label, target) in own {
            edges.extend([sort, if sort == 1 { label.parse().unwrap() } else { id_of(label) }, 6 * target]);
        }
    }
    let meta = json!({
        "node_fields": ["type", "name", "id", "self_size", "edge_count", "detachedness"],
        "node_types": [["hidden", "array", "string", "object", "closure", "synthetic"], "string"],
        "edge_fields": ["type", "name_or_index", "to_node"],
        "edge_types": [["context", "element", "property", "internal", "shortcut", "weak"], "string_or_number"],
    });
    json!({"snapshot": {"meta": meta, "node_count": 11, "edge_count": edges.len() / 3}, "nodes": nodes, "edges": edges, "strings": strings})
}

pub(crate) fn heap() -> String {
    let parts = parts();
    let [snapshot, nodes, edges, strings] = ["snapshot", "nodes", "edges", "strings"].map(|key| &parts[key]);
    format!(
        "{{\"snapshot\":{snapshot},\n\"nodes\":{nodes},\n\"edges\":{edges},\n\"trace_tree\":[[\"]\\\"\"],{{}}],\"strings\":{strings}}}"
    )
}

#[test]
fn retained_sizes_follow_the_rules_of_devtools() {
    let folder = Folder::new();
    let file = &[&*folder.file(heap())];
    let retained =
        |id: u64| json(&format!("show {{}} {id}"), file)["retained"].as_u64().unwrap() % 123_456_789_012;
    // The key holds the value, the engine's pointer to the widget does not count, and the root gets what is only watched.
    assert_eq!([7, 5, 11, 3, 1].map(retained), [120, 20, 480, 1910, 2550]);
    assert_eq!(
        column(&json("path {} 9", file)["steps"], "name"),
        json!(["(root)", "global", "Key", "Value"])
    );
    assert!(text("path {} 17", file).contains("watched (weak)"));
    assert_eq!(json("find {} --name onTick", file)["rows"][0]["name"], "(closure)");
}

#[test]
fn any_spelling_of_the_json_gives_the_same_heap() {
    let folder = Folder::new();
    let expected = json("find {}", &[&folder.file(heap())]);
    let mut without_counts = parts();
    without_counts["snapshot"].as_object_mut().unwrap().retain(|key, _| key == "meta");
    for spelling in [
        format!("{:#}", parts()).replace('\n', "\r\n"),
        format!("\u{feff}\n{}\n\n", heap()),
        heap().replace("0,", "0\n,").replace('é', "\\u00e9").replace('😀', "\\ud83d\\uDE00"),
        without_counts.to_string(),
    ] {
        assert_eq!(json("find {}", &[&folder.file(spelling)]), expected);
    }
    let lone = json("find {} --type (string)", &[&folder.file(heap().replace("secret", "a\\ud800b\\t"))]);
    assert_eq!(lone["rows"][0]["text"], "a\u{fffd}b\t");
}

#[test]
fn numbers_of_every_length_survive_the_ends_of_buffers() {
    let sizes =
        Vec::from_iter((0..60_000u64).map(|index| index.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (index % 64)));
    let mut parts = parts();
    parts["nodes"] = (0..).zip(&sizes).flat_map(|(id, &bytes)| [3, 0, id, bytes, 0, u64::MAX]).collect();
    (parts["edges"], parts["snapshot"]["node_count"], parts["snapshot"]["edge_count"]) =
        (json!([]), json!(sizes.len()), json!(0));
    let found = json("find {}", &[&Folder::new().file(parts.to_string())]);
    let rows = found["rows"].as_array().unwrap();
    assert!(
        rows.len() == sizes.len()
            && rows.iter().all(|row| row["bytes"] == sizes[row["id"].as_u64().unwrap() as usize])
    );
}

#[test]
fn names_stay_text() {
    let folder = Folder::new();
    let file = folder.file(heap());
    text("report {} -o {}", &[&file, &folder.path("report.html")]);
    let page = std::fs::read_to_string(folder.path("report.html")).unwrap();
    assert!(page.matches("</script>").count() == page.matches("<script").count() && !page.contains("<img"));
    for words in [
        "top {}",
        "find {}",
        "show {} 3",
        "path {} 19",
        "retainers {} 19",
        "top {} --json",
        "find {} --type img",
    ] {
        let Outcome { out, err, .. } = run(words, &[&file]);
        let shown = out + &err;
        assert!(
            shown.contains("<img")
                && !shown.contains(['\u{1b}', '\u{9b}', '\u{202e}'])
                && !shown.contains("\né"),
            "{words}"
        );
    }
    assert_eq!(json("show {} 19", &[&file])["name"], HOSTILE);
}

#[test]
fn damage_is_an_error_with_its_offset() {
    let folder = Folder::new();
    for (right, wrong, message) in [
        (
            "\"node_count\":11",
            "\"node_count\":99999999999",
            "offset 12: 99,999,999,999 nodes are more than the limit of 1,000,000,000",
        ),
        (
            "\"node_count\":11",
            "\"node_count\":999999999",
            "there are 11 nodes, and the header says 999999999",
        ),
        ("\"node_count\":11", "\"node_count\":2", "the array has more than 2 records"),
        ("\"nodes\":[5,", "\"nodes\":[6,", "record 0, which soon follows, has a field out of range"),
        ("\"nodes\":[5,", "\"nodes\":[-5,", "`-` stands where the JSON needs a natural number"),
        ("\"nodes\":[5,0,", "\"nodes\":[5,99,", "node 0 has a name that is not among the strings"),
        ("\"edges\":[1,0,36", "\"edges\":[1,0,66", "edge 0 has a target or a name that is not there"),
        ("\"edges\":[1,0,36", "\"edges\":[1,0,37", "record 0"),
        ("\"self_size\"", "\"size\"", "the header has no field `self_size`"),
        ("\"secret\"]}", "\"secret\"]}{", "it goes on after the end of the JSON"),
    ] {
        let outcome = run("summary {}", &[&folder.file(heap().replace(right, wrong))]);
        assert!(
            outcome.code == 2 && outcome.err.contains("damaged at offset") && outcome.err.contains(message),
            "{outcome:?}"
        );
    }
    survives_damage(heap().as_bytes(), 7);
}

#[test]
fn the_middle_of_a_long_path_of_mixed_types_is_one_step() {
    const LINKS: usize = 20_000;
    // The count of set bits never repeats itself four times in a row.
    let node = |place: usize| [0, place.count_ones() as usize % 2, place + 1, 8, usize::from(place < LINKS)];
    let meta = json!({
        "node_fields": ["type", "name", "id", "self_size", "edge_count"], "node_types": [["object"]],
        "edge_fields": ["type", "name_or_index", "to_node"], "edge_types": [["property"]],
    });
    let (nodes, edges) = ((0..=LINKS).flat_map(node), (1..=LINKS).flat_map(|place| [0, 2, 5 * place]));
    let (nodes, edges) = (Vec::from_iter(nodes), Vec::from_iter(edges));
    let file = holding(
        json!({"snapshot": {"meta": meta}, "nodes": nodes, "edges": edges, "strings": ["A", "B", "next"]})
            .to_string(),
    );
    let path = json(&format!("path {{}} {}", LINKS + 1), &[&file]);
    let steps = path["steps"].as_array().unwrap();
    assert_eq!(
        (steps.len(), &steps[1000]["mixed"], &steps[2000]["id"]),
        (2001, &json!(true), &json!(LINKS + 1))
    );
    assert_eq!(steps.iter().map(|step| step["count"].as_u64().unwrap()).sum::<u64>(), LINKS as u64 + 1);
    assert!(path["place"].as_str().unwrap().len() < 200, "{}", path["place"]);
    assert!(text(&format!("path {{}} {} --raw", LINKS + 1), &[&file]).contains("19,921 more steps"));
}
