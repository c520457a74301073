//! V8's `.heapsnapshot`, which Chrome's DevTools open.

use std::io::{self, Write};

use super::streams::Buffered;
use crate::graph::fallible::{OutOfMemory, filled, shown};
use crate::graph::{EdgeTag, Graph, NONE, Names};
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
    let mut out = Buffered::new(out)?;
    let top = graph.top_node();
    let nodes = || graph.all_nodes().skip(top.id() as usize);
    let edge_count: usize = nodes().map(|node| node.edges().len()).sum();
    write!(
        out,
        r#"{{"snapshot":{{"meta":{META},"node_count":{},"edge_count":{edge_count},"trace_function_count":0}},"#,
        nodes().len()
    )?;

    let names = graph.all_names();
    let mut strings = Strings { names, used: Names::default(), ids: filled(NONE, names.count())? };
    out.write_all(b"\n\"nodes\":[")?;
    for node in nodes() {
        let shape = node.shape();
        let name = match graph.all_types().get(shape.type_id as usize) {
            Some(found) => strings.of_name(found.name)?,
            None => strings.used.try_intern("")?,
        };
        let is_synthetic = node == top || shape.kind == Kind::Internal && shape.bytes == 0;
        let sort = if is_synthetic { SYNTHETIC } else { OBJECT };
        let id = 2 * (node.id() - top.id()) + 1;
        let fields = [sort.into(), name.into(), id, shape.weight(), node.edges().len() as u64, 0, 0];
        write_record(&fields, node == top, &mut out)?;
    }

    out.write_all(b"],\n\"edges\":[")?;
    // A root that a heap dump shows as its own is then one for DevTools too.
    for (place, edge) in graph.all_edges().skip(graph.all_edges().len() - edge_count).enumerate() {
        let (tag, target) = (edge.own_tag(), edge.target());
        let is_root = place < top.edges().len() && target.kind() != Kind::Internal;
        let (sort, name) = match tag.name().or(tag.field().number()) {
            _ if tag.is_last_resort() => (WEAK, strings.of_tag(tag)?),
            _ if is_root => (SHORTCUT, strings.of_tag(tag)?),
            None => (ELEMENT, tag.field().value()),
            Some(_) => (PROPERTY, strings.of_tag(tag)?),
        };
        write_record(
            &[sort.into(), name.into(), (target.id() - top.id()) * NODE_FIELDS],
            place == 0,
            &mut out,
        )?;
    }

    out.write_all(b"],\n\"strings\":[")?;
    for id in 0..strings.used.count() as u32 {
        out.write_all(if id == 0 { b"" } else { b",\n" })?;
        write_string(strings.used.text(id), &mut out)?;
    }
    out.write_all(b"]}\n")?;
    out.flush()
}

/// One line of an array of numbers. `write!` would take most of an export's time.
fn write_record(fields: &[u64], is_first: bool, out: &mut Buffered<impl Write>) -> io::Result<()> {
    for (index, &field) in fields.iter().enumerate() {
        if index > 0 || !is_first {
            out.write_byte(b',')?;
        }
        write_number(field, out)?;
    }
    out.write_byte(b'\n')
}

fn write_number(number: u64, out: &mut Buffered<impl Write>) -> io::Result<()> {
    if number >= 10 {
        write_number(number / 10, out)?;
    }
    out.write_byte(b'0' + (number % 10) as u8)
}

/// The names that are used, under new ids.
struct Strings<'s> {
    names: &'s Names,
    used: Names,
    ids: Vec<u32>,
}

impl Strings<'_> {
    fn of_name(&mut self, name: u32) -> Result<u32, OutOfMemory> {
        if self.ids[name as usize] == NONE {
            self.ids[name as usize] = self.used.try_intern(self.names.text(name))?;
        }
        Ok(self.ids[name as usize])
    }

    fn of_tag(&mut self, tag: EdgeTag) -> Result<u32, OutOfMemory> {
        match tag.name() {
            Some(name) => self.of_name(name),
            None => self.used.try_intern(&shown(tag.field())?),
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
