//! A server that never forgets a session, and a snapshot after each batch of requests.
//!
//! ```sh
//! cargo run --release --features snapshot --example leak -- server.heapwalk
//! heapwalk leaks server.heapwalk
//! ```

use std::collections::HashMap;
use std::sync::Arc;

use heapwalk::{Walk, snapshot};

#[derive(Walk)]
struct Session {
    user: Arc<str>,
    history: Vec<u8>,
}

#[derive(Default, Walk)]
struct Server {
    /// Large, and innocent.
    dictionary: Vec<String>,
    /// Busy, and bounded.
    recent: Vec<String>,
    sessions: HashMap<u64, Box<Session>>,
}

impl Server {
    fn handle(&mut self, request: u64) {
        self.recent.truncate(99);
        self.recent.insert(0, format!("GET /page/{request:06}"));
        let session = Session { user: format!("user {request}").into(), history: Vec::with_capacity(1024) };
        self.sessions.insert(request, Box::new(session));
    }
}

fn main() -> Result<(), snapshot::Error> {
    let path = std::env::args_os().nth(1).unwrap_or("server.heapwalk".into());
    let mut server =
        Server { dictionary: (0..20_000).map(|word| format!("{word:>500}")).collect(), ..Server::default() };
    for batch in 0..4 {
        (0..500).for_each(|request| server.handle(500 * batch + request));
        snapshot::append(&path, &heapwalk::capture(&server))?;
    }
    Ok(())
}
