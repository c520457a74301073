use std::hash::BuildHasher;

use hashbrown::{DefaultHashBuilder, HashTable};

use super::fallible::{OrPanic, OutOfMemory, TryVec, collected, copied};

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
    /// An edge's tag has room for no more.
    pub const MOST: usize = 1 << 29;

    /// Adds a text, whether or not it is there.
    #[inline]
    pub fn try_push(&mut self, text: &str) -> Result<u32, OutOfMemory> {
        if self.count() == Self::MOST {
            return Err(OutOfMemory);
        }
        self.all.try_reserve(text.len())?;
        self.ends.try_push(self.all.len() + text.len())?;
        self.all.push_str(text);
        Ok(self.ends.len() as u32 - 1)
    }

    /// Adds a text, unless it was interned before.
    pub fn try_intern(&mut self, text: &str) -> Result<u32, OutOfMemory> {
        let hash = self.hasher.hash_one(text);
        if let Some(&id) = self.ids.find(hash, |&id| self.text(id) == text) {
            return Ok(id);
        }
        let Self { all, ends, ids, hasher } = self;
        ids.try_reserve(1, |&id| hasher.hash_one(text_of(all, ends, id))).map_err(|_| OutOfMemory)?;
        let id = self.try_push(text)?;
        let Self { all, ends, ids, hasher } = self;
        Ok(*ids.insert_unique(hash, id, |&id| hasher.hash_one(text_of(all, ends, id))).get())
    }

    /// As [`try_intern`](Self::try_intern), and panics if memory runs out.
    pub fn intern(&mut self, text: &str) -> u32 {
        self.try_intern(text).or_panic()
    }

    /// As `clone`.
    pub fn try_clone(&self) -> Result<Self, OutOfMemory> {
        let (mut ids, hash) = (HashTable::new(), |&id: &u32| self.hasher.hash_one(self.text(id)));
        ids.try_reserve(self.ids.len(), hash).map_err(|_| OutOfMemory)?;
        self.ids.iter().for_each(|id| _ = ids.insert_unique(hash(id), *id, hash));
        let (all, ends) = (copied(&self.all)?, collected(self.ends.iter().copied())?);
        Ok(Self { all, ends, ids, hasher: self.hasher.clone() })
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
