//! Edges that are guesses or borrows.

use serde_json::json;

use crate::Folder;
use crate::common::*;

#[test]
fn guesses_and_borrows_are_marked() {
    let folder = Folder::new();
    let file = &[&*folder.file(include_bytes!("../../../tests/engine/snapshots/version-2.heapwalk"))];
    let shown = text("show {} 1", file);
    assert!(shown.contains("2 (guess)") && shown.contains("1 (borrow)"), "{shown}");
    assert!(!shown.contains("bookkeeping"), "{shown}");

    let edges = &json("show {} 1", file)["edges"];
    assert_eq!(column(edges, "name"), json!(["Buffer", "Table<\"&\">", "Session"]));
    assert_eq!(column(edges, "guess"), json!([true, null, null]));
    assert_eq!(column(edges, "borrow"), json!([null, null, true]));
}
