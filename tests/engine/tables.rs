//! What each word of a table means.

use heapwalk::table::{Number, Role, Row, Table, Type};
use heapwalk::{Address, GapReason, Root, SkipReason, Statics, Walker};

use crate::allocator::peak_of;
use crate::toy::{Heap, exact};

const PAIR: u64 = 1;
const VECTOR: u64 = 2;
const INNER: u64 = 3;
const MAP: u64 = 4;
const HANDLE: u64 = 5;
const HOOKED: u64 = 6;
const IS_SLICE: u64 = 1 << 8;
const IS_STATIC: u64 = 1 << 9;

fn word(index: i64) -> Number {
    Number::at(8 * index, 8)
}

/// Each object begins with a word of tag and flags. Odd words are integers.
pub(crate) fn table() -> Table {
    let tagged = |name, tag, words: usize| Type::new(name).tag(tag).bytes(8 * words);
    let hooked = tagged("Hooked", HOOKED, 2).pointers_with(|memory, at, report| {
        report.field(7, memory.word(at.plus(8))?, Role::Strong, Some("text"));
        report.buffer(8, at.plus(1), 1 << 40);
        Ok(())
    });
    Table::builder()
        .tag(word(0).mask(0xff))
        .pointers(1, 0)
        .with(tagged("Pair", PAIR, 3).static_when(word(0).mask(IS_STATIC)).row(Row::span("both", 8..24)))
        .with(
            tagged("Slice", VECTOR, 4)
                .when(word(0).mask(IS_SLICE))
                .row(Row::buffer("view", word(1)).count(word(2))),
        )
        .with(
            tagged("Vector", VECTOR, 4)
                .row(Row::buffer("items", word(1)).count(word(2)).bytes(word(3).times(8))),
        )
        .with(Type::new("Inner").tag(INNER).interior(word(0).shift(16)))
        .with(
            Type::new("Map")
                .tag(MAP)
                .bytes(word(1).times(16).plus(16))
                .row(Row::run("keys").start(16).count(word(1)).stride(16).target("text"))
                .row(Row::run("values").start(24).count(word(1)).stride(16).role(Role::Weak)),
        )
        .with(
            tagged("Handle", HANDLE, 3)
                .row(Row::hidden("state").when(word(2).equals(13)))
                .row(Row::external("data", word(1)).bytes(word(2))),
        )
        .with(hooked.field_names_with(|number| (number == 7).then(|| "label".into())))
        .with(Type::new("text").c_string())
        .build()
        .unwrap()
}

fn walkers(heap: &Heap) -> Vec<Walker<Table>> {
    heap.sources().into_iter().map(|source| Walker::with_source(table(), source)).collect()
}

/// Measuring and capturing agree, by every way of reading.
#[track_caller]
fn size_of(heap: &Heap, root: Address) -> String {
    let texts = walkers(heap).into_iter().flat_map(|walker| {
        let graph = walker.capture([root]);
        assert_eq!(graph.census().iter().map(|row| row.bytes()).sum::<u64>(), graph.size().bytes());
        [walker.measure([root]).to_string(), graph.size().to_string()]
    });
    texts.reduce(|first, next| if first == next { first } else { panic!("{first}, and {next}") }).unwrap()
}

fn pair(heap: &mut Heap, first: Address, second: Address) -> Address {
    heap.words([PAIR, first.get(), second.get()])
}

const ONE: Address = Address::new(1);

#[test]
fn a_buffer_counts_its_capacity_once_and_gives_its_length_as_edges() {
    let mut heap = Heap::new();
    let leaves = [0; 4].map(|_| pair(&mut heap, ONE, ONE).get());
    let buffer = heap.words(leaves.into_iter().chain([0xdead0; 996]));
    let [short, long] = [1, 2].map(|length| heap.words([VECTOR, buffer.get(), length, 1000]));
    let slice = heap.words([VECTOR | IS_SLICE, buffer.get() + 24, 1, 0]);
    let both = pair(&mut heap, short, long);
    let overlong = heap.words([VECTOR, buffer.get(), 3, 2]);
    assert_eq!(size_of(&heap, short), "8,056 bytes in 3 objects");
    assert_eq!(size_of(&heap, both), "8,136 bytes in 6 objects");
    assert_eq!(size_of(&heap, slice), "56 bytes in 2 objects");
    assert!(size_of(&heap, overlong).contains("impossible length 3"));

    let mut walker = walkers(&heap).remove(0);
    assert_eq!(exact(&walker.retained(long, [short])), (56, 2));
    let graph = walker.capture([both]);
    assert_eq!(graph.node_at(buffer).unwrap().dominator(), graph.node_at(both));
    let view = walker.closure(long).unwrap();
    let items = view.follow(&view.pointers().next().unwrap().unwrap()).unwrap();
    assert_eq!(
        (items.type_name(), items.payload_length(), view.pointers().count()),
        ("Vector buffer", 8000, 3)
    );
    assert_eq!(exact(&walker.clone().skip_type("Vector buffer").measure([long])), (32, 1));
    assert_eq!(exact(&walker.clone().skip_address(buffer).measure([long])), (32, 1));
    assert_eq!(exact(&walker.skip_field("Vector", "items").measure([long])), (32, 1));
}

#[test]
#[cfg(any(target_os = "linux", target_os = "macos", windows))]
fn a_buffer_in_the_image_follows_the_statics_policy() {
    use std::sync::atomic::{AtomicU64, Ordering};
    static SLOT: AtomicU64 = AtomicU64::new(0);
    let mut heap = Heap::new();
    SLOT.store(pair(&mut heap, ONE, ONE).get(), Ordering::Relaxed);
    let slot = Address::from(SLOT.as_ptr()).get();
    let [vector, slice] = [VECTOR, VECTOR | IS_SLICE].map(|tag| heap.words([tag, slot, 1, 1]));
    let mut walker = Walker::new(table());
    assert_eq!(walker.measure([vector]).to_string(), "32 bytes in 1 object, 8 static bytes");
    assert_eq!(walker.measure([slice]).skip_count(SkipReason::Static), 1);
    assert_eq!(walker.set_statics(Statics::Enter).measure([vector]).bytes(), 56);
}

#[test]
fn strings_lie_anywhere_and_runs_have_strides() {
    let mut heap = Heap::new();
    let text = heap.words([*b"heapwalk", *b"\0long\x80\xff\0"].map(u64::from_ne_bytes)).get();
    let long = heap.words([u64::MAX; 1000].into_iter().chain([0])).get();
    let value = pair(&mut heap, ONE, ONE).get();
    let map = heap.words([MAP, 6, text, value, text + 9, 1, text + 9, 0, text + 8, 0, 0, 0, long + 1, 0]);
    assert_eq!(size_of(&heap, map), format!("8,{} bytes in 5 objects", 112 + 9 + 7 + 1));

    let mut walker = walkers(&heap).remove(0);
    let odd = Root::from(Address::new(text + 9)).of_type("text");
    assert_eq!(exact(&walker.retained(odd, [map])), (7, 1));
    assert_eq!(walker.closure(odd).unwrap().read_payload(0, &mut [0; 4]).unwrap(), b"long");
    assert_eq!(walker.capture([map]).node_at(Address::new(text + 9)).unwrap().retainers().count(), 2);
    assert_eq!(walker.measure([map]).skip_count(SkipReason::Weak), 1);
    assert_eq!(walker.set_follow_weak(true).measure([map]).objects(), 6);
    let unknown = walker.measure([Root::from(map).of_type("Mop")]);
    assert!(unknown.gaps()[0].to_string().starts_with("no type given, or one that the table lacks"));
}

#[test]
fn a_gap_names_a_headerless_referrer() {
    let table = Table::builder()
        .with(Type::new("Outer").bytes(8).row(Row::pointer("inner", 0..8).target("Inner")))
        .with(Type::new("Inner").bytes(8).row(Row::pointer("lost", 0..8).target("Outer")));
    let mut heap = Heap::new();
    let inner = heap.words([0x1000]);
    let outer = heap.words([inner.get()]);
    let walker = Walker::with_source(table.build().unwrap(), heap.copy());
    assert_eq!(walker.measure([outer]).gaps()[0].reason(), GapReason::UnknownHeader);
    let size = walker.measure([Root::from(outer).of_type("Outer")]);
    assert_eq!(
        size.gaps()[0].to_string(),
        format!("unreadable memory at 0x1000, from field lost of Inner at {inner}")
    );
}

#[test]
fn an_interior_pointer_stands_for_its_closure() {
    let mut heap = Heap::new();
    let base = heap.words([PAIR, INNER | 8 << 16, INNER | 8 << 16]);
    let (inner, further) = (base.plus(8), base.plus(16));
    let top = pair(&mut heap, inner, further);
    let endless = heap.words([INNER]);
    assert_eq!(size_of(&heap, top), "48 bytes in 2 objects");
    assert_eq!(size_of(&heap, further), "24 bytes in 1 object");
    assert!(size_of(&heap, endless).contains("incomplete"));

    let walker = walkers(&heap).remove(0);
    assert_eq!(walker.capture([top]).node_at(base).unwrap().retainers().count(), 2);
    assert_eq!(exact(&walker.retained(inner, [top])), (24, 1));
    assert_eq!(walker.tree(top, 5, 10).to_string(), "Pair, 24 bytes\n  [0]: #1 = Pair, 24 bytes\n  [1]: #1");
}

#[test]
fn statics_externals_and_what_is_hidden() {
    let mut heap = Heap::new();
    let [small, large, hidden] = [10, 500, 13].map(|bytes| heap.words([HANDLE, 0x1000, bytes]));
    let constant = heap.words([PAIR | IS_STATIC, small.get(), 1]);
    let roots = [(small, large), (large, small), (constant, ONE)].map(|(a, b)| pair(&mut heap, a, b));
    let unknown = heap.words([99]);
    assert_eq!(size_of(&heap, roots[0]), "72 bytes in 3 objects, 500 external bytes");
    assert_eq!(size_of(&heap, roots[1]), "72 bytes in 3 objects, 500 external bytes");
    assert_eq!(size_of(&heap, roots[2]), "24 bytes in 1 object, 24 static bytes");
    assert!(
        size_of(&heap, hidden)
            .starts_with("24 bytes in 1 object, 13 external bytes; incomplete, with 1 gap\n  unknown size")
    );
    assert!(size_of(&heap, unknown).contains("unknown header 0x63"));
    assert_eq!(walkers(&heap)[0].retained(large, [small]).external_bytes(), 0);
}

#[test]
fn functions_add_to_rows() {
    let mut heap = Heap::new();
    let text = heap.words([u64::from_ne_bytes(*b"abc\0\0\0\0\0")]);
    let hooked = heap.words([HOOKED, text.get()]);
    let walker = walkers(&heap).remove(0);
    assert_eq!(exact(&walker.measure([hooked])), (20 + (1 << 40), 3));
    assert_eq!(
        walker.capture([hooked]).node_at(text).unwrap().path().to_string(),
        "root -> Hooked\nlabel -> text"
    );

    let described = Type::new("Any").granule(16).describe_with(|memory, at, found| {
        (found.bytes, found.name) = (memory.word(at)?, Address::new(memory.word(at.plus(8))?));
        Ok(())
    });
    let walker = Walker::with_source(Table::builder().with(described).build().unwrap(), heap.copy());
    assert_eq!(walker.tree(hooked, 1, 1).to_string(), "abc, 16 bytes");
}

#[test]
fn claims_cannot_overflow_the_total() {
    let greedy = Type::new("Greedy").bytes(8).pointers_with(|_, at, report| {
        (1..=1000).for_each(|index| report.buffer(0, at.plus(index), 1 << 55));
        Ok(())
    });
    let mut heap = Heap::new();
    let root = heap.words([0; 200]);
    let size =
        Walker::with_source(Table::builder().with(greedy).build().unwrap(), heap.copy()).measure([root]);
    assert_eq!((size.objects(), size.gap_count(GapReason::BadLength)), (32, 969));
}

#[test]
fn a_long_buffer_is_scanned_in_slices() {
    let mut heap = Heap::new();
    let leaves = Vec::from_iter((0..200_000).map(|_| pair(&mut heap, ONE, ONE).get()));
    let buffer = heap.words(leaves);
    let vector = heap.words([VECTOR, buffer.get(), 200_000, 200_000]);
    let walker = walkers(&heap).remove(0);
    let (size, peak) = peak_of(|| walker.measure([vector]));
    assert_eq!(exact(&size), (32 * 200_001, 200_002));
    assert!(peak < size.bytes() / 30, "{peak}");
}

#[test]
fn an_intrusive_list_leads_to_its_items_wherever_the_link_lies() {
    for link in [0, 16] {
        let table = Table::builder()
            .with(Type::new("List").bytes(8).row(Row::pointer("first", 0..8).target("Link")))
            .with(Type::new("Item").bytes(24).row(Row::pointer("next", link..link + 8).target("Link")))
            .with(Type::new("Link").interior(link).base("Item"));
        let mut heap = Heap::new();
        let last = heap.words([0; 3]);
        let first = heap.words([last.get() + link as u64; 3]);
        let list = Root::from(heap.words([first.get() + link as u64])).of_type("List");
        let walker = Walker::with_source(table.build().unwrap(), heap.copy());
        assert_eq!(exact(&walker.measure([list])), (56, 3));
        assert_eq!(
            walker.capture([list]).node_at(last).unwrap().path().to_string(),
            "root -> List\nfirst -> Item\nnext -> Item"
        );
    }
}

#[test]
fn claims_that_conflict_or_dangle_are_gaps_in_any_order() {
    let mut heap = Heap::new();
    let buffer = heap.words([0; 100]);
    let [small, large] = [1, 100].map(|capacity| heap.words([VECTOR, buffer.get(), 0, capacity]));
    let dangling = heap.words([VECTOR, heap.end().get() + 32, 0, 1]);
    let walker = walkers(&heap).remove(0);
    for roots in [[small, large], [large, small]] {
        assert_eq!(walker.measure(roots).gap_count(GapReason::Overlap), 1);
    }
    assert_eq!(walker.measure([dangling]).gap_count(GapReason::Unreadable), 1);
}

#[test]
fn a_closure_that_runs_into_a_registered_range_is_not_entered() {
    let mut heap = Heap::new();
    let map = heap.words([MAP, 200].into_iter().chain([0xdead0; 400]));
    let walker = walkers(&heap).remove(0);
    walker.static_ranges().register("entries", map.plus(16), 3200).unwrap();
    assert_eq!(
        Vec::from_iter(walker.measure([map]).gaps().iter().map(|gap| gap.reason())),
        [GapReason::Overlap]
    );
}

#[test]
fn rules_apply_to_every_form_of_row_and_weak_pointers_own_nothing() {
    let mut heap = Heap::new();
    let handle = heap.words([HANDLE, 0x1000, 13]);
    let top = pair(&mut heap, handle, ONE);
    let cache = heap.words([MAP, 1, 0, handle.get()]);
    let mut walker = walkers(&heap).remove(0);
    assert!(walker.tree(top, 5, 10).to_string().contains("[0]: Handle, 24 bytes\n    (unknown size at"));
    assert_eq!(walker.clone().set_follow_weak(true).retained(top, [cache]).bytes(), 48);
    assert_eq!(walker.skip_field("Handle", "data").measure([top]).external_bytes(), 0);
    assert_eq!(exact(&walker.skip_field("Pair", "both").measure([top])), (24, 1));
}

#[test]
fn the_clock_is_read_after_each_long_string() {
    let mut heap = Heap::new();
    let text = heap.words([u64::MAX].repeat(500_000).into_iter().chain([0])).get();
    let map = heap.words([MAP, 500].into_iter().chain((0..500).flat_map(|tail| [text + tail, 0])));
    let mut walker = walkers(&heap).remove(0);
    let size = walker.set_max_time(Some(std::time::Duration::from_millis(1))).measure([map]);
    assert!(size.gap_count(GapReason::TimeBudget) == 1 && size.gap_count(GapReason::Overlap) < 100, "{size}");
}
