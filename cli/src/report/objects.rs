//! Writes the chosen nodes as tables that refer to each other by row, until the room is used.
//! `page/data.js` names the columns.

use anyhow::Result;
use hashbrown::HashMap;
use heapwalk::toolkit::inspect::NodeParts;
use heapwalk::toolkit::stacks::{CallTree, TOP};
use heapwalk::{Edge, Graph, Node};
use serde_json::{Value, json};

use super::choice::{Chosen, choose};
use super::document::{legible_text, room_for};
use super::groups::{Groups, Largest};
use super::routes::{FIRST_STEPS, Routes};
use super::traces;
use crate::places::{Places, edge_name};
use crate::queries::stacks::place;
use crate::subject::{View, id};

/// A stack has so many frames at most, from the innermost.
const MOST_FRAMES: usize = 64;

pub(super) fn json<'g>(
    graph: &'g Graph,
    groups: &Groups<'g>,
    rows_of_types: &[Option<u32>],
    view: &View,
    room: usize,
) -> Result<Value> {
    let routes = Routes::of(graph);
    let chosen = choose(graph, &routes, groups);
    let traces = traces::of(chosen.iter().map(|chosen| chosen.node), view)?;
    let mut writer = Writer {
        graph,
        places: Places::of(graph),
        routes: &routes,
        rows_of_types,
        traces: &traces,
        tables: Tables::default(),
    };
    for (chosen, &call) in chosen.iter().zip(&traces.followed) {
        if writer.tables.bytes >= room {
            break;
        }
        writer.explore(chosen, call);
    }

    let Tables { texts, nodes, stacks, details, .. } = writer.tables;
    let row = |node: &Node<'_>| nodes.places.get(&node.id()).copied();
    // A list that skipped one would no longer be of the largest.
    let group =
        |group: &Largest<'_>| json!([group.count, Value::from_iter(group.nodes.iter().map_while(row))]);
    let instances = json!({
        "heap": group(&groups.heap),
        "examples": Value::from_iter(groups.examples.iter().map(row)),
        "suspects": Value::from_iter(groups.suspects.iter().map(group)),
        "types": Value::from_iter(groups.types.iter().map(group)),
        "boxes": Value::from_iter(groups.boxes.iter().map(group)),
    });
    let tables =
        [("texts", texts.rows), ("nodes", nodes.rows), ("stacks", stacks.rows), ("details", details)];
    let tables = tables.map(|(name, rows)| (name, Value::Array(rows)));
    Ok(tables.into_iter().chain([("instances", instances)]).collect())
}

/// Rows that are written once each.
#[derive(Default)]
struct Table<K> {
    rows: Vec<Value>,
    places: HashMap<K, usize>,
}

impl<K: Eq + std::hash::Hash> Table<K> {
    fn add(&mut self, key: K, row: Value, bytes: &mut usize) -> usize {
        *bytes += room_for(&row);
        self.places.insert(key, self.rows.len());
        self.rows.push(row);
        self.rows.len() - 1
    }
}

#[derive(Default)]
struct Tables {
    texts: Table<String>,
    /// By id, every node that is named. Only some of them have details.
    nodes: Table<u64>,
    /// By innermost call.
    stacks: Table<u32>,
    details: Vec<Value>,
    bytes: usize,
}

struct Writer<'w, 'g> {
    graph: &'g Graph,
    places: Places<'g>,
    routes: &'w Routes<'g>,
    rows_of_types: &'w [Option<u32>],
    traces: &'w CallTree,
    tables: Tables,
}

impl<'g> Writer<'_, 'g> {
    fn explore(&mut self, Chosen { node, fields, retainers }: &Chosen<'g>, call: u32) {
        let (node, length) = (*node, self.routes.length(*node));
        // Naming a place takes as long as its path is.
        let place = (1..=4 * FIRST_STEPS).contains(&length).then(|| self.places.of_node(node));
        let details = json!([
            self.node(node),
            place.map(|place| self.text(&place)),
            node.dominator().map(|node| self.node(node)),
            length,
            self.routes.start(node).map(|node| self.node(node)),
            (call != TOP).then(|| self.stack(call)),
            node.edges().len(),
            Value::from_iter(fields.iter().map(|&edge| self.link(edge, Some(edge.target())))),
            retainers.count,
            Value::from_iter(retainers.listed().map(|(edge, source)| self.link(edge, source))),
        ]);
        self.tables.bytes += room_for(&details);
        self.tables.details.push(details);
    }

    fn link(&mut self, edge: Edge<'g>, other: Option<Node<'g>>) -> Value {
        let flags = [edge.is_weak(), edge.is_guess(), edge.is_borrow(), edge.is_bookkeeping()];
        let kind = flags.iter().position(|&is_set| is_set).map_or(0, |place| place + 1);
        json!([other.map(|node| self.node(node)), self.text(&edge_name(self.graph, edge)), kind])
    }

    fn node(&mut self, node: Node<'g>) -> usize {
        if let Some(&row) = self.tables.nodes.places.get(&node.id()) {
            return row;
        }
        let row = json!([
            // A number in JavaScript has only 53 bits.
            id(self.graph, node).to_string(),
            self.text(node.type_name()),
            self.rows_of_types[node.type_id() as usize],
            node.bytes(),
            node.retained_bytes(),
            self.text(node.label().unwrap_or_default()),
            self.text(node.text().unwrap_or_default()),
            u8::from(node.is_static()),
        ]);
        self.tables.nodes.add(node.id(), row, &mut self.tables.bytes)
    }

    fn stack(&mut self, innermost: u32) -> usize {
        if let Some(&row) = self.tables.stacks.places.get(&innermost) {
            return row;
        }
        let traces = self.traces;
        let frames = traces.upwards(innermost).take(MOST_FRAMES).map(|call| {
            let frame = traces.frame(call);
            json!([
                self.text(&traces.title(frame)),
                self.text(&place(traces.names.text(frame.file), frame.line))
            ])
        });
        let row = json!([traces.upwards(innermost).count(), Value::from_iter(frames)]);
        self.tables.stacks.add(innermost, row, &mut self.tables.bytes)
    }

    fn text(&mut self, text: &str) -> usize {
        let Tables { texts, bytes, .. } = &mut self.tables;
        let known = texts.places.get(text).copied();
        known.unwrap_or_else(|| texts.add(text.to_owned(), legible_text(text).into(), bytes))
    }
}
