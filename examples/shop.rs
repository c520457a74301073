//! A program with a leak, for `heapwalk run`. It does not use heapwalk, and ends after four seconds.

use std::collections::{HashMap, VecDeque};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

trait Store {
    fn save(&self, receipt: String);
}

#[derive(Default)]
struct MemoryStore {
    /// Nothing ever takes one out.
    receipts: Mutex<Vec<String>>,
}

impl Store for MemoryStore {
    fn save(&self, receipt: String) {
        self.receipts.lock().unwrap().push(receipt);
    }
}

struct App {
    catalog: HashMap<u64, String>,
    recent: VecDeque<String>,
    store: Arc<dyn Store>,
}

#[inline(never)]
fn check_out(app: &mut App, order: u64) {
    let article = &app.catalog[&(order % 20_000)];
    app.recent.truncate(99);
    app.recent.push_front(article.clone());
    app.store.save(article.repeat(50));
}

fn main() {
    let catalog = (0..20_000).map(|id| (id, format!("article {id:012}"))).collect();
    let mut app = App { catalog, recent: VecDeque::new(), store: Arc::new(MemoryStore::default()) };
    let start = Instant::now();
    for order in (0..).take_while(|_| start.elapsed() < Duration::from_secs(4)) {
        check_out(&mut app, order);
        std::thread::sleep(Duration::from_millis(1));
    }
}
