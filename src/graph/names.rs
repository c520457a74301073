use std::hash::BuildHasher;

use hashbrown::{DefaultHashBuilder, HashTable};

/// Each distinct name once, under a small number.
#[derive(Debug, Default)]
pub(crate) struct Names {
    texts: Vec<Box<str>>,
    ids: HashTable<u32>,
    hasher: DefaultHashBuilder,
}

impl Names {
    pub(crate) fn intern(&mut self, text: &str) -> u32 {
        let Self { texts, ids, hasher } = self;
        let entry = ids.entry(
            hasher.hash_one(text),
            |&id| *texts[id as usize] == *text,
            |&id| hasher.hash_one(&*texts[id as usize]),
        );
        let add = || {
            texts.push(text.into());
            texts.len() as u32 - 1
        };
        *entry.or_insert_with(add).get()
    }

    pub(crate) fn text(&self, id: u32) -> &str {
        &self.texts[id as usize]
    }
}
