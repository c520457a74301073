//! A flame graph with labels: which tenant of a server holds what. The README shows it.
//!
//! ```sh
//! cargo run --example flame > server.svg
//! ```

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use heapwalk::Walk;

#[derive(Walk)]
struct Connection {
    #[walk(label)]
    tenant: usize,
    input: Vec<u8>,
    replies: VecDeque<String>,
}

#[derive(Walk)]
struct Page {
    body: Arc<str>,
    links: Vec<String>,
}

#[derive(Walk)]
struct Server {
    connections: Vec<Connection>,
    cache: BTreeMap<String, Box<Page>>,
}

fn main() {
    let connection = |number: usize| {
        let tenant = [7, 7, 7, 12, 31][number % 5];
        let unsent = if tenant == 7 { 40 } else { 4 };
        Connection {
            tenant,
            input: Vec::with_capacity(16 << 10),
            replies: vec!["x".repeat(500); unsent].into(),
        }
    };
    let page = |number: usize| {
        let links = (0..40).map(|link| format!("/articles/{number}/related/{link}")).collect();
        (format!("/articles/{number}"), Box::new(Page { body: "x".repeat(4000).into(), links }))
    };
    let server =
        Server { connections: (0..200).map(connection).collect(), cache: (0..400).map(page).collect() };
    print!("{}", heapwalk::capture(&server).flame_graph());
}
