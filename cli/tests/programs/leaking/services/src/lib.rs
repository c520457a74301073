use std::io::Read;
use std::sync::atomic::{AtomicBool, Ordering};

static HAS_ENDED: AtomicBool = AtomicBool::new(false);

/// The name of the leak to plant.
pub fn begin() -> String {
    std::thread::spawn(|| {
        _ = std::io::stdin().read_to_end(&mut Vec::new());
        HAS_ENDED.store(true, Ordering::Relaxed);
    });
    std::env::args().nth(1).unwrap_or_default()
}

/// Returns whether to go on.
pub fn after_request(id: u64) -> bool {
    if id % 500 == 499 {
        println!("round");
    }
    !HAS_ENDED.load(Ordering::Relaxed)
}
