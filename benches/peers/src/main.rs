//! Times `heapwalk::measure` beside deepsize, get-size2 and mem_dbg.

mod scattered;

use std::collections::HashMap;
use std::hint::black_box;
use std::sync::Arc;
use std::time::Instant;

use deepsize::DeepSizeOf;
use get_size2::{GetSize, StandardTracker};
use heapwalk::Walk;
use mem_dbg::{FlatType, MemSize, SizeFlags};

const COUNT: usize = 1_000_000;

#[derive(DeepSizeOf, GetSize, Walk)]
struct Tree {
    value: u64,
    left: Option<Box<Tree>>,
    right: Option<Box<Tree>>,
}

#[derive(DeepSizeOf, GetSize, Walk)]
struct Node {
    value: u64,
    edges: Option<(Arc<Node>, Arc<Node>)>,
}

/// mem_dbg's derive cannot handle a recursive type.
macro_rules! for_mem_dbg {
    ($tree:ty) => {
        impl FlatType for $tree {
            type Flat = mem_dbg::False;
        }

        impl MemSize for $tree {
            fn mem_size_rec(&self, flags: SizeFlags, seen: &mut mem_dbg::HashMap<usize, usize>) -> usize {
                let children = [&self.left, &self.right].into_iter().flatten();
                size_of::<Self>()
                    + children.map(|child| Self::mem_size_rec(child, flags, seen)).sum::<usize>()
            }
        }
    };
}

for_mem_dbg!(Tree);
for_mem_dbg!(Bare);

/// It has nothing but its two pointers.
#[derive(DeepSizeOf, GetSize, Walk)]
struct Bare {
    left: Option<Box<Bare>>,
    right: Option<Box<Bare>>,
}

fn bare(depth: u32) -> Option<Box<Bare>> {
    (depth > 0).then(|| Box::new(Bare { left: bare(depth - 1), right: bare(depth - 1) }))
}

fn tree(count: usize) -> Option<Box<Tree>> {
    (count > 0).then(|| Box::new(Tree { value: 0, left: tree(count / 2), right: tree((count - 1) / 2) }))
}

/// Twenty layers, in which each node points at two of the layer below.
fn graph() -> Vec<Arc<Node>> {
    const WIDTH: usize = COUNT / 20;
    let bottom = (0..WIDTH).map(|_| Arc::new(Node { value: 0, edges: None })).collect();
    (1..20).fold(bottom, |below: Vec<Arc<Node>>, layer| {
        let pick = |index: usize, stride: usize| below[(index * stride + layer) % WIDTH].clone();
        (0..WIDTH)
            .map(|index| Arc::new(Node { value: 0, edges: Some((pick(index, 7919), pick(index, 104_729))) }))
            .collect()
    })
}

/// Takes the contestants in turn, so that a slow spell of the machine hits all alike.
fn race<T: DeepSizeOf + GetSize + Walk>(name: &str, value: &T, with_mem_dbg: Option<fn(&T) -> usize>) {
    let mut contestants: Vec<fn(&T) -> usize> =
        vec![|value| heapwalk::measure(value).bytes() as usize, |value| value.deep_size_of(), |value| {
            value.get_size_with_tracker(StandardTracker::new()).0
        }];
    contestants.extend(with_mem_dbg);
    let mut times = vec![Vec::new(); contestants.len()];
    for _ in 0..11 {
        for (contestant, times) in contestants.iter().zip(&mut times) {
            let start = Instant::now();
            black_box(contestant(black_box(value)));
            times.push(start.elapsed().as_secs_f64() * 1e9 / COUNT as f64);
        }
    }
    times.iter_mut().for_each(|times| times.sort_by(f64::total_cmp));
    let medians: Vec<_> = times.iter().map(|times| times[times.len() / 2]).collect();
    let columns: String = medians.iter().map(|time| format!("{time:>10.1}")).collect();
    println!(
        "{name:<32}{columns:<40}{:>10.2}",
        medians[0] / medians[1..].iter().copied().fold(f64::MAX, f64::min)
    );
}

fn with_mem_dbg<T: MemSize>(value: &T) -> usize {
    value.mem_size(SizeFlags::CAPACITY | SizeFlags::FOLLOW_RCS)
}

/// The time to measure `build(COUNT)`, in times of `build(10)`.
fn growth<T: Walk>(name: &str, build: impl Fn(u64) -> T) {
    let time = |value: &T| {
        let start = Instant::now();
        (0..1000).for_each(|_| _ = black_box(heapwalk::measure(black_box(value))));
        start.elapsed().as_secs_f64()
    };
    let (small, large) = (build(10), build(COUNT as u64));
    let mut ratios = Vec::from_iter((0..11).map(|_| time(&large) / time(&small)));
    ratios.sort_by(f64::total_cmp);
    println!("{name:<22}{:>10.2}", ratios[ratios.len() / 2]);
}

fn main() {
    let build = if cfg!(debug_assertions) { "debug" } else { "release" };
    println!("A million plain elements, in times of ten ({build} build)");
    growth("Vec<u64>", |count| Vec::from_iter(0..count));
    growth("HashMap<u64, u64>", |count| HashMap::<_, _>::from_iter((0..count).map(|n| (n, n))));
    if cfg!(debug_assertions) {
        return;
    }

    println!("ns per element                    heapwalk  deepsize get-size2   mem_dbg  to fastest");
    // Nothing is freed, so that each value is laid out in fresh memory.
    for (layout, is_scattered) in [("as built", false), ("scattered", true)] {
        fn kept<T>(is_scattered: bool, build: impl FnOnce() -> T) -> &'static T {
            Box::leak(Box::new(if is_scattered { scattered::while_building(build) } else { build() }))
        }
        let strings = kept(is_scattered, || Vec::from_iter((0..COUNT).map(|n| n.to_string())));
        race(&format!("Vec<String>, {layout}"), strings, Some(with_mem_dbg));
        let map =
            kept(is_scattered, || HashMap::<_, _>::from_iter((0..COUNT as u64).map(|n| (n, n.to_string()))));
        race(&format!("HashMap<u64, String>, {layout}"), map, Some(with_mem_dbg));
        race(
            &format!("Box tree, {layout}"),
            kept(is_scattered, || *tree(COUNT).unwrap()),
            Some(with_mem_dbg),
        );
        race(
            &format!("bare Box tree, {layout}"),
            kept(is_scattered, || *bare(20).unwrap()),
            Some(with_mem_dbg),
        );
        // mem_dbg walks a shared node again for each route to it, which here is for ever.
        race(&format!("Arc graph, {layout}"), kept(is_scattered, graph), None);
        let arcs = kept(is_scattered, || Vec::from_iter((0..COUNT as u64).map(Arc::new)));
        race(&format!("unshared Arcs, {layout}"), arcs, Some(with_mem_dbg));
    }
}
