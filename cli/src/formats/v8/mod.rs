//! V8's `.heapsnapshot`, as Node, Chrome and Julia write it.

mod classes;
mod json;
mod meta;
mod records;
mod retention;

use heapwalk::Graph;
use heapwalk::toolkit::build::{EdgeTag, GraphBuilder, Properties};
use json::Json;
use meta::Meta;
use records::{Edges, Records};

use super::{Reader, Summary};
use crate::input::limits;
use crate::input::{Input, Problem, Result};

pub(super) fn may_begin(start: &[u8]) -> bool {
    start.trim_ascii_start().starts_with(b"{")
}

/// A profile can be JSON too.
pub(super) fn surely_begins(start: &[u8]) -> bool {
    may_begin(start) && memchr::memmem::find(start, b"\"snapshot\"").is_some()
}

pub(super) struct V8(pub(super) Input);

impl Reader for V8 {
    fn count(&self) -> usize {
        1
    }

    fn cut_off_at(&self) -> Option<u64> {
        None
    }

    fn summary(&mut self, _: usize) -> anyhow::Result<Option<Summary>> {
        Ok(None)
    }

    fn load(&mut self, _: usize) -> anyhow::Result<Graph> {
        let meta = read_header(&mut self.0)?;
        let records = read_records(&mut self.0, &meta)?;
        records.check(&meta)?;
        let Records { nodes, edges, names, .. } = records;
        let mut builder =
            GraphBuilder::new(Properties { only_firm_edges_retain: true, ..Properties::OF_HEAP_DUMP })?;
        *builder.names_mut() = names;
        classes::add_nodes(&mut builder, nodes.ids, nodes.descriptions, &meta)?;
        let Edges { targets, mut tags, shortcuts, without_index } = edges;
        tags[0] = EdgeTag::of_name(builder.add_name("root")?);
        if !without_index.is_empty() {
            let element = EdgeTag::of_name(builder.add_name("[]")?);
            without_index.into_iter().for_each(|edge| tags[edge as usize] = element);
        }
        builder.set_edges(nodes.first_edges, targets, tags);
        let size = builder.count();
        let mut graph = builder.finish(size)?;
        retention::mark_bookkeeping(&mut graph, &shortcuts);
        Ok(graph)
    }
}

fn from_start(input: &mut Input) -> Result<Json<'_>> {
    input.go_to(0).map(|()| Json(input))
}

/// It comes first, unless a tool has sorted the keys.
fn read_header(input: &mut Input) -> Result<Meta> {
    let mut json = from_start(input)?;
    json.expect(b'{')?;
    while json.next()? != b'}' {
        let (key, offset, mut header) = (json.key()?, json.0.offset(), Vec::new());
        json.value((key == b"snapshot").then_some(&mut header))?;
        if key == b"snapshot" {
            let meta = Meta::parse(&header).map_err(|what| Problem::Damaged(offset, what))?;
            limits::check(meta.node_count.unwrap_or(0), limits::NODES, "nodes", offset)?;
            limits::check(meta.edge_count.unwrap_or(0), limits::EDGES, "edges", offset)?;
            return Ok(meta);
        }
        json.accept(b',')?;
    }
    Err(Problem::Other(anyhow::anyhow!("it is JSON, but no .heapsnapshot: it has no key `snapshot`")))
}

fn read_records(input: &mut Input, meta: &Meta) -> Result<Records> {
    let (mut json, mut records) = (from_start(input)?, Records::new());
    json.sequence(*b"{}", |json| match &json.key()?[..] {
        b"nodes" => records.read_nodes(json, meta),
        b"edges" => records.read_edges(json, meta),
        b"strings" => records.read_strings(json),
        _ => json.value(None),
    })?;
    json.skip_space()?;
    if json.0.peek()?.is_empty() {
        Ok(records)
    } else {
        json.0.damaged("it goes on after the end of the JSON")
    }
}
