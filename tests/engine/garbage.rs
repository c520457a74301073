//! Nonsense as a heap ends in gaps: no panic, no hang, no large allocation.

use heapwalk::{Address, Runtime, Source, Statics, Walker};
use proptest::prelude::*;

use crate::allocator::peak_of;
use crate::cpython_heap;
use crate::ghc_heap::{self, GhcHeap};
use crate::oracle::seeded;
use crate::toy::*;

/// Asks every question of the heap. Returns whether it was complete.
fn survives<R: Runtime>(walker: &Walker<R>, roots: &[Address]) -> bool {
    let (is_complete, peak) = peak_of(|| {
        let size = walker.measure(roots.iter().copied());
        let graph = walker.capture(roots.iter().copied());
        assert_eq!(graph.nodes().len() as u64, graph.size().objects() + graph.size().static_objects());
        assert_eq!(graph.census().iter().map(|row| row.bytes()).sum::<u64>(), graph.size().bytes());
        assert_eq!(size.is_complete(), graph.size().is_complete());
        for node in graph.nodes() {
            assert!(node.retained_bytes() <= graph.size().bytes());
            assert!(node.path().to_string().starts_with("root -> "));
        }
        assert!(!walker.retained(roots[0], roots[1..].iter().copied()).to_string().is_empty());
        assert!(walker.tree(roots[0], 5, 50).branches().len() <= 56);
        size.is_complete()
    });
    assert!(peak < 4 << 20, "{peak} bytes allocated");
    is_complete
}

/// Pure noise would stop at the first header, so most words look like something.
fn words(base: u64, count: u64, headers: BoxedStrategy<u64>) -> impl Strategy<Value = Vec<u64>> {
    let word = prop_oneof![
        6 => headers,
        8 => (0..count).prop_map(move |word| base + 8 * word),
        1 => (0..8 * count).prop_map(move |byte| base + byte),
        8 => 0..6u64,
        1 => 0..600u64,
        1 => (0..64u32, 0..3u64).prop_map(|(bit, less)| (1u64 << bit).wrapping_sub(less)),
        1 => any::<u64>(),
    ];
    prop::collection::vec(word, count as usize)
}

fn policies() -> impl Strategy<Value = Statics> {
    prop::sample::select(&[Statics::Stop, Statics::Enter, Statics::EnterAndFollowCode][..])
}

fn every_word(start: Address, count: u64) -> Vec<Address> {
    (0..count).map(|word| start.plus(8 * word)).collect()
}

const BASE: Address = Address::new(0x10_0000);

fn source(words: &[u64]) -> Source {
    Source::bytes(BASE, words.iter().flat_map(|word| word.to_ne_bytes()).collect::<Vec<_>>())
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn noise(words in prop::collection::vec(any::<u64>(), 500)) {
        prop_assert!(!survives(&Walker::with_source(Toy, source(&words)), &every_word(BASE, 500)));
        prop_assert!(!survives(&Walker::with_source(ghc_heap::runtime(), source(&words)), &every_word(BASE, 500)));
    }

    #[test]
    fn toy_closures(
        words in words(BASE.get(), 800, (PAIR..=CODE, 0..5u64).prop_map(|(tag, odds)| tag | (odds / 4 * STATIC)).boxed()),
        policy in policies(),
    ) {
        let mut walker = Walker::with_source(Toy, source(&words));
        walker.set_statics(policy).set_follow_weak(true).skip_field("Pair", "first");
        prop_assert!(!survives(&walker, &every_word(BASE, 800)));
    }

    #[test]
    fn table_closures(
        words in words(BASE.get(), 800, (1..6u64, 0..4u64, 0..5u64).prop_map(|(tag, flags, back)| tag | flags << 8 | back << 19).boxed()),
        policy in policies(),
    ) {
        let mut walker = Walker::with_source(crate::tables::table(), source(&words));
        walker.set_statics(policy).set_follow_weak(true).skip_field("Handle", "data");
        prop_assert!(!survives(&walker, &every_word(BASE, 800)));
    }

    #[test]
    fn ocaml_blocks(
        mut words in words(BASE.get(), 800, (240..260u64, 0..4u64, 0..40u64).prop_map(|(tag, colour, size)| (tag & 0xff) | colour << 8 | size << 10).boxed()),
        version in prop::sample::select(&[41301, 50300][..]),
        policy in policies(),
    ) {
        // The operations of a Bigarray, and some blocks that have them.
        words[..4].copy_from_slice(&[BASE.get() + 16, 1, u64::from_ne_bytes(*b"_bigarr0"), u64::from(b'2')]);
        (10..790).step_by(40).for_each(|at| words[at..at + 2].copy_from_slice(&[255 | 6 << 10, BASE.get()]));
        let runtime = crate::ocaml_heap::runtime_with(heapwalk::ocaml::Entry::number("OCAML_VERSION", version));
        let mut walker = Walker::with_source(runtime.unwrap(), source(&words));
        walker.set_statics(policy).set_follow_weak(true);
        prop_assert!(!survives(&walker, &every_word(BASE.plus(40), 795)));
    }

    #[test]
    fn cpython_objects(
        words in words(cpython_heap::OBJECTS.get(), 800, (0..cpython_heap::CLASS_COUNT).prop_map(cpython_heap::class).boxed()),
        minor in 10..=14u64,
        policy in policies(),
    ) {
        let mut walker = cpython_heap::walker(minor, &words);
        walker.set_statics(policy).set_follow_weak(true);
        prop_assert!(!survives(&walker, &every_word(cpython_heap::OBJECTS, 800)));
        walker.runtime_mut().set_whole_heap(true);
        let graph = walker.capture_heap();
        prop_assert_eq!(graph.nodes().len() as u64, graph.size().objects());
    }

    #[test]
    fn ghc_closures(
        tables in prop::collection::vec((0..70u32, prop_oneof![0..4u64, 0..1u64 << 12, any::<u64>()], -64..64i32, 0..32u32), 100),
        words in words(ghc_heap::CLOSURES.get(), 800, (0..100u64).prop_map(|index| ghc_heap::info_pointer(index).get()).boxed()),
        policy in policies(),
    ) {
        let mut heap = GhcHeap::new();
        for (closure_type, layout, srt, fun_type) in tables {
            heap.table(closure_type, layout, srt, fun_type);
        }
        heap.closure(&words);
        let mut walker = heap.walker();
        walker.set_statics(policy).set_follow_weak(true).runtime_mut().set_paused(true);
        prop_assert!(!survives(&walker, &every_word(ghc_heap::CLOSURES, 800)));
        prop_assert!(walker.measure(every_word(ghc_heap::CLOSURES, 800)).objects() > 0);
    }
}
