use std::hash::BuildHasher;

use hashbrown::{DefaultHashBuilder, HashTable};

/// Texts under small numbers, end to end in one block.
#[derive(Clone, Debug, Default)]
pub struct Names {
    all: String,
    ends: Vec<usize>,
    /// Only those that were interned.
    ids: HashTable<u32>,
    hasher: DefaultHashBuilder,
}

fn text_of<'n>(all: &'n str, ends: &[usize], id: u32) -> &'n str {
    &all[id.checked_sub(1).map_or(0, |before| ends[before as usize])..ends[id as usize]]
}

impl Names {
    /// A label has room for no greater id.
    pub const MOST: usize = 1 << 29;

    /// Adds a text, whether or not it is there.
    pub fn push(&mut self, text: &str) -> u32 {
        self.all.push_str(text);
        self.ends.push(self.all.len());
        self.ends.len() as u32 - 1
    }

    /// Whether there is room to push so long a text.
    pub(crate) fn try_reserve(&mut self, bytes: usize) -> bool {
        self.all.try_reserve(bytes).is_ok() && self.ends.try_reserve(1).is_ok()
    }

    /// Adds a text, unless it was interned before.
    pub fn intern(&mut self, text: &str) -> u32 {
        let hash = self.hasher.hash_one(text);
        if let Some(&id) = self.ids.find(hash, |&id| self.text(id) == text) {
            return id;
        }
        let id = self.push(text);
        let Self { all, ends, ids, hasher } = self;
        *ids.insert_unique(hash, id, |&id| hasher.hash_one(text_of(all, ends, id))).get()
    }

    /// The text with this id.
    pub fn text(&self, id: u32) -> &str {
        text_of(&self.all, &self.ends, id)
    }

    /// Every id is less.
    pub fn count(&self) -> usize {
        self.ends.len()
    }
}
