//! A table's mistakes are found when it is built.

use heapwalk::table::{Builder, Number, Role, Row, Table, Type};

#[track_caller]
fn refused(table: Builder, message: &str) {
    assert_eq!(table.build().unwrap_err().to_string(), message);
}

fn cell() -> Type {
    Type::new("Cell").bytes(16)
}

#[test]
fn in_rows() {
    let pointer = || Row::pointer("x", 8..16);
    for (row, problem) in [
        (Row::pointer("x", 16..24), "`pointer` ends at offset 24, and the object at 16"),
        (Row::pointer("x", 0..3), "`pointer` is 3 bytes wide, and not 1, 2, 4 or 8"),
        (Row::pointer("x", 8), "its pointer is a constant"),
        (Row::span("x", 8..20), "`count` ends at offset 24, and the object at 16"),
        (Row::run("x"), "a run needs a count"),
        (Row::run("x").count(1).stride(4), "its stride is less than a pointer"),
        (Row::run("x").count(Number::constant(-1)), "`count` is the negative constant -1"),
        (Row::buffer("x", 8..16), "a buffer needs bytes, a count or both"),
        (Row::buffer("x", 8..16).bytes(1).target("Cell"), "`target` means nothing in such a row"),
        (Row::external("x", 8..16).role(Role::Weak), "`role` means nothing in such a row"),
        (
            pointer().when(Number::at(0, 4).equals(u64::MAX)),
            "`when` is unsigned, and never as great as the 0xffffffffffffffff that it must equal",
        ),
        (pointer().count(2), "`count` means nothing in such a row"),
        (pointer().target("Sell"), "its target `Sell` is no type of the table"),
        (
            pointer().when(Number::at(0, 1).mask(256)),
            "`when` has a shift and mask that leave none of its 8 bits",
        ),
        (
            pointer().unless(Number::at(0, 8).shift(64)),
            "`unless` has a shift and mask that leave none of its 64 bits",
        ),
        (pointer().when(Number::at(0, 8).times(0)), "`when` is multiplied by 0"),
        (pointer().when(Number::constant(1).through(0)), "`when` goes through a pointer, but has no width"),
        (pointer().when(Number::at(0, 8).through(16)), "`when` ends at offset 24, and the object at 16"),
    ] {
        let error = Table::builder().with(cell().row(pointer()).row(row)).build().unwrap_err();
        assert_eq!(error.to_string(), format!("type `Cell`, row 1 (`x`): {problem}"));
        assert_eq!((error.type_name(), error.row()), (Some("Cell"), Some(1)));
    }
}

#[test]
fn in_types() {
    let other = || Type::new("Other");
    for (wrong, problem) in [
        (other(), "it has no size: give it bytes or a callback, or make it a C string"),
        (other().bytes(8).prefix(8), "its size leaves nothing after its address"),
        (other().bytes(8).c_string(), "a C string cannot have `bytes` too"),
        (other().bytes(8).granule(0), "its granule is 0"),
        (other().bytes(8).interior(8), "an interior type has no size, rows or callbacks"),
        (other().bytes(8).tag(256), "the table's tag is unsigned, and never as great as 0x100"),
        (other().interior(8).base("Sell"), "its base `Sell` is no type of the table"),
        (other().bytes(8).base("Cell"), "only an interior type has a base"),
        (other().bytes(8).tag(2), "`Cell` comes first and has all its tags"),
        (other().bytes(8).when(0..1), "`when` and `unless` choose among types with tags, and it has none"),
    ] {
        refused(
            Table::builder().tag(0..1).with(cell().tags(1..=3)).with(wrong),
            &format!("type `Other`: {problem}"),
        );
    }
    let untagged = |other| Table::builder().with(cell()).with(other);
    refused(
        untagged(other().interior(8)),
        "type `Other`: it is interior, and with no tag it must name its base",
    );
    refused(
        untagged(other().bytes(8).row(Row::pointer("x", 0..8))),
        "type `Other`, row 0 (`x`): it needs a target, as the table has several types and no tag",
    );
    refused(Table::builder().with(cell()).with(cell()), "type `Cell`: an earlier type has this name");
    refused(
        Table::builder().with(cell().tag(1)),
        "type `Cell`: it has tags, and the table does not say where a tag is",
    );
}

#[test]
fn in_the_whole() {
    let table = || Table::builder().with(cell());
    refused(Table::builder(), "the table: it needs from 1 to 32767 types");
    refused(table().alignment(12), "the table: the alignment 12 is no power of two up to 4096");
    refused(table().pointers(1, 2), "the table: no word has the value 0x2 under the mask 0x1");
    refused(table().pointers(3, 1).immediates(1, 1), "the table: every pointer is an immediate too");
    refused(table().tag(0..1), "the table: it has a tag, and no type has a value for it");
}
