//! Pointers that give one address different types.

use heapwalk::table::{Number, Row, Table, Type};
use heapwalk::{Address, GapReason, Root, Size, Walker};

use crate::toy::{Heap, exact};

const TAG: u64 = 7;

/// `others` more types widen the marks. With `is_tagged`, no mark has room for `Derived`.
fn table(others: usize, is_tagged: bool) -> Table {
    let word = |index: i64| Number::at(8 * index, 8);
    let tagged = |found: Type, tag| if is_tagged { found.tag(tag) } else { found };
    let holder = |name: &str, row| Type::new(name).bytes(8).row(row);
    let mut table = (Table::builder())
        .with(tagged(Type::new("Base").bytes(8), TAG))
        .with(tagged(Type::new("Derived").bytes(64), TAG + 1))
        .with(Type::new("Link").interior(0).base("Base"))
        .with(holder("ToBase", Row::pointer("to", word(0)).target("Base")))
        .with(holder("ToLink", Row::pointer("to", word(0)).target("Link")))
        .with(holder("ToBuffer", Row::buffer("to", word(0)).bytes(16)));
    if is_tagged {
        table = table.tag(word(0)).with(holder("ToAny", Row::pointer("to", word(0))));
    }
    (0..others)
        .fold(table, |table, index| table.with(Type::new(&format!("T{index}")).bytes(8)))
        .build()
        .unwrap()
}

/// Each question, in each order, by each way of reading, at an aligned address and at another.
fn for_all_answers(types: [&str; 2], check: impl Fn(&Size)) {
    let needs_tag = types.contains(&"ToAny");
    for (others, is_tagged, offset) in
        [(0, false, 0), (0, true, 0), (20, false, 1), (20, true, 0), (300, false, 0)]
    {
        let mut heap = Heap::with_words(100);
        let object = heap.words([TAG; 10]).plus(offset);
        let mut root =
            |name: &'_ str| if name.starts_with("To") { heap.words([object.get()]) } else { object };
        let addresses: [Address; 2] = types.map(&mut root);
        let [first, second] = [0, 1].map(|index| Root::from(addresses[index]).of_type(types[index]));
        for source in heap.sources().into_iter().filter(|_| is_tagged || !needs_tag) {
            let walker = Walker::with_source(table(others, is_tagged), source);
            for [first, second] in [[first, second], [second, first]] {
                check(&walker.measure([first, second]));
                check(walker.capture([first, second]).size());
                assert_eq!(
                    walker.retained(first, [second]).is_complete(),
                    walker.measure([first, second]).is_complete()
                );
            }
        }
    }
}

#[test]
fn different_objects_at_one_address_are_a_gap_in_any_order() {
    for types in [
        ["Base", "Derived"],
        ["ToBase", "Derived"],
        ["ToAny", "Derived"],
        ["ToLink", "Derived"],
        ["ToBuffer", "Base"],
        ["ToBuffer", "ToBase"],
    ] {
        for_all_answers(types, |size| assert!(size.gap_count(GapReason::Overlap) > 0, "{types:?}: {size}"));
    }
}

#[test]
fn different_routes_to_one_object_are_no_gap() {
    for types in [["ToBase", "ToAny"], ["ToBase", "ToLink"], ["ToBase", "ToBase"]] {
        for_all_answers(types, |size| assert_eq!(exact(size), (24, 3), "{types:?}"));
    }
}
