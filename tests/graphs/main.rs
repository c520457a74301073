//! The builder, format version 2, and analyses and writes that run out of memory.

mod building;
mod format;
mod out_of_memory;
#[path = "../track/words.rs"]
mod words;

use std::fmt::Write;
use std::path::PathBuf;

use heapwalk::toolkit::build::{Claim, EdgeTag, GraphBuilder, OutOfMemory, Properties, Shape, Site};
use heapwalk::{Address, Field, Graph, Kind};

fn fresh_path(name: &str) -> PathBuf {
    let path = PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join(format!("graphs-{name}"));
    _ = std::fs::remove_file(&path);
    path
}

/// A static holds a table of sessions and borrows the first. A guess holds a buffer, and nothing reaches a ring.
fn process_builder(sessions: u64) -> Result<GraphBuilder, OutOfMemory> {
    let mut builder = GraphBuilder::new(Properties::default())?;
    let add = |builder: &mut GraphBuilder, name, bytes, change: fn(Shape) -> Shape| {
        let shape = change(Shape::new(builder.add_named_type(name)?, Kind::Record, bytes));
        let (address, shape) = (0x1000 * u64::from(builder.next_node()), builder.add_shape(shape)?);
        builder.add_node(Address::new(address), shape)
    };
    let state = add(&mut builder, "State", 24, Shape::into_static)?;
    let table = add(&mut builder, "Table<\"&\">", 800, |shape| shape.with_spare_bytes(400))?;
    let buffer = add(&mut builder, "Buffer", 1000, |shape| shape)?;
    let ring = [add(&mut builder, "Ring", 16, |shape| shape)?, add(&mut builder, "Ring", 16, |shape| shape)?];
    let field = |number| EdgeTag::new(Field::numbered(number), false);
    for (source, target) in [(ring[0], ring[1]), (ring[1], ring[0]), (ring[1], table)] {
        builder.add_edge(source, target, field(0))?;
    }
    let (file, main, open) =
        (builder.add_name("main.rs")?, builder.add_name("main")?, builder.add_name("open")?);
    let outer = builder.origins_mut().add_site(Site { caller: None, function: main, file, line: 3 })?;
    let inner =
        builder.origins_mut().add_site(Site { caller: Some(outer), function: open, file, line: 9 })?;
    builder.add_claiming_edge(state, builder.next_node(), field(1).into_bookkeeping(), Claim::Borrow)?;
    for index in 0..sessions {
        let session = add(&mut builder, "Session", 64, |shape| shape)?;
        builder.add_edge(table, session, EdgeTag::new(Field::element(index), false))?;
        builder.origins_mut().set(session, inner)?;
        builder.set_label(session, ["tenant=1", "tenant=\u{1b}"][index as usize % 2])?;
    }
    builder.add_claiming_edge(state, buffer, field(2), Claim::Guess)?;
    builder.add_edge(state, table, field(0))?;
    builder.add_root("STATE", state)?;
    Ok(builder)
}

fn process(sessions: u64) -> Graph {
    let builder = process_builder(sessions).unwrap();
    let size = builder.count();
    builder.finish(size).unwrap()
}

/// All that the public functions tell of it.
fn described(graph: &Graph) -> String {
    let mut text = format!("{}\n", graph.size());
    for node in graph.nodes() {
        let sizes = (node.bytes(), node.spare_bytes(), node.retained_bytes());
        let stack = Vec::from_iter(node.allocation_stack().map(|call| call.to_string()));
        writeln!(text, "{node:?} {sizes:?} {:?} {stack:?}", (node.is_static(), node.label())).unwrap();
    }
    for edge in graph.roots().chain(graph.nodes().flat_map(|node| node.edges())) {
        let marks = [
            (edge.is_bookkeeping(), " last resort"),
            (edge.is_guess(), " guess"),
            (edge.is_borrow(), " borrow"),
        ];
        let marks = String::from_iter(marks.map(|(is_set, mark)| if is_set { mark } else { "" }));
        writeln!(text, "{edge} to {}{marks}", edge.target().id()).unwrap();
    }
    text
}
