//! Fails each allocation in turn. An abort ends the whole suite.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::fmt::Debug;
use std::io::{self, Cursor, ErrorKind, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Once;

use heapwalk::snapshot::{self, Series};
use heapwalk::toolkit::build::BuildError;
use heapwalk::toolkit::stacks::{CallTree, Flame};
use heapwalk::track::{self, Metric};
use heapwalk::{Address, GapReason, Graph, Leaks, Size, Walker};

use crate::words::Words;
use crate::{described, fresh_path, process, process_builder};

thread_local! {
    /// How many of this thread's allocations have been asked for, and which of them fail.
    static COUNT: Cell<usize> = const { Cell::new(0) };
    static FAILING: Cell<(usize, usize)> = const { Cell::new((0, 0)) };
}

struct Failing;

#[global_allocator]
static ALLOCATOR: Failing = Failing;

// SAFETY: every call goes to the system's allocator unchanged, or fails. The default `realloc` calls these.
unsafe impl GlobalAlloc for Failing {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        let (first, end) = FAILING.get();
        if (first..end).contains(&COUNT.replace(COUNT.get() + 1)) {
            return std::ptr::null_mut();
        }
        // SAFETY: our caller's promise.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: our caller's promise.
        unsafe { System.dealloc(block, layout) }
    }
}

/// The result of `work` if `count` allocations fail from the one numbered `first`, and whether any did.
fn failing<T>(first: usize, count: usize, work: impl FnOnce() -> T) -> (T, bool) {
    COUNT.set(0);
    FAILING.set((first, first.saturating_add(count)));
    let result = work();
    FAILING.set((0, 0));
    (result, COUNT.get() > first)
}

/// Fails each allocation of `work` alone, and then each with all that follow. `check` sees every result.
fn starve<T>(mut work: impl FnMut() -> T, mut check: impl FnMut(T)) {
    for count in [1, usize::MAX] {
        let rounds = (0..).take_while(|&first| {
            let (result, has_failed) = failing(first, count, &mut work);
            check(result);
            has_failed
        });
        assert!(rounds.count() > 0, "it allocates nothing");
    }
}

/// Fails each allocation of a query that returns no `Result`. A panic needs memory, so only that one fails.
/// The query either gives its usual answer, or panics and then gives it when asked again.
fn starve_query<S, T: Debug>(prepare: impl Fn() -> S, ask: impl Fn(&mut S, &dyn Fn()) -> T) {
    const MESSAGE: &str = "heapwalk ran out of memory for an analysis";
    static QUIET: Once = Once::new();
    QUIET.call_once(|| {
        let usual = std::panic::take_hook();
        std::panic::set_hook(Box::new(move |panic| {
            if panic.payload().downcast_ref() != Some(&MESSAGE) {
                FAILING.set((0, 0));
                usual(panic);
            }
        }));
    });
    // A query calls this before it turns its answer into text.
    let relent = || FAILING.set((0, 0));
    let (expected, mut panics) = (format!("{:?}", ask(&mut prepare(), &relent)), 0);
    for first in 0.. {
        let mut subject = prepare();
        let (result, has_failed) =
            failing(first, 1, || catch_unwind(AssertUnwindSafe(|| ask(&mut subject, &relent))));
        let answer = result.unwrap_or_else(|panic| {
            assert_eq!(panic.downcast_ref(), Some(&MESSAGE));
            panics += 1;
            ask(&mut subject, &relent)
        });
        assert_eq!(format!("{answer:?}"), expected);
        if !has_failed {
            break;
        }
    }
    assert!(panics > 0, "it allocates nothing");
}

/// Enough that a stable sort of them would allocate.
fn crowded() -> Graph {
    process(700)
}

macro_rules! starve_graph_queries {
    ($(|$graph:ident| $query:expr),* $(,)?) => {$(
        starve_query(crowded, |$graph, relent| {
            let answer = $query;
            relent();
            format!("{answer:?}")
        });
    )*};
}

#[test]
fn each_query_answers_or_panics() {
    starve_graph_queries!(
        |graph| graph.census(),
        |graph| graph.cycles(),
        |graph| graph.largest(usize::MAX),
        |graph| graph.top_retainers(5),
        |graph| graph.node(6).unwrap().dominator(),
        |graph| graph
            .node(6)
            .unwrap()
            .edges()
            .chain(graph.node(6).unwrap().retainers())
            .last()
            .unwrap()
            .label(),
        |graph| graph.node(6).unwrap().allocation_stack().next().unwrap().location(),
        |graph| {
            let path = graph.node(7).unwrap().path();
            let mut text = Cursor::new([0; 100]);
            write!(text, "{path}").map(|()| text).unwrap()
        },
        |graph| {
            graph.exclude(|edge| edge.is_guess());
            graph.node(1).unwrap().retained_bytes()
        },
    );
}

#[test]
fn leaks_are_found_or_it_panics() {
    let first = process(5);
    starve_graph_queries!(|graph| {
        let mut leaks = Leaks::default();
        leaks.add(&first);
        leaks.suspects(graph)
    });
}

#[test]
fn flame_graphs_are_drawn_or_it_panics() {
    starve_graph_queries!(|graph| graph.flame_graph(), |graph| {
        let flame = || Flame::of(CallTree::of_origins(graph, graph.nodes()).unwrap(), 0);
        flame().since(flame()).unwrap().inverted().svg("title")
    });
}

#[test]
fn an_analysis_can_be_tried_until_it_fits() {
    let expected = described(&crowded());
    let mut graphs = Vec::from_iter((0..100).map(|_| crowded()));
    starve(
        || graphs.pop().map(|graph| (graph.try_analyze(), graph)).unwrap(),
        |(outcome, graph)| {
            if outcome.is_ok() {
                assert!(!failing(0, usize::MAX, || graph.node(2).unwrap().retained_bytes()).1);
            }
            assert_eq!(described(&graph), expected);
        },
    );
}

#[test]
fn a_graph_is_built_or_refused() {
    let build = || process_builder(20)?.finish(Size::default());
    let expected = described(&build().unwrap());
    starve(build, |result| match result {
        Ok(graph) => assert_eq!(described(&graph), expected),
        Err(error) => assert_eq!(error, BuildError::OutOfMemory),
    });
}

fn assert_is_out_of_memory(error: snapshot::Error) {
    assert!(
        matches!(&error, snapshot::Error::Io(error) if error.kind() == ErrorKind::OutOfMemory),
        "{error}"
    );
}

#[test]
fn an_append_is_whole_or_leaves_the_file_as_it_was() {
    let (graph, path) = (process(20), fresh_path("starved.heapwalk"));
    let before = include_bytes!("../engine/snapshots/version-2.heapwalk");
    std::fs::write(&path, before).unwrap();
    starve(
        || snapshot::append(&path, &graph),
        |result| {
            match result.map_err(assert_is_out_of_memory) {
                Ok(()) => {
                    assert_eq!(described(&Series::open(&path).unwrap().load(2).unwrap()), described(&graph))
                }
                Err(()) => assert_eq!(std::fs::read(&path).unwrap(), before),
            }
            std::fs::write(&path, before).unwrap();
        },
    );
}

#[test]
fn a_load_is_whole_or_an_error() {
    for file in [
        &include_bytes!("../engine/snapshots/version-1.heapwalk")[..],
        include_bytes!("../engine/snapshots/version-2.heapwalk"),
    ] {
        let load = || Series::new(Cursor::new(file))?.load(0);
        let expected = described(&load().unwrap());
        starve(load, |result| match result {
            Ok(graph) => assert_eq!(described(&graph), expected),
            Err(error) => assert_is_out_of_memory(error),
        });
    }
}

fn starve_write(write: impl Fn(&mut Cursor<[u8; 1 << 14]>) -> io::Result<()>) {
    let written = || {
        let mut out = Cursor::new([0; 1 << 14]);
        write(&mut out).map(|()| out)
    };
    let expected = written().unwrap();
    starve(written, |result| match result {
        Ok(out) => assert_eq!(out, expected),
        Err(error) => assert_eq!(error.kind(), ErrorKind::OutOfMemory),
    });
}

#[test]
fn an_export_is_whole_or_an_error() {
    let graph = process(20);
    starve_write(|out| snapshot::export(&graph, out));
}

/// The only test that tracks. Each address is named once beforehand, since reading debug information can abort.
#[test]
#[cfg(target_os = "linux")]
fn the_trackers_answers_are_right_or_say_why_not() {
    let value = [vec![0u64; 100], vec![0; 5000]];
    track::start();
    value.iter().for_each(|block| track::allocated(block.as_ptr(), size_of_val(&block[..])));
    track::stop();

    let profile = track::profile();
    starve_write(|out| profile.write_pprof(out));
    starve_query(
        || (),
        |(), _| {
            Some(track::profile())
                .filter(|found| found.is_complete())
                .unwrap_or_else(track::profile)
                .total(Metric::LiveBytes)
        },
    );
    starve_query(|| (), |(), _| profile.lines(Metric::LiveBytes));
    starve_query(|| (), |(), _| profile.flame_graph(Metric::LiveBytes));

    let walker = Walker::new(Words);
    let roots = || value.iter().map(|block| Address::from(block.as_ptr()));
    let captures: [&dyn Fn() -> Graph; 2] = [&|| heapwalk::capture(&value), &|| walker.capture(roots())];
    for capture in captures {
        let expected = described(&capture());
        assert!(expected.contains(file!()), "{expected}");
        starve(capture, |graph| match graph.size().gap_count(GapReason::OutOfMemory) {
            0 => assert_eq!(described(&graph), expected),
            _ => assert!(!graph.size().is_complete()),
        });
    }
}
