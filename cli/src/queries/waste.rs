//! Bytes that hold nothing, or the same as others, by place.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use hashbrown::HashSet;
use heapwalk::toolkit::inspect::GraphParts;
use heapwalk::{Graph, Kind, Node};
use serde_json::json;

use super::Page;
use crate::output::{Answer, number, short, size, size_in_words, table};
use crate::places::Places;
use crate::subject::id;

/// V8 cuts the text of a string here, and no excerpt of ours is longer.
const LONGEST_TEXT: usize = 1024;
/// A string's header, and padding to a whole word.
const MOST_OVERHEAD: u64 = 32;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Sort {
    SpareCapacity,
    EmptyCollections,
    EqualStrings,
}

impl Sort {
    fn name(self) -> &'static str {
        ["spare capacity", "empty collections", "equal strings"][self as usize]
    }
}

#[derive(Clone, Copy)]
struct Waste<'g> {
    bytes: u64,
    count: u64,
    /// The node that wastes the most, with how much.
    worst: (Node<'g>, u64),
}

fn add<'g, K: Ord>(all: &mut BTreeMap<K, Waste<'g>>, key: K, more: Waste<'g>) {
    let waste = all.entry(key).or_insert(Waste { bytes: 0, count: 0, ..more });
    (waste.bytes, waste.count) = (waste.bytes.saturating_add(more.bytes), waste.count + more.count);
    if more.worst.1 > waste.worst.1 {
        waste.worst = more.worst;
    }
}

fn text_of(node: Node<'_>) -> Option<&str> {
    node.text().filter(|text| node.kind() == Kind::Bytes && !text.is_empty() && !node.is_static())
}

/// Gives a string's text if the file surely has all of it. Two that were cut may differ in the rest.
fn whole_texts<'g>(graph: &'g Graph) -> impl Fn(Node<'g>) -> Option<&'g str> {
    let longest = graph.nodes().filter_map(text_of).map(str::len).max().unwrap_or(0);
    let cut_at = if graph.properties().addresses_are_ids { LONGEST_TEXT } else { longest };
    move |node| {
        let (text, used) = (text_of(node)?, node.bytes().saturating_sub(node.spare_bytes()));
        // A cut backs off to the start of a letter. A piece that points at other strings has no text of its own.
        let is_uncut = text.len() + 4 <= cut_at && used <= 2 * text.len() as u64 + MOST_OVERHEAD;
        let is_flat = node.edges().all(|edge| edge.target().kind() != Kind::Bytes);
        Some(text)
            .filter(|_| (text.len() as u64 == used || is_uncut && is_flat) && !text.contains('\u{fffd}'))
    }
}

pub(crate) fn waste(graph: &Graph, page: Page) -> Answer {
    let (places, whole_text) = (graph.places(), whole_texts(graph));
    let (mut by_number, mut seen) = (BTreeMap::new(), HashSet::new());
    for node in graph.nodes() {
        let (spare, used) = (node.spare_bytes(), node.bytes().saturating_sub(node.spare_bytes()));
        let is_copy = whole_text(node).is_some_and(|text| !seen.insert((text, used)));
        let unused = (if used == 0 { Sort::EmptyCollections } else { Sort::SpareCapacity }, spare);
        for (sort, bytes) in [unused, (Sort::EqualStrings, if is_copy { used } else { 0 })] {
            if bytes > 0 {
                add(
                    &mut by_number,
                    (sort, places[node.id() as usize]),
                    Waste { bytes, count: 1, worst: (node, bytes) },
                );
            }
        }
    }
    // Several places can have one name.
    let (mut by_name, places) = (BTreeMap::new(), Places::of(graph));
    by_number
        .into_iter()
        .for_each(|((sort, _), waste)| add(&mut by_name, (sort, places.of_node(waste.worst.0)), waste));
    let mut all = Vec::from_iter(by_name);
    all.sort_by_key(|(_, waste)| Reverse(waste.bytes));

    let total = all.iter().fold(0u64, |total, (_, waste)| total.saturating_add(waste.bytes));
    let cells = |((sort, place), waste): &((Sort, String), Waste<'_>)| {
        let example = id(graph, waste.worst.0).to_string();
        vec![size(waste.bytes), number(waste.count), example, sort.name().to_owned(), short(place)]
    };
    let object = |((sort, place), Waste { bytes, count, worst: (node, _) }): &((Sort, String), Waste<'_>)| json!({"waste": sort.name(), "place": place, "bytes": bytes, "count": count, "id": id(graph, *node), "name": node.type_name()});
    let mut text = match total {
        0 => "No waste was found.\n".to_owned(),
        _ => format!(
            "Up to {} of {} could be saved.\n\n{}{}",
            size(total),
            size_in_words(graph.size().bytes()),
            table(&["bytes", "count", "id", "<waste", "<place"], page.shown(&all).iter().map(cells)),
            page.rest(all.len())
        ),
    };
    if graph.nodes().all(|node| node.spare_bytes() == 0) {
        text += "\nThe file shows no unused capacity. Only Rust's and C++'s collections tell of theirs.\n";
    }
    if seen.is_empty() {
        text +=
            "\nThe file has no whole strings to compare. A capture keeps them if it is asked for excerpts.\n";
    }
    Answer { text, json: page.json(json!({"bytes": total}), "rows", &all, object) }
}
