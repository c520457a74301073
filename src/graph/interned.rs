use std::hash::{BuildHasher, Hash};

use hashbrown::{DefaultHashBuilder, HashTable};

use super::fallible::{OutOfMemory, TryVec};
use super::storage::next_id;

/// Distinct values, each under its place in a list.
#[derive(Debug)]
pub(crate) struct Interned<T> {
    values: Vec<T>,
    ids: HashTable<u32>,
    hasher: DefaultHashBuilder,
}

impl<T> Default for Interned<T> {
    fn default() -> Self {
        Self { values: Vec::new(), ids: HashTable::new(), hasher: DefaultHashBuilder::default() }
    }
}

impl<T: Hash + Eq> Interned<T> {
    /// The id of `value`, which is added if it is new.
    #[inline]
    pub(crate) fn intern(&mut self, value: T) -> Result<u32, OutOfMemory> {
        let hash = self.hasher.hash_one(&value);
        match self.ids.find(hash, |&id| self.values[id as usize] == value) {
            Some(&id) => Ok(id),
            None => self.add(hash, value),
        }
    }

    #[inline(never)]
    fn add(&mut self, hash: u64, value: T) -> Result<u32, OutOfMemory> {
        let Self { values, ids, hasher } = self;
        let id = next_id(values.len())?;
        ids.try_reserve(1, |&id| hasher.hash_one(&values[id as usize])).map_err(|_| OutOfMemory)?;
        values.try_push(value)?;
        ids.insert_unique(hash, id, |&id| hasher.hash_one(&values[id as usize]));
        Ok(id)
    }

    pub(crate) fn values(&self) -> &[T] {
        &self.values
    }

    pub(crate) fn into_values(self) -> Vec<T> {
        self.values
    }
}
