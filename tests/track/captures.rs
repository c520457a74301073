//! A capture while many blocks are tracked.
#![cfg(all(target_os = "linux", target_pointer_width = "64"))]

use std::hint::black_box;
use std::time::Duration;

use heapwalk::{Address, GapReason, Graph, Source, Walker, track};

use crate::words::Words;
use crate::{COUNTS, alone, tracked};

/// The line of this file that allocated the node.
fn line_of(graph: &Graph, address: Address) -> Option<u32> {
    let mut places = graph.node_at(address).unwrap().allocation_stack().filter_map(|call| call.location());
    places.find(|place| place.file().ends_with(file!())).map(|place| place.line())
}

fn many_blocks(count: usize) -> Vec<Vec<u64>> {
    Vec::from_iter((0..count).map(|_| vec![0]))
}

fn peak_resident_kibibytes() -> u64 {
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap();
    line.trim().trim_end_matches(" kB").parse().unwrap()
}

#[test]
fn a_small_capture_takes_little_memory_however_many_blocks_there_are() {
    if !alone() {
        return;
    }
    let (blocks, mut walker) = (tracked(|| many_blocks(500_000)), Walker::new(Words));
    let root = Address::from(blocks[1234].as_ptr());
    for limit in [None, Some(64 << 10)] {
        walker.set_max_scratch_bytes(limit);
        // The table's own memory does not come from the global allocator, so ask the kernel.
        std::fs::write("/proc/self/clear_refs", "5").unwrap();
        let (resident, allocated) = (peak_resident_kibibytes(), COUNTS.get()[0]);
        let trace = walker.trace([root]);
        assert!(peak_resident_kibibytes() < resident + 2048 && COUNTS.get()[0] < allocated + (64 << 10));
        let graph = walker.finish(trace);
        assert!(graph.size().is_complete() && line_of(&graph, root).is_some());
    }
}

#[test]
fn stacks_that_do_not_fit_a_budget_are_a_gap() {
    if !alone() {
        return;
    }
    let (blocks, mut walker) = (tracked(|| many_blocks(20_000)), Walker::new(Words));
    let capture =
        |walker: &Walker<Words>| walker.capture(blocks.iter().map(|block| Address::from(block.as_ptr())));
    // The least budget with which the walk itself counts everything.
    let mut graphs = (1..).map(|steps| capture(walker.set_max_scratch_bytes(Some(steps << 17))));
    let graph = graphs.find(|graph| graph.nodes().len() == 20_000).unwrap();
    assert_eq!(graph.size().gap_count(GapReason::ScratchBudget), 1);
    let graph = capture(walker.set_max_scratch_bytes(None).set_max_time(Some(Duration::ZERO)));
    assert_eq!(graph.size().gap_count(GapReason::TimeBudget), 1);
    assert!(graph.nodes().all(|node| node.allocation_stack().next().is_none()));
}

#[test]
fn an_object_anywhere_in_a_block_has_the_stack_that_the_block_had_during_the_trace() {
    if !alone() {
        return;
    }
    let lengths = [1, 2, 127, 128, 129, 256, 257, 5000, 1 << 17, 1 << 18, 1 << 21];
    let (mut blocks, mut roots) = (Vec::with_capacity(100), Vec::new());
    let _crowd = tracked(|| many_blocks(1000));
    for length in lengths {
        let (line, block) = (line!(), tracked(|| black_box(vec![0u64; length])));
        let untracked = black_box(vec![0u64; length]);
        for (block, line) in [(block, Some(line)), (untracked, None)] {
            roots.extend(
                [0, length / 2, length - 1].map(|index| (Address::from(&raw const block[index]), line)),
            );
            blocks.push(block);
        }
    }
    let walker = Walker::new(Words);
    let trace = walker.trace(roots.iter().map(|&(address, _)| address));
    drop(blocks);
    track::clear();
    let graph = walker.finish(trace);
    assert_eq!(Vec::from_iter(roots.iter().map(|&(address, _)| (address, line_of(&graph, address)))), roots);
}

#[test]
fn a_heap_in_bytes_has_no_stacks() {
    if !alone() {
        return;
    }
    let block = tracked(|| vec![0u64]);
    let root = Address::from(block.as_ptr());
    assert!(line_of(&Walker::new(Words).capture([root]), root).is_some());
    let graph = Walker::with_source(Words, Source::bytes(root, vec![0; 8])).capture([root]);
    assert_eq!(graph.node_at(root).unwrap().allocation_stack().count(), 0);
}
