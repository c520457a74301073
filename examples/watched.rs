//! A service with two leaks, and the one line that leaves evidence before it is killed.
//!
//! ```sh
//! cargo run --example watched --features track,watch app.heapwalk   # stop it with Ctrl-C
//! heapwalk leaks app.heapwalk
//! ```

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use heapwalk::Walk;
use heapwalk::track::{self, Tracker};
use heapwalk::watch::Snapshots;

#[global_allocator]
static ALLOCATOR: Tracker = Tracker::new(std::alloc::System);

#[derive(Default, Walk)]
struct Shop {
    baskets: Mutex<HashMap<u64, Vec<u8>>>,
    /// Nothing ever takes one out.
    receipts: Mutex<Vec<String>>,
}

fn serve(shop: &Shop, customer: u64) {
    shop.baskets.lock().unwrap().insert(customer % 100, vec![1; 2000]);
    shop.receipts.lock().unwrap().push("paid ".repeat(4000));
    audit(customer);
}

/// The shop does not reach this leak, so only the tracker sees it.
fn audit(customer: u64) {
    std::hint::black_box(vec![customer; 1250].leak());
}

fn main() -> Result<(), heapwalk::watch::Error> {
    let path = std::env::args().nth(1).unwrap_or("app.heapwalk".to_owned());
    track::start_sampling(64 << 10);
    let shop = Arc::new(Shop::default());

    Snapshots::to(path).memory_limit(256 << 20).watch(&shop)?;

    for customer in 0..20_000 {
        serve(&shop, customer);
        std::thread::sleep(Duration::from_micros(500));
    }
    Ok(())
}
