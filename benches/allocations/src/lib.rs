//! Five small allocations a round, under ten levels of calls on 256 paths.

use std::hint::black_box;

type Kept = Vec<(String, Box<[u64; 4]>)>;

#[inline(never)]
fn work(round: u32, kept: &mut Kept) {
    let name = format!("item {round}");
    let numbers: Vec<u32> = black_box((0..8).map(|offset| round + offset).collect());
    let copies = black_box((name.to_uppercase(), numbers.clone()));
    let slot = round as usize % kept.len();
    kept[slot] = (name, Box::new([copies.1[0].into(); 4]));
}

/// `SIDE` keeps the two from being merged.
#[inline(never)]
fn descend<const SIDE: u32>(levels: u32, round: u32, kept: &mut Kept) {
    match levels {
        0 => work(round, kept),
        1..=8 if round >> (levels - 1) & 1 == 1 => descend::<1>(levels - 1, round, kept),
        _ => descend::<0>(levels - 1, round, kept),
    }
    black_box(SIDE);
}

/// The first argument is the number of rounds. The variable `THREADS` may ask for several threads that each do so many.
pub fn run() {
    let rounds = std::env::args().nth(1).and_then(|text| text.parse().ok()).expect("a number of rounds");
    let work = move || {
        let mut kept = vec![Default::default(); 1000];
        (0..rounds).for_each(|round| descend::<0>(9, round, &mut kept));
    };
    let threads = std::env::var("THREADS").map_or(1, |count| count.parse().expect("a number of threads"));
    let others = Vec::from_iter((1..threads).map(|_| std::thread::spawn(work)));
    work();
    others.into_iter().for_each(|thread| thread.join().unwrap());
}
