//! A service on tokio's threaded runtime, with a task for each request.

use std::collections::{HashMap, VecDeque};
use std::hint::black_box;
use std::sync::{Arc, LazyLock, Mutex};
use std::time::Duration;

use tokio::sync::{Notify, mpsc};

static SESSIONS: LazyLock<Mutex<HashMap<u64, Session>>> = LazyLock::new(Mutex::default);

#[allow(dead_code)]
struct Session {
    user: String,
    basket: Vec<u64>,
}

trait Store: Send + Sync {
    fn save(&self, receipt: Receipt);
}

#[allow(dead_code)]
struct Receipt {
    id: u64,
    text: String,
}

#[derive(Default)]
struct MemoryStore {
    receipts: Mutex<Vec<Receipt>>,
}

impl Store for MemoryStore {
    fn save(&self, receipt: Receipt) {
        self.receipts.lock().unwrap().push(receipt);
    }
}

type Hook = Box<dyn Fn() -> usize + Send>;

struct App {
    leak: String,
    catalog: HashMap<u64, String>,
    recent: Mutex<VecDeque<String>>,
    store: Arc<dyn Store>,
    audit: mpsc::UnboundedSender<String>,
    hooks: Mutex<Vec<Hook>>,
    never: Notify,
}

#[allow(dead_code)]
struct Peer {
    partner: Mutex<Option<Arc<Peer>>>,
    greeting: String,
}

fn pair_up(is_leaking: bool) {
    let first = Arc::new(Peer { partner: Mutex::new(None), greeting: "hello".repeat(40) });
    let second = Arc::new(Peer { partner: Mutex::new(Some(first.clone())), greeting: "hi".repeat(100) });
    *black_box(&first).partner.lock().unwrap() = is_leaking.then_some(second);
}

async fn wait_for_payment(app: Arc<App>, order: Vec<u8>) {
    app.never.notified().await;
    black_box(order);
}

async fn handle(app: Arc<App>, id: u64) {
    let text = format!("{id:0>400}{}", app.catalog[&(id % 1000)]);
    {
        let mut recent = app.recent.lock().unwrap();
        recent.push_back(text[..100 + id as usize * 7 % 300].to_owned());
        if recent.len() > 200 {
            recent.pop_front();
        }
    }
    pair_up(app.leak == "cycle");
    match &*app.leak {
        "static" => _ = SESSIONS.lock().unwrap().insert(id, Session { user: text, basket: vec![id; 8] }),
        "trait" => app.store.save(Receipt { id, text }),
        "channel" => app.audit.send(text).unwrap(),
        "closures" => app.hooks.lock().unwrap().push(Box::new(move || text.len())),
        "tasks" => _ = tokio::spawn(wait_for_payment(app.clone(), text.into_bytes())),
        _ => {}
    }
}

#[tokio::main(worker_threads = 2)]
async fn main() {
    let (audit, unread) = mpsc::unbounded_channel();
    let app = Arc::new(App {
        leak: services::begin(),
        catalog: (0..50_000).map(|id| (id, format!("article {id:0>50}"))).collect(),
        recent: Mutex::default(),
        store: Arc::new(MemoryStore::default()),
        audit,
        hooks: Mutex::default(),
        never: Notify::new(),
    });
    for id in 0.. {
        tokio::spawn(handle(app.clone(), id)).await.unwrap();
        if id % 10 == 0 {
            tokio::time::sleep(Duration::from_millis(1)).await;
        }
        if !services::after_request(id) {
            break;
        }
    }
    drop(unread);
}
