//! A service on one thread, whose state is a plain variable.

use std::cell::RefCell;
use std::collections::{BTreeMap, LinkedList};
use std::rc::{Rc, Weak};
use std::sync::mpsc;
use std::time::Duration;

thread_local! {
    static TRACE: RefCell<Vec<String>> = const { RefCell::new(Vec::new()) };
}

#[allow(dead_code)]
enum Link {
    Down,
    Up { backlog: LinkedList<Box<[u8]>> },
}

#[allow(dead_code)]
struct Topic {
    subscribers: RefCell<Vec<Rc<Subscriber>>>,
}

#[allow(dead_code)]
struct Subscriber {
    topic: Option<Rc<Topic>>,
    watched: Weak<Topic>,
    inbox: Vec<u8>,
}

struct Relay {
    routes: Vec<String>,
    window: Vec<String>,
    acks: BTreeMap<u64, String>,
    link: Link,
    retries: mpsc::Sender<Vec<u8>>,
}

fn subscribe(is_leaking: bool) {
    let topic = Rc::new(Topic { subscribers: RefCell::default() });
    let subscriber = Subscriber {
        topic: is_leaking.then(|| topic.clone()),
        watched: Rc::downgrade(&topic),
        inbox: vec![1; 300],
    };
    std::hint::black_box(&topic).subscribers.borrow_mut().push(Rc::new(subscriber));
}

async fn poll_forever(peer: String) {
    std::future::pending::<()>().await;
    println!("{peer}");
}

impl Relay {
    #[inline(never)]
    fn pass_on(&mut self, id: u64, leak: &str) {
        let message = format!("{id:0>300}{}", self.routes[id as usize % 1000]);
        self.window[id as usize % 100] = message[..50 + id as usize * 13 % 200].to_owned();
        subscribe(leak == "cycle");
        match (leak, &mut self.link) {
            ("tree", _) => _ = self.acks.insert(id, message),
            ("variant", Link::Up { backlog }) => backlog.push_back(message.into_bytes().into()),
            ("channel", _) => self.retries.send(message.into_bytes()).unwrap(),
            ("local", _) => TRACE.with_borrow_mut(|trace| trace.push(message)),
            ("tasks", _) => _ = tokio::spawn(async move { poll_forever(message).await }),
            _ => {}
        }
    }
}

#[tokio::main(flavor = "current_thread")]
async fn main() {
    let (leak, (retries, unread)) = (services::begin(), mpsc::channel());
    let mut relay = Relay {
        routes: (0..50_000).map(|id| format!("route {id:0>50}")).collect(),
        window: vec![String::new(); 100],
        acks: BTreeMap::new(),
        link: Link::Up { backlog: LinkedList::new() },
        retries,
    };
    for id in 0.. {
        relay.pass_on(id, &leak);
        if id % 10 == 0 {
            tokio::time::sleep(Duration::from_millis(1)).await;
        }
        if !services::after_request(id) {
            break;
        }
    }
    drop(unread);
}
