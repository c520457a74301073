//! The longest stall of a thread that takes a cache's lock every millisecond, beside a snapshot of 1 GB.

#[cfg(not(unix))]
fn main() {}

#[cfg(unix)]
fn main() {
    use std::sync::Mutex;
    use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
    use std::time::{Duration, Instant};

    use heapwalk::snapshot::{self, Series};

    let cache = Mutex::new(Vec::from_iter((0..8_000_000).map(|_| vec![1u8; 104])));
    let path = std::env::temp_dir().join(format!("pause-{}.heapwalk", std::process::id()));
    let stall = |work: &dyn Fn()| {
        let is_done = AtomicBool::new(false);
        let tick = || {
            let (mut last, mut longest) = (Instant::now(), Duration::ZERO);
            while !is_done.load(Relaxed) {
                std::thread::sleep(Duration::from_millis(1));
                drop(cache.lock());
                longest = longest.max(std::mem::replace(&mut last, Instant::now()).elapsed());
            }
            longest.as_secs_f64() * 1e3
        };
        std::thread::scope(|scope| {
            let ticker = scope.spawn(tick);
            std::thread::sleep(Duration::from_millis(20));
            work();
            is_done.store(true, Relaxed);
            ticker.join().unwrap()
        })
    };
    // SAFETY: the child ends at once.
    let fork = || unsafe {
        let guard = cache.lock();
        if libc::fork() == 0 {
            libc::_exit(0);
        }
        drop(guard);
        libc::wait(std::ptr::null_mut());
    };
    let blocking = || {
        let graph = heapwalk::capture(&*cache.lock().unwrap());
        snapshot::append(&path, &graph).unwrap();
    };
    let background = || {
        let background = heapwalk::watch::Snapshots::to(&path).take(&*cache.lock().unwrap());
        background.unwrap().wait().unwrap();
    };
    let rounds = [(); 5].map(|()| [stall(&fork), stall(&blocking), stall(&background)]);
    let [fork, blocking, background] =
        [0, 1, 2].map(|way| rounds.iter().map(|round| round[way]).fold(f64::MAX, f64::min));
    println!("Rust: fork {fork:.0} ms, blocking {blocking:.0} ms, background {background:.0} ms");

    let mut series = Series::open(&path).unwrap();
    let [one, other] = [0, 1].map(|index| series.load(index).unwrap());
    let edges = |graph| {
        heapwalk::Graph::nodes(graph).flat_map(|node| node.edges()).map(|edge| edge.target().address())
    };
    assert!(one.size() == other.size() && edges(&one).eq(edges(&other)));
    std::fs::remove_file(path).unwrap();
}
