//! How nodes are named in answers.

use heapwalk::toolkit::build::Type;
use heapwalk::toolkit::inspect::{GraphParts, TypeParts};
use heapwalk::toolkit::text::labelled;
use heapwalk::{Edge, Graph, Node};
use serde_json::{Value, json};

use super::text;
use crate::formats::ROOTS;
use crate::output::short;
use crate::places::edge_name;
use crate::subject::id;

/// The name, and what tells it from other types of that name.
pub(super) fn type_title(graph: &Graph, found: &Type, shows_group: bool) -> String {
    let mut title = short(graph.names().text(found.name));
    if let Some(group) = text(graph, found.group).filter(|&group| shows_group && group != ROOTS) {
        title += &format!(" ({})", short(group.trim_end_matches('s')));
    }
    title
        + &found
            .location
            .as_ref()
            .map_or(String::new(), |location| format!(" at {}", short(&location.to_string())))
}

pub(super) fn title(graph: &Graph, node: Node<'_>) -> String {
    let own_text = node
        .text()
        .filter(|text| !text.is_empty())
        .map_or(String::new(), |text| format!(" \"{}\"", short(text)));
    labelled(&type_title(graph, node.own_type(), true), &short(node.label().unwrap_or_default()))
        + &own_text
        + if node.is_static() { " (static)" } else { "" }
}

/// Adds to an object the members of `more` that are not null.
pub(crate) fn merged(mut object: Value, more: Value) -> Value {
    if let (Value::Object(members), Value::Object(more)) = (&mut object, more) {
        members.extend(more.into_iter().filter(|(_, value)| !value.is_null()));
    }
    object
}

pub(crate) fn type_json(graph: &Graph, found: &Type) -> Value {
    let location = found.location.as_ref();
    let more = json!({
        "repr": text(graph, found.representation),
        "group": text(graph, found.group),
        "file": location.map(|location| location.file()),
        "line": location.map(|location| location.line()),
    });
    merged(json!({"name": text(graph, Some(found.name))}), more)
}

/// Needs no dominators.
pub(super) fn node_json(graph: &Graph, node: Node<'_>) -> Value {
    let own = json!({"id": id(graph, node), "bytes": node.bytes(), "text": node.text(), "label": node.label(), "static": node.is_static().then_some(true), "external_bytes": Some(node.external_bytes()).filter(|&bytes| bytes > 0)});
    merged(type_json(graph, node.own_type()), own)
}

pub(super) fn weighed_json(graph: &Graph, node: Node<'_>) -> Value {
    merged(node_json(graph, node), json!({"retained": node.retained_bytes()}))
}

pub(super) fn edge_title(edge: Edge<'_>, name: &str) -> String {
    let note = if edge.is_weak() {
        " (weak)"
    } else if edge.is_guess() {
        " (guess)"
    } else if edge.is_borrow() {
        " (borrow)"
    } else if edge.is_bookkeeping() {
        " (bookkeeping)"
    } else {
        ""
    };
    short(name) + note
}

pub(super) fn edge_json(graph: &Graph, edge: Edge<'_>) -> Value {
    json!({
        "edge": edge_name(graph, edge),
        "weak": edge.is_weak().then_some(true),
        "bookkeeping": edge.is_bookkeeping().then_some(true),
        "guess": edge.is_guess().then_some(true),
        "borrow": edge.is_borrow().then_some(true),
    })
}
