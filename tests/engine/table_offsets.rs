//! A table from `span_of!` decodes what a C compiler laid out.

use std::process::Command;

use heapwalk::table::{Number, Row, Table, Type, span_of};
use heapwalk::{Address, Source, Walker};

#[repr(C)]
struct Entry {
    flags: u8,
    parent: *const Entry,
    used: u16,
    left: *const Entry,
    right: *const Entry,
    age: u32,
    slots: [*const Entry; 3],
    last: u8,
}

#[test]
fn spans_agree_with_offsetof() {
    let program = concat!(env!("CARGO_TARGET_TMPDIR"), "/table_offsets");
    let source = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/engine/table_offsets.c");
    assert!(Command::new("cc").args([source, "-o", program]).status().unwrap().success());
    let output = Command::new(program).output().unwrap().stdout;
    let (offsets, entries) = output.split_at(6 * size_of::<usize>());

    let [flags, parent, used] = [span_of!(Entry, flags), span_of!(Entry, parent), span_of!(Entry, used)];
    let [children, slots] = [span_of!(Entry, left..=right), span_of!(Entry, slots)];
    let ours = [flags.start, parent.start, used.start, children.start, slots.start, size_of::<Entry>()];
    assert_eq!(ours.map(usize::to_ne_bytes).as_flattened(), offsets);

    let entry = Type::new("Entry")
        .bytes(size_of::<Entry>())
        .row(Row::pointer("parent", parent).unless(Number::from(flags).mask(4)))
        .row(Row::span("children", children))
        .row(Row::run("slots").start(slots.start).count(used));
    let base = Address::new(0x10000);
    let walker =
        Walker::with_source(Table::builder().with(entry).build().unwrap(), Source::bytes(base, entries));
    assert_eq!(crate::toy::exact(&walker.measure([base])), (entries.len() as u64, 3));
    let shown = walker.tree(base, 5, 10).to_string().replace(&format!(", {} bytes", size_of::<Entry>()), "");
    assert_eq!(shown, "#0 = Entry\n  [1]: #1 = Entry\n    parent: #0\n  [1]: Entry\n    [0]: #1");
}
