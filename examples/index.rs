//! Where do the bytes of a small search index go?

use std::collections::{BTreeMap, HashMap, VecDeque};
use std::sync::{Arc, Mutex};

use heapwalk::Walk;

#[derive(Walk)]
struct Document {
    title: String,
    /// Shared with the keys of the index.
    words: Vec<Arc<str>>,
}

#[derive(Default, Walk)]
struct Index {
    documents: BTreeMap<u32, Arc<Document>>,
    postings: HashMap<Arc<str>, Vec<u32>>,
    recent: Mutex<VecDeque<Arc<Document>>>,
}

impl Index {
    fn add(&mut self, id: u32, text: impl Iterator<Item = String>) {
        let mut words = Vec::new();
        for word in text {
            let entry = self.postings.entry(word.into());
            words.push(entry.key().clone());
            entry.or_default().push(id);
        }
        let document = Arc::new(Document { title: format!("Document {id}"), words });
        self.documents.insert(id, document.clone());
        if id % 10 == 0 {
            self.recent.get_mut().unwrap().push_back(document);
        }
    }
}

fn main() {
    let mut index = Index::default();
    for id in 0..5000 {
        index.add(id, (1..=40).map(|place| format!("word{}", id * place % 9973)));
    }

    println!("The index: {}", heapwalk::measure(&index));
    println!("Its recent documents: {}", heapwalk::measure(&index.recent));
    println!("What forgetting them would free: {}", heapwalk::retained(&index.recent));

    let graph = heapwalk::capture(&index);
    println!("\n{:>10} {:>10} {:>8}  type", "bytes", "spare", "blocks");
    for row in graph.census() {
        println!("{:>10} {:>10} {:>8}  {}", row.bytes(), row.spare_bytes(), row.count(), row.type_name());
    }

    println!("\n{:>10}  field", "retained");
    for field in graph.roots().flat_map(|root| root.target().edges()) {
        println!("{:>10}  {}", field.target().retained_bytes(), field.label());
    }
}
