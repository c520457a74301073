//! Julia's variant of V8's files, written here by hand.

use serde_json::json;

use crate::common::*;
use crate::{Folder, survives_damage};

#[test]
fn strings_are_told_by_their_type_though_a_nul_cuts_their_text() {
    // Only 8 bits of an index are written, so `Late` passes for a string and a symbol for `Type3`.
    let mut types = Vec::from_iter((0..300).map(|number| format!("Type{number}")));
    for (index, name) in [(0, "synthetic"), (1, "jl_task_t"), (2, "String"), (258, "Late"), (259, "jl_sym_t")]
    {
        types[index] = name.to_owned();
    }
    let listed = [
        (0, "", 0),
        (2, "whole", 5),
        (2, "\u{1}", 1000),
        (2, "", 200),
        (2, "Late", 32),
        (3, "key", 3),
        (3, "Type3", 16),
        (4, "", 8),
    ];
    let (mut nodes, mut edges) = (Vec::new(), Vec::new());
    for (place, (sort, _, bytes)) in listed.into_iter().enumerate() {
        nodes.extend([sort, place, place + 1, bytes, if place == 0 { listed.len() - 1 } else { 0 }]);
        edges.extend(
            [0, if place == 1 { usize::MAX } else { place }, 5 * place].into_iter().filter(|_| place > 0),
        );
    }
    let meta = json!({
        "node_fields": ["type", "name", "id", "self_size", "edge_count"],
        "node_types": [types, "string"],
        "edge_fields": ["type", "name_or_index", "to_node"],
        "edge_types": [["element"], "string_or_number"],
    });
    let strings = listed.map(|(_, name, _)| name);
    let heap = json!({"snapshot": {"meta": meta}, "nodes": nodes, "edges": edges, "strings": strings});

    let folder = Folder::new();
    let rows = &json("top {}", &[&folder.file(heap.to_string())])["rows"];
    assert_eq!(column(rows, "name"), json!(["String", "Late", "Type3", "(anonymous)", "Symbol", "(root)"]));
    assert_eq!(column(rows, "bytes"), json!([1205, 32, 16, 8, 3, 0]));

    // Julia writes the greatest index where it knows none.
    let edge_to = |id| json(&format!("path {{}} {id}"), &[&folder.path("file")])["steps"][1]["edge"].take();
    assert_eq!([edge_to(2), edge_to(3)], ["[]", "[2]"]);
    survives_damage(heap.to_string().as_bytes(), 199);
}
