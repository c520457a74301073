//! A runtime that uses only the public API, counts references, names its own edges and records who allocates.

use heapwalk::{
    Address, CountingRuntime, Fault, Field, GapReason, Header, Kind, Memory, Runtime, Source, Visitor, Walker,
};

const BASE: Address = Address::new(0x10_0000);
const BYTES: u64 = 32;

fn cell(index: u64) -> Address {
    BASE.plus(BYTES * index)
}

/// A cell is its count of references, a key, a pointer to that key's value, and a word of no known meaning.
/// The first cell is the root.
struct Cells {
    count: u64,
}

impl Runtime for Cells {
    type Cache = ();

    fn header(&self, _: &mut (), _: &Memory, _: Address) -> Result<Header, Fault> {
        Ok(Header::new(Kind::Record, 0, BYTES))
    }

    fn pointers(
        &self,
        _: &mut (),
        memory: &Memory,
        cell: Address,
        visitor: &mut impl Visitor,
    ) -> Result<(), Fault> {
        if let (key, value @ 1..) = (memory.word(cell.plus(8))?, memory.word(cell.plus(16))?) {
            visitor.named(Field::numbered(0), Address::new(value), || {
                Some(memory.text(format_args!("key {key}")))
            });
        }
        visitor.unexplained(Field::numbered(1), memory.word(cell.plus(24))?);
        Ok(())
    }

    fn type_name(&self, _: &Memory, _: u64) -> String {
        "Cell".to_owned()
    }

    fn has_allocation_stacks(&self) -> bool {
        true
    }

    fn allocation_stack(&self, _: &mut (), _: &Memory, cell: Address, each: &mut dyn FnMut(&str, &str, u32)) {
        each("main", "main.cell", 1);
        each("make", "make.cell", ((cell.get() - BASE.get()) / BYTES) as u32);
    }
}

impl CountingRuntime for Cells {
    fn reference_count(&self, memory: &Memory, cell: Address) -> Option<u64> {
        memory.word(cell).ok()
    }

    fn roots(&self, _: &Memory, each: &mut dyn FnMut(&str, Address)) -> Result<(), Fault> {
        each("first", cell(0));
        Ok(())
    }

    fn objects(&self, _: &Memory, each: &mut dyn FnMut(Address) -> bool) -> Result<(), Fault> {
        _ = (0..self.count).map(cell).all(each);
        Ok(())
    }
}

fn walker(cells: &[[u64; 4]]) -> Walker<Cells> {
    let bytes = Vec::from_iter(cells.as_flattened().iter().flat_map(|word| word.to_ne_bytes()));
    Walker::with_source(Cells { count: cells.len() as u64 }, Source::bytes(BASE, bytes))
}

/// 0 -> 1 -> 2, of which something unseen holds 2; 3 -> 4, of which it holds 3; and the garbage 5 <-> 6.
fn heap() -> Walker<Cells> {
    let to = |index| cell(index).get();
    walker(&[
        [1, 10, to(1), 0],
        [1, 11, to(2), 0],
        [2, 0, 0, 0],
        [1, 13, to(4), 0],
        [1, 0, 0, 0],
        [1, 0, to(6), 0],
        [1, 0, to(5), 0],
    ])
}

#[test]
fn a_part_with_an_unseen_owner_is_not_retained() {
    assert_eq!(heap().measure([cell(0)]).bytes(), 3 * BYTES);
    assert_eq!(heap().retained_by_counts(cell(0)).bytes(), 2 * BYTES);
    assert_eq!(heap().retained_by_counts(cell(5)).bytes(), 2 * BYTES);
}

#[test]
fn unseen_owners_are_roots_that_explain_only_what_no_other_does() {
    let graph = heap().capture_heap();
    let path = |index| graph.node_at(cell(index)).map(|node| node.path().to_string());
    assert_eq!(path(2).unwrap(), "first -> Cell\nkey 10 -> Cell\nkey 11 -> Cell");
    assert!(path(4).unwrap().starts_with("(held from C)"), "{:?}", path(4));
    assert_eq!((path(5), graph.size().objects()), (None, 5));
    let roots = Vec::from_iter(graph.roots().map(|root| root.target().address()));
    assert_eq!(roots, [cell(0), cell(2), cell(3)]);
}

#[test]
fn a_budget_that_ends_the_search_for_owners_is_a_gap() {
    let mut walker = heap();
    walker.set_max_objects(Some(4));
    assert_eq!(walker.capture_heap().size().gap_count(GapReason::ObjectBudget), 1);
    walker.set_max_objects(Some(2));
    assert_eq!(walker.retained_by_counts(cell(0)).gap_count(GapReason::ObjectBudget), 1);
}

#[test]
fn an_unexplained_word_is_a_gap_only_if_it_is_an_address() {
    let gaps_with = |word| walker(&[[1, 0, 0, word], [0; 4]]).measure([cell(0)]).gaps().to_vec();
    assert_eq!((gaps_with(7), gaps_with(0x20_0000), gaps_with(u64::MAX)), (vec![], vec![], vec![]));
    assert_eq!(
        gaps_with(cell(1).get())[0].to_string(),
        "unknown size at 0x100020, from field 1 of Cell at 0x100000"
    );
}

#[test]
fn nodes_have_the_stacks_that_their_runtime_recorded() {
    let graph = heap().capture([cell(0)]);
    let calls = graph.node_at(cell(2)).unwrap().allocation_stack().map(|call| call.to_string());
    assert_eq!(Vec::from_iter(calls), ["make at make.cell:2", "main at main.cell:1"]);
}
