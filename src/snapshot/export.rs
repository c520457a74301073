//! V8's `.heapsnapshot`, which Chrome's DevTools open.

use std::io::{self, BufWriter, Write};

use crate::graph::{Graph, Label, NONE, Names, Storage};
use crate::model::Kind;

const META: &str = r#"{"node_fields":["type","name","id","self_size","edge_count","trace_node_id","detachedness"],
"node_types":[["hidden","array","string","object","code","closure","regexp","number","native","synthetic"],"string","number","number","number","number","number"],
"edge_fields":["type","name_or_index","to_node"],
"edge_types":[["context","element","property","internal","hidden","shortcut","weak"],"string_or_number","node"]}"#;
const NODE_FIELDS: u64 = 7;

// Places in the lists above.
const OBJECT: u8 = 3;
const SYNTHETIC: u8 = 9;
const ELEMENT: u8 = 1;
const PROPERTY: u8 = 2;
const SHORTCUT: u8 = 5;
const WEAK: u8 = 6;

/// Writes `graph` as a `.heapsnapshot`, for the Memory panel of Chrome's DevTools.
///
/// Each type is a class there. What is not on the heap has the size 0, so that
/// the totals agree, and bookkeeping is weak. Texts of nodes are left out.
pub fn export(graph: &Graph, out: impl Write) -> io::Result<()> {
    let (storage, mut out) = (graph.storage(), BufWriter::with_capacity(1 << 16, out));
    let nodes = storage.top()..storage.node_count();
    let edge_count = storage.targets.len() - storage.edges(nodes.start).start as usize;
    write!(
        out,
        r#"{{"snapshot":{{"meta":{META},"node_count":{},"edge_count":{edge_count},"trace_function_count":0}},"#,
        nodes.len()
    )?;

    let mut strings = Strings { storage, used: Names::default(), ids: vec![NONE; storage.names.count()] };
    out.write_all(b"\n\"nodes\":[")?;
    for node in nodes.clone() {
        let shape = storage.shape(node);
        let name = match storage.types.get(shape.type_id as usize) {
            Some(found) => strings.of_name(found.name),
            None => strings.used.intern(""),
        };
        let is_synthetic = node == nodes.start || shape.kind == Kind::Internal && shape.bytes == 0;
        let (comma, sort) =
            (if node == nodes.start { "" } else { "," }, if is_synthetic { SYNTHETIC } else { OBJECT });
        let id = 2 * u64::from(node - nodes.start) + 1;
        writeln!(out, "{comma}{sort},{name},{id},{},{},0,0", shape.heap_bytes(), storage.edges(node).len())?;
    }

    out.write_all(b"],\n\"edges\":[")?;
    let mut comma = "";
    // A root that an imported heap shows as its own is then one for DevTools too.
    for edge in storage.edges(nodes.start).start as usize..storage.targets.len() {
        let (label, target) = (storage.labels[edge], storage.targets[edge]);
        let is_root =
            edge < storage.edges(nodes.start).end as usize && storage.shape(target).kind != Kind::Internal;
        let (sort, name) = match label.name().or(label.field().number()) {
            _ if label.is_last_resort() => (WEAK, strings.of_label(label)),
            _ if is_root => (SHORTCUT, strings.of_label(label)),
            None => (ELEMENT, label.field().value()),
            Some(_) => (PROPERTY, strings.of_label(label)),
        };
        writeln!(out, "{comma}{sort},{name},{}", u64::from(target - nodes.start) * NODE_FIELDS)?;
        comma = ",";
    }

    out.write_all(b"],\n\"strings\":[")?;
    for id in 0..strings.used.count() as u32 {
        out.write_all(if id == 0 { b"" } else { b",\n" })?;
        write_string(strings.used.text(id), &mut out)?;
    }
    out.write_all(b"]}\n")?;
    out.flush()
}

/// The names that are used, under new ids.
struct Strings<'s> {
    storage: &'s Storage,
    used: Names,
    ids: Vec<u32>,
}

impl Strings<'_> {
    fn of_name(&mut self, name: u32) -> u32 {
        if self.ids[name as usize] == NONE {
            self.ids[name as usize] = self.used.intern(self.storage.names.text(name));
        }
        self.ids[name as usize]
    }

    fn of_label(&mut self, label: Label) -> u32 {
        match label.name() {
            Some(name) => self.of_name(name),
            None => self.used.intern(&label.field().to_string()),
        }
    }
}

/// In ASCII, as V8 writes it.
fn write_string(text: &str, out: &mut impl Write) -> io::Result<()> {
    out.write_all(b"\"")?;
    for unit in text.encode_utf16() {
        match u8::try_from(unit) {
            Ok(byte @ b' '..=b'~') if byte != b'"' && byte != b'\\' => out.write_all(&[byte])?,
            _ => write!(out, "\\u{unit:04x}")?,
        }
    }
    out.write_all(b"\"")
}
