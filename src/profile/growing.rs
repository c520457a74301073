//! Collections for a tree of calls. They panic when memory runs out, where std's abort.

use std::fmt::Display;
use std::hash::Hash;

use hashbrown::HashMap;

use crate::graph::fallible::{OrPanic, TryMap, TryVec, append, collected, filled, shown};

/// As `Vec::from_iter`.
pub(super) fn list<T>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    collected(items).or_panic()
}

/// As `vec![value; count]`.
pub(super) fn repeated<T: Clone>(value: T, count: usize) -> Vec<T> {
    filled(value, count).or_panic()
}

/// As `to_string`.
pub(super) fn text(value: impl Display) -> String {
    shown(value).or_panic()
}

/// As `write!`.
pub(super) fn add_text(text: &mut String, more: impl Display) {
    append(text, more).or_panic();
}

/// As `push`.
#[inline]
pub(super) fn add<T>(values: &mut Vec<T>, value: T) {
    values.try_push(value).or_panic();
}

/// The map, with room for one more key.
#[inline]
pub(super) fn roomy<K: Hash + Eq, V>(map: &mut HashMap<K, V>) -> &mut HashMap<K, V> {
    map.with_room().or_panic()
}

/// As `HashMap::from_iter`.
pub(super) fn map_of<K: Hash + Eq, V>(entries: impl IntoIterator<Item = (K, V)>) -> HashMap<K, V> {
    let mut map = HashMap::new();
    entries.into_iter().for_each(|(key, value)| _ = roomy(&mut map).insert(key, value));
    map
}

/// The entries in the order of their keys, so that results repeat.
pub(super) fn sorted<K: Ord, V>(map: HashMap<K, V>) -> Vec<(K, V)> {
    let mut entries = list(map);
    entries.sort_unstable_by(|(one, _), (other, _)| one.cmp(other));
    entries
}
