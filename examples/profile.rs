//! Which lines allocate, from the tracking allocator alone.
//!
//! ```sh
//! cargo run --features track --example profile -- index.pb.gz
//! heapwalk lines index.pb.gz --metric peak_bytes
//! ```

use std::collections::BTreeMap;

use heapwalk::track::{self, Metric, Tracker};

#[global_allocator]
static ALLOCATOR: Tracker = Tracker::new(std::alloc::System);

fn index(documents: u32) -> BTreeMap<String, Vec<u32>> {
    let mut index = BTreeMap::<_, Vec<_>>::new();
    for document in 0..documents {
        let text = format!("page {document} of volume {}", document % 10);
        for word in text.split(' ') {
            let word = word.to_uppercase();
            let postings = index.entry(word).or_default();
            postings.push(document);
        }
    }
    index
}

fn main() -> std::io::Result<()> {
    let Some(path) = std::env::args_os().nth(1) else {
        println!("{} words. Give a file's name to track them.", index(1000).len());
        return Ok(());
    };
    track::start();
    let index = index(1000);
    track::stop();

    let profile = track::profile();
    println!("{} words in {} bytes", index.len(), profile.total(Metric::LiveBytes));
    profile.lines(Metric::LiveBytes).iter().for_each(|(line, bytes)| println!("{bytes:>8}  {line}"));
    profile.write_pprof(std::fs::File::create(path)?)
}
