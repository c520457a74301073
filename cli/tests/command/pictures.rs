//! Flame graphs, read back as XML, and the data in reports.

use std::path::Path;
use std::rc::Rc;

use heapwalk::Graph;
use quick_xml::events::Event;
use serde_json::{Value, json};

use crate::Folder;
use crate::common::*;

fn tooltips(flags: &str, files: &[&Path]) -> Vec<String> {
    let picture = holding("");
    text(&format!("flame -o {{}}{}{flags}", " {}".repeat(files.len())), &[&[&*picture], files].concat());
    let svg = std::fs::read_to_string(&picture).unwrap();
    assert!(svg.len() < 2_000_000);
    let (mut reader, mut found) = (quick_xml::Reader::from_str(&svg), Vec::new());
    loop {
        match reader.read_event().unwrap() {
            Event::Start(tag) if tag.name().0 == b"title" => found.push(
                quick_xml::escape::unescape(&reader.read_text(tag.name()).unwrap()).unwrap().into_owned(),
            ),
            Event::Eof => return found,
            _ => {}
        }
    }
}

#[test]
fn upright_inverted_and_as_a_difference() {
    let (before, after) = (holding("a;x 6\nb;x;malloc 3\nb 1\n"), holding("a;x 8\nc 1\n"));
    let all = "all\n10 weight (100.00%)";
    let x = "x\n3 weight (30.00%)\nFolded into it: malloc";
    assert_eq!(
        tooltips("", &[&before]),
        [all, "a\n6 weight (60.00%)", "x\n6 weight (60.00%)", "b\n4 weight (40.00%)", x]
    );
    let x = "x\n9 weight (90.00%)\nFolded into it: malloc";
    assert_eq!(
        tooltips(" --inverted", &[&before]),
        [all, x, "a\n6 weight (60.00%)", "b\n3 weight (30.00%)", "b\n1 weight (10.00%)"]
    );
    let changes = [
        "all\n9 weight (-1)",
        "a\n8 weight (+2)",
        "x\n8 weight (+2)",
        "b\n0 weight (-4)",
        "x\n0 weight (-3)",
        "c\n1 weight (+1)",
    ];
    assert_eq!(tooltips("", &[&before, &after]), changes);
}

#[test]
fn a_name_stays_one_frame_of_plain_text() {
    let names =
        r#""0x1: </text><script> (a.c:1)","0x2: [u8; 4] (a.c:2)","0x3: two\nlines\u001b[0m\uffff (a.c:3)""#;
    let file = holding(format!(
        r#"{{"dhatFileVersion":2,"mode":"heap","bklt":false,"pps":[{{"tb":5,"tbk":1,"fs":[2,1,0]}}],"ftbl":[{names}]}}"#
    ));
    let last = r"two\nlines\u{1b}[0m\u{ffff}";
    let drawn: Vec<_> =
        tooltips("", &[&file]).iter().map(|tooltip| tooltip.lines().next().unwrap().to_owned()).collect();
    assert_eq!(drawn, ["all", "</text><script>", "[u8; 4]", last]);
    assert_eq!(folded(&file, ""), [format!("</text><script>;[u8； 4];{last} 5")]);
    assert!(
        text("top {}", &[&file]).lines().count() == 4 && text("top {} --stacks u8", &[&file]).contains(last)
    );
}

#[test]
fn a_picture_stays_small() {
    let labelled = holding(String::from_iter(
        (1..=100).map(|weight| format!("f(~ {weight}{} ~) {weight}\n", "x".repeat(weight))),
    ));
    let found = tooltips("", &[&labelled]);
    assert_eq!((found.len(), &*found[1]), (22, "f(~ other ~)\n3,240 weight (64.16%)"));
    assert!(found[2].starts_with(&format!("f(~ 100{}... ~)", "x".repeat(77))));

    let wide =
        holding(String::from_iter((0..20_000).map(|number| format!("main;{number}{} 1\n", "<".repeat(500)))));
    assert!(tooltips("", &[&wide]).len() > 100);
}

/// The page's size and its data.
fn report(file: &Path) -> (usize, Value) {
    let page = holding("");
    text("report {} -o {}", &[file, &page]);
    let page = std::fs::read_to_string(page).unwrap();
    let data = page.split_once("application/json\">").unwrap().1.split_once("</script>").unwrap().0;
    (page.len(), serde_json::from_str(data).unwrap())
}

fn report_of(graph: &Graph) -> (usize, Value) {
    let folder = Folder::new();
    heapwalk::snapshot::append(folder.path("file"), graph).unwrap();
    report(&folder.path("file"))
}

#[test]
fn a_report_counts_all_links_and_lists_the_first() {
    let shared = Rc::new(7u64);
    let holders =
        Vec::from_iter((0..100).map(|size| Box::new((shared.clone(), vec![0u8; size * 37 % 101 + 1]))));
    let graph = heapwalk::capture(&(Rc::downgrade(&shared), holders));
    let heap = &report_of(&graph).1["heap"];
    let node = |row: &Value| {
        let id = heap["nodes"][row.as_u64()? as usize][0].as_str().unwrap();
        graph.node(id.parse().unwrap())
    };
    let all = heap["details"].as_array().unwrap();
    assert_eq!(all.len(), graph.nodes().len());
    for details in all {
        let [row, _, dominator, length, _, _, field_count, fields, retainer_count, retainers] =
            &details.as_array().unwrap()[..]
        else {
            panic!("{details}")
        };
        let (own, path) = (node(row).unwrap(), node(row).unwrap().path());
        assert_eq!([field_count, retainer_count], [own.edges().len(), own.retainers().count()]);
        assert_eq!(retainers.as_array().unwrap().len(), own.retainers().count().min(20));
        assert_eq!((node(dominator), length), (own.dominator(), &json!(path.steps().len())));
        assert_eq!(node(&retainers[0][0]), path.steps().last().unwrap().edge().source());

        let mut heaviest = Vec::from_iter(own.edges().map(|edge| edge.target().retained_bytes()));
        heaviest.sort_by(|one, other| other.cmp(one));
        heaviest.truncate(30);
        let listed = fields.as_array().unwrap().iter().map(|link| node(&link[0]).unwrap().retained_bytes());
        assert_eq!(Vec::from_iter(listed), heaviest);
    }
    assert!(
        all.iter().any(|details| details[6] == 100)
            && all.iter().any(|details| details[8].as_u64() >= Some(100))
    );

    let is_bytes = |row: &Value| heap["texts"][row[1].as_u64().unwrap() as usize] == "Vec<u8>";
    let type_row = heap["nodes"].as_array().unwrap().iter().find(|row| is_bytes(row)).unwrap()[2].as_u64();
    let group = &heap["instances"]["types"][type_row.unwrap() as usize];
    let sizes = Vec::from_iter(group[1].as_array().unwrap().iter().map(|row| node(row).unwrap().bytes()));
    assert_eq!((&group[0], sizes), (&json!(100), Vec::from_iter((77..=101).rev())));
}

#[test]
fn a_report_stays_small_whatever_the_names() {
    const COUNT: usize = 20_000;
    let names = Vec::from_iter((0..COUNT).map(|index| format!("{index}{}", "<".repeat(300))));
    let fields = |index| [0, index, 2 * index + 1, 16 + index, if index == 0 { COUNT - 1 } else { 0 }];
    let meta = json!({
        "node_fields": ["type", "name", "id", "self_size", "edge_count"], "node_types": [["object"]],
        "edge_fields": ["type", "name_or_index", "to_node"], "edge_types": [["property"]],
    });
    let nodes = json!(Vec::from_iter((0..COUNT).flat_map(fields)));
    let edges = json!(Vec::from_iter((1..COUNT).flat_map(|index| [0, index, 5 * index])));
    let names = json!(names);
    let file = holding(format!(
        r#"{{"snapshot":{{"meta":{meta}}},"nodes":{nodes},"edges":{edges},"strings":{names}}}"#
    ));
    let (size, data) = report(&file);
    let (types, heap) = (&data["heap"]["types"], &data["heap"]["instances"]["heap"]);
    assert!(size < 10_000_000 && types["rows"].as_array().unwrap().len() < COUNT, "{size}");
    assert_eq!([&types["count"], &heap[0]], [COUNT, COUNT]);
    assert!(types["rows"][1]["name"].as_str().unwrap().starts_with("19999<"));
}

#[test]
fn a_report_has_no_row_for_what_has_no_line() {
    let frames = r#""0x1: main (a.c:1)","0x2: unknown""#;
    let points = r#"{"tb":5,"tbk":1,"fs":[0]},{"tb":90,"tbk":1,"fs":[1]}"#;
    let file = holding(format!(
        r#"{{"dhatFileVersion":2,"mode":"heap","bklt":false,"pps":[{points}],"ftbl":[{frames}]}}"#
    ));
    let lines = &report(&file).1["lines"];
    assert_eq!((column(&lines["rows"], "file"), &lines["unknown"]), (json!(["a.c"]), &json!(90)));
    assert!(report_of(&heapwalk::capture(&vec![0u8; 9])).1["lines"].is_null());
}
