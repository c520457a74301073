//! What the targets share: the command's readers, the tests' layouts, and the questions to ask.
#![allow(dead_code, unused_imports)] // Only parts of those files are used here.

#[path = "../../tests/common/allocator.rs"]
mod allocator;
#[path = "../../tests/engine/cpython_heap.rs"]
mod cpython_heap;
#[path = "../../cli/src/formats/mod.rs"]
mod formats;
#[path = "../../tests/engine/ghc_heap.rs"]
mod ghc_heap;
#[path = "../../cli/src/input/mod.rs"]
mod input;
#[path = "../../tests/engine/ocaml_heap.rs"]
mod ocaml_heap;
#[path = "../../cli/src/output/mod.rs"]
mod output;
#[path = "../../tests/common/sources.rs"]
mod sources;
#[path = "../../tests/engine/tables.rs"]
mod tables;
#[path = "../../tests/engine/toy.rs"]
mod toy;

use std::io::sink;
use std::path::Path;

use formats::Opened;
use heapwalk::toolkit::files::write_pprof;
use heapwalk::toolkit::stacks::{CallTree, Flame, Rules};
use heapwalk::{Address, Graph, Leaks, Runtime, Source, Statics, Walker};

const BASE: Address = Address::new(0x10_0000);

/// Three bytes make a word, so that pointers and headers are as likely as noise.
fn words(bytes: &[u8], base: Address, header: impl Fn(u64, u64) -> u64) -> Vec<u64> {
    let word = |piece: &[u8]| match [piece[0] % 8, piece[1], piece[2]].map(u64::from) {
        [0 | 1, one, other] => header(one, other),
        [2 | 3, word, _] => base.get() + 8 * word,
        [4, word, byte] => base.get() + 8 * word + byte,
        [5, high, low] => high << 8 | low,
        [6, bit, less] => (1u64 << (bit % 64)).wrapping_sub(less),
        [_, one, other] => (one << 8 | other).wrapping_mul(0x9e37_79b9_7f4a_7c15),
    };
    bytes.chunks_exact(3).map(word).collect()
}

fn source(words: &[u64]) -> Source {
    Source::bytes(BASE, Vec::from_iter(words.iter().flat_map(|word| word.to_ne_bytes())))
}

fn walk<R: Runtime>(mut walker: Walker<R>, options: u8, start: Address, count: usize) {
    let roots = Vec::from_iter((0..=count as u64).map(|word| start.plus(8 * word)));
    walker
        .set_statics([Statics::Stop, Statics::Enter, Statics::EnterAndFollowCode][usize::from(options % 3)]);
    walker.set_follow_weak(options & 4 != 0).set_excerpt_bytes((options & 8).into());
    let first = walker.capture(roots.iter().copied());
    for (number, row) in (0..).zip(first.census().iter().take((options >> 6).into())) {
        walker.label_field(row.type_name(), "field", number);
    }
    let (size, graph) = (walker.measure(roots.iter().copied()), walker.capture(roots.iter().copied()));
    assert_eq!(size.is_complete(), graph.size().is_complete());
    assert_eq!(graph.census().iter().map(|row| row.bytes()).sum::<u64>(), graph.size().bytes());
    assert!(graph.nodes().all(|node| node.retained_bytes() <= graph.size().bytes()));
    walker.retained(roots[0], roots[1..].iter().copied()).to_string();
    walker.tree(roots[0], 5, 50);
}

pub fn ghc(bytes: &[u8]) {
    let [options, count, rest @ ..] = bytes else { return };
    let Some((tables, closures)) = rest.split_at_checked(6 * usize::from(count % 32)) else { return };
    let mut heap = ghc_heap::GhcHeap::new();
    for table in tables.chunks(6) {
        let layout = words(&table[3..], BASE, |pointers, others| (pointers % 8) | (others % 8) << 32)[0];
        heap.table((table[0] % 70).into(), layout, (table[1] as i8).into(), (table[2] % 32).into());
    }
    let closures = words(closures, ghc_heap::CLOSURES, |table, _| ghc_heap::info_pointer(table % 32).get());
    heap.closure(&closures);
    let mut walker = heap.walker();
    walker.runtime_mut().set_paused(options & 16 != 0);
    walk(walker, *options, ghc_heap::CLOSURES, closures.len());
}

pub fn ocaml(bytes: &[u8]) {
    let [options, rest @ ..] = bytes else { return };
    // The operations of a Bigarray come first.
    let mut heap = vec![BASE.get() + 16, 1, u64::from_ne_bytes(*b"_bigarr0"), b'2'.into()];
    heap.extend(words(rest, BASE, |tag, colour_and_size| tag | colour_and_size << 8));
    let version =
        heapwalk::ocaml::Entry::number("OCAML_VERSION", if options & 16 == 0 { 41301 } else { 50300 });
    walk(
        Walker::with_source(ocaml_heap::runtime_with(version).unwrap(), source(&heap)),
        *options,
        BASE,
        heap.len(),
    );
}

pub fn cpython(bytes: &[u8]) {
    let [options, version, rest @ ..] = bytes else { return };
    let heap = words(rest, cpython_heap::OBJECTS, |class, _| cpython_heap::class(class));
    let mut walker = cpython_heap::walker(10 + u64::from(version % 5), &heap);
    walker.runtime_mut().set_whole_heap(options & 16 != 0);
    walker.capture_heap().census();
    walker.retained_by_counts(cpython_heap::OBJECTS).to_string();
    walk(walker, *options, cpython_heap::OBJECTS, heap.len());
}

pub fn table(bytes: &[u8]) {
    let [options, rest @ ..] = bytes else { return };
    let heap = words(rest, BASE, |tag, bits| (tag % 8) | (bits % 16) << 8 | (bits / 16) << 19);
    walk(Walker::with_source(tables::table(), source(&heap)), *options, BASE, heap.len());
}

pub fn ask_graph(graph: &Graph) {
    graph.census();
    graph.cycles();
    for node in graph.top_retainers(3) {
        std::hint::black_box((
            node.path().to_string(),
            node.retainers().count(),
            node.allocation_stack().count(),
        ));
    }
    let mut leaks = Leaks::default();
    leaks.add(&heapwalk::capture(&0u8));
    leaks.suspects(graph);
    heapwalk::snapshot::export(graph, sink()).unwrap();
    CallTree::of_origins(graph, graph.nodes())
        .into_iter()
        .chain([CallTree::of_heap(graph, None)])
        .for_each(|profile| ask_profile(profile, Rules::default()));
}

pub fn ask_profile(mut profile: CallTree, rules: Rules) {
    let total = profile.metrics[0].total();
    profile.choose_arguments(&["1".to_owned()]);
    profile.clean(&rules.with_presets(&profile));
    assert_eq!(profile.lines(0).iter().map(|(_, sums)| sums.own.value).sum::<u64>(), total);
    _ = write_pprof(&profile, 0, sink());
    let flame = Flame::of(profile.clone(), 0).since(Flame::of(profile, 0)).unwrap();
    assert!(flame.inverted().svg("").len() < 2_000_000);
}

pub fn file(path: &Path) {
    match formats::open(path, &mut drop) {
        Ok(Opened::Profile(profile)) => ask_profile(*profile, Rules::default()),
        Ok(Opened::Heaps(mut file)) => {
            _ = file.summary(0);
            (0..file.marks.len().min(3))
                .filter_map(|index| file.load(index).ok())
                .for_each(|graph| ask_graph(&graph));
        }
        Err(_) => {}
    }
}
