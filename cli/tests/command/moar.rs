//! MoarVM's files, written here from the description of their formats.

use serde_json::json;

use crate::common::*;
use crate::{Folder, survives_damage};

const STRINGS: [&str; 8] =
    ["P6opaque", "Ticket", "Log", "main", "app.raku", "$log", "Strings heap entry", "VMArray"];
/// A representation and a name.
const TYPES: [[u64; 2]; 3] = [[0, 1], [0, 2], [7, 1]];
/// A name, an id, a line and a file.
const FRAMES: [[u64; 4]; 1] = [[3, 0, 12, 4]];
/// Kind, row, own size, unmanaged size, first edge, number of edges.
const NODES: [[u64; 6]; 8] = [
    [9, 0, 0, 0, 5, 2],
    [10, 77, 0, 0, 0, 2],
    [4, 0, 100, 0, 2, 2],
    [1, 1, 40_000, 1 << 33, 4, 1],
    [1, 0, 56, 0, 0, 0],
    [1, 2, 10, 0, 0, 0],
    [3, 0, 200, 0, 0, 0],
    [2, 0, 24, 0, 0, 0],
];
/// The label's kind and value, and the target. Only the remembered set reaches node 5, and nothing node 7.
const EDGES: [[u64; 3]; 7] =
    [[1, 0, 4], [1, 70_000, 5], [2, 5, 3], [2, 6, 6], [0, 0, 4], [0, 0, 1], [0, 0, 2]];
const BYTES: u64 = (1 << 33) + 40_390;

fn packed(values: impl IntoIterator<Item = u64>, width: usize) -> Vec<u8> {
    values.into_iter().flat_map(|value| value.to_le_bytes().into_iter().take(width)).collect()
}

fn strings(width: usize) -> Vec<u8> {
    STRINGS
        .iter()
        .flat_map(|text| [packed([text.len() as u64], width), text.as_bytes().to_vec()].concat())
        .collect()
}

pub(crate) fn version_2(snapshots: u64) -> Vec<u8> {
    let block = |tag: &str, words: &[u64], rows: Vec<u8>| {
        [tag.as_bytes(), &packed(words.iter().copied(), 8), &rows].concat()
    };
    let tables = |is_first: bool| {
        let rows = |words: &[u64]| {
            if is_first { packed(words.iter().map(|word| word | 0xbad << 32), 8) } else { Vec::new() }
        };
        let strs = if is_first { block("strs", &[0], strings(8)) } else { block("strs", &[8], Vec::new()) };
        let types = block("type", &[3 * u64::from(is_first), 16], rows(TYPES.as_flattened()));
        [strs, types, block("fram", &[is_first.into(), 32], rows(FRAMES.as_flattened()))].concat()
    };
    let nodes = NODES.iter().flat_map(|node| {
        node.iter().zip([2, 4, 2, 8, 8, 4]).flat_map(|(&value, width)| packed([value], width))
    });
    let edges = (0..).zip(EDGES).flat_map(|(index, [kind, value, target])| {
        let (code, width) = [(b'0', 1), (b'3', 4), (b'1', 2), (b'6', 8)][index % 4];
        [vec![code, kind as u8], packed([value, target], width)].concat()
    });
    let heap = [block("coll", &[8, 28], nodes.collect()), block("refs", &[7, 17], edges.collect())].concat();
    let series = (0..snapshots).flat_map(|index| [heap.clone(), tables(index == 0)].concat()).collect();
    [
        b"MoarHeapDumpv002".to_vec(),
        series,
        tables(false),
        vec![0; 32 * snapshots as usize + 24],
        packed([snapshots], 8),
    ]
    .concat()
}

pub(crate) fn version_3(snapshots: u64) -> Vec<u8> {
    let name = |name: &str| format!("{name:\0<8}").into_bytes();
    let frame = |bytes: Vec<u8>| [vec![0; 8], zstd::encode_all(&bytes[..], 1).unwrap()].concat();
    let column = |title: &str, width: usize, values: &[u64]| {
        [name(title), packed([width as u64], 2), frame(packed(values.to_vec(), width))].concat()
    };
    let meta = |title: &str, json: String| {
        [name(title), packed([json.len() as u64 + 1], 8), json.into_bytes(), vec![0]].concat()
    };
    let contents = [name("toc"), packed([0, 0], 8)].concat().repeat(2);

    let mut heap = meta("snapmeta", json!({"total_heap_size": BYTES, "total_refs": 7}).to_string());
    let of_nodes =
        [("colkind", 2), ("coltofi", 4), ("colsize", 2), ("colusize", 8), ("colrfstr", 8), ("colrfcnt", 4)];
    (0..).zip(of_nodes).for_each(|(field, (title, width))| {
        heap.extend(column(title, width, &NODES.map(|node| node[field])))
    });
    heap.extend(column("refdescr", 8, &EDGES.map(|[kind, value, _]| value << 2 | kind)));
    heap.extend(column("reftrget", 8, &EDGES.map(|edge| edge[2])));
    let mut tables = [name("strings"), frame(strings(4))].concat();
    (0..)
        .zip(["reprname", "typename"])
        .for_each(|(field, title)| tables.extend(column(title, 4, &TYPES.map(|row| row[field]))));
    (0..)
        .zip(["sfname", "sfcuid", "sfline", "sffile"])
        .for_each(|(field, title)| tables.extend(column(title, 4, &FRAMES.map(|row| row[field]))));

    let series = (0..snapshots)
        .flat_map(|index| [&heap[..], if index == 0 { &tables } else { &[] }, &contents].concat())
        .collect();
    [b"MoarHeapDumpv003".to_vec(), meta("filemeta", "{}".into()), series, contents].concat()
}

#[test]
fn both_versions_give_the_same_heap() {
    let folder = Folder::new();
    for bytes in [version_2(3), version_3(3)] {
        let file = &[&*folder.file(bytes)];
        let summary = json!({"index": 2, "bytes": BYTES, "objects": 3, "references": 7, "frames": 1, "type_objects": 1, "type_tables": 1});
        assert_eq!(
            (&json("summary {}", file)["snapshots"][2], run("summary {}", file).err),
            (&summary, String::new())
        );
        assert_eq!(column(&json("find {} --type Ticket", file)["rows"], "id"), json!([4, 5]));
        assert_eq!(json("count {} --repr VMArray", file)["count"], 1);
        assert_eq!(json("find {} --of frames --name main", file)["rows"][0]["line"], 12);
        assert_eq!(json("top {} --of stables", file)["rows"][0]["bytes"], 200);
    }
}

#[test]
fn bookkeeping_explains_only_what_nothing_else_reaches() {
    let folder = Folder::new();
    let file = &[&*folder.file(version_2(1))];
    let path = |rest: &str| column(&json(&format!("path {{}} {rest}"), file)["steps"], "id");
    assert_eq!(
        [path("4"), path("5"), path("6"), path("7")],
        [json!([0, 2, 3, 4]), json!([0, 1, 5]), json!([0, 2, 6]), json!([])]
    );
    assert_eq!(json("show {} 3", file)["retained"], (1u64 << 33) + 40_056);
    assert_eq!(json("show {} 0", file)["retained"], BYTES);
    assert!(
        text("path {} 5", file).contains("[70000] (bookkeeping)")
            && text("path {} 7", file).starts_with("No path")
    );

    assert_eq!(
        [path("4 --exclude 3"), path("4 --exclude-label $log"), path("4 --exclude 3 --exclude 1")],
        [json!([0, 1, 4]), json!([0, 1, 4]), json!([])]
    );
    assert_eq!(json("show {} 1 --exclude 3", file)["retained"], 66);
    refused("path {} 4 --exclude-label $lag", file, "no edge here has the label `$lag`");
}

#[test]
fn a_file_that_is_cut_anywhere_gives_its_whole_snapshots() {
    let folder = Folder::new();
    for (write, end_of_one, end_of_two) in [(version_2 as fn(u64) -> Vec<u8>, 116, 148), (version_3, 72, 72)]
    {
        let (whole, ends) = (write(2), [write(1).len() - end_of_one, write(2).len() - end_of_two]);
        for length in (20..whole.len())
            .step_by(29)
            .chain(ends)
            .chain(ends.map(|end| end - 1))
            .chain([whole.len() - 1, whole.len() - 48])
        {
            let (outcome, count) = (
                run("summary {} --json", &[&folder.file(&whole[..length])]),
                ends.iter().filter(|&&end| end <= length).count(),
            );
            assert_eq!(
                (outcome.out.matches("index").count(), outcome.code),
                (count, if count == 0 { 2 } else { 0 }),
                "{length}"
            );
            assert!(outcome.err.contains("cut off at offset"), "{length}: {outcome:?}");
        }
    }
}

#[test]
fn damage_is_an_error_with_its_offset() {
    let folder = Folder::new();
    for (mut bytes, offset, new, message) in [
        (version_2(1), 27, 0x7f, "offset 20: 9,151,314,442,816,847,880 nodes are more than the limit"),
        (version_2(1), 22, 0x7f, "offset 260: a node has the unknown kind"),
        (version_2(1), 260, b'R', "offset 260: `Refs` stands where a `refs` block must begin"),
        (
            version_2(1),
            283,
            99,
            "offset 16: in snapshot 0, node 1 has a reference, a label or a target that is out of range",
        ),
        (version_3(1), 35, b'S', "offset 35: `Snapmeta` is no block"),
        (version_3(1), 71, b'9', "offset 35: the block `snapmeta` has another total"),
    ] {
        bytes[offset] = new;
        refused("top {}", &[&folder.file(bytes)], message);
    }
    survives_damage(&version_2(2), 7);
    survives_damage(&version_3(2), 11);
}
