//! A server that never forgets a session, and a snapshot after each batch of requests.
//! The report names the field that holds the sessions, and the lines that allocate them.
//!
//! ```sh
//! cargo run --features track --example leak -- server.heapwalk
//! heapwalk leaks server.heapwalk
//! ```

use std::collections::HashMap;
use std::sync::Arc;

use heapwalk::track::{self, Tracker};
use heapwalk::{Walk, snapshot};

#[global_allocator]
static ALLOCATOR: Tracker = Tracker::new(std::alloc::System);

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
        let user = format!("user {request}").into();
        let history = Vec::with_capacity(1024);
        self.sessions.insert(request, Box::new(Session { user, history }));
    }
}

fn main() -> Result<(), snapshot::Error> {
    let path = std::env::args_os().nth(1).unwrap_or("server.heapwalk".into());
    track::start();
    let mut server =
        Server { dictionary: (0..20_000).map(|word| format!("{word:>500}")).collect(), ..Server::default() };
    for batch in 0..4 {
        (0..500).for_each(|request| server.handle(500 * batch + request));
        snapshot::append(&path, &heapwalk::capture(&server))?;
    }
    Ok(())
}
