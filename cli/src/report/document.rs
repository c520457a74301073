//! Puts the page together, and keeps what goes into it small.

use heapwalk::toolkit::text::cut;
use serde_json::{Value, json};

use crate::output::{inert, json_text};

const LONGEST_TEXT: usize = 240;

/// Each comes after those that it imports. They share one scope in the page.
const MODULES: [&str; 16] = [
    include_str!("page/data.js"),
    include_str!("page/format.js"),
    include_str!("page/dom.js"),
    include_str!("page/address.js"),
    include_str!("page/table.js"),
    include_str!("page/instances.js"),
    include_str!("page/path.js"),
    include_str!("page/series.js"),
    include_str!("page/lines.js"),
    include_str!("page/suspects.js"),
    include_str!("page/types.js"),
    include_str!("page/object.js"),
    include_str!("page/picture.js"),
    include_str!("page/search.js"),
    include_str!("page/overview.js"),
    include_str!("page/main.js"),
];

pub(super) fn page(data: &Value, picture: &str) -> String {
    let lines = MODULES.iter().flat_map(|module| module.lines()).filter(|line| !line.starts_with("import "));
    let script = Vec::from_iter(lines).join("\n");
    let (data, style) = (embedded(data), include_str!("page/page.css"));
    format!(include_str!("page/page.html"), data = data, style = style, script = script, picture = picture)
}

/// Without `<`, nothing in it can end its element.
fn embedded(data: &Value) -> String {
    json_text(data, &['<', '>', '&'])
}

/// The bytes that it takes in the page, as an element of a list.
pub(super) fn room_for(value: &Value) -> usize {
    embedded(value).len() + 1
}

/// Cut, and with no character that would reorder the text around it.
pub(super) fn legible_text(text: &str) -> String {
    inert(&cut(text, LONGEST_TEXT))
}

/// Makes each text in it [legible](legible_text).
pub(super) fn legible(value: Value) -> Value {
    match value {
        Value::String(text) => legible_text(&text).into(),
        Value::Array(elements) => elements.into_iter().map(legible).collect(),
        Value::Object(members) => members.into_iter().map(|(key, value)| (key, legible(value))).collect(),
        other => other,
    }
}

/// As many rows as fit in `room` bytes, and how many there are.
pub(super) fn first_rows(all: Vec<Value>, mut room: usize) -> Value {
    let count = all.len();
    let fits = |row: &Value| room.checked_sub(room_for(row)).map(|rest| room = rest).is_some();
    json!({"rows": Value::from_iter(all.into_iter().map(legible).take_while(fits)), "count": count})
}
