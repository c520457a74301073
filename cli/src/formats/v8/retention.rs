//! Marks the edges that Chrome's DevTools leave out of their dominators, so that
//! retained sizes agree with theirs.

use heapwalk::__analyzer::Storage;
use heapwalk::Address;

const ROOT: u32 = 1;

pub(super) fn mark_bookkeeping(storage: &mut Storage, shortcuts: &[u32]) {
    storage.last_resorts_retain_nothing = true;
    let (of_root, others) =
        shortcuts.split_at(shortcuts.partition_point(|&edge| edge < storage.edges(ROOT).end));
    let is_users = users_objects(storage, of_root);
    for &edge in others {
        storage.labels[edge as usize] = storage.labels[edge as usize].into_bookkeeping();
    }

    let names = 0..storage.names.count() as u32;
    let is_weak_map_entry: Vec<_> =
        names.map(|name| weak_map_table(storage.names.text(name)).is_some()).collect();
    for node in ROOT + 1..storage.addresses.len() as u32 {
        for edge in storage.edges(node).map(|edge| edge as usize) {
            let label = storage.labels[edge];
            // A WeakMap's value is held by its key, and not by the table.
            let table = label
                .name()
                .filter(|&name| is_weak_map_entry[name as usize])
                .and_then(|name| weak_map_table(storage.names.text(name)));
            // What the user's code can reach is not the engine's, though it points there too.
            let is_from_engine = !is_users[node as usize] && is_users[storage.targets[edge] as usize];
            if is_from_engine || table == Some(storage.addresses[node as usize]) {
                storage.labels[edge] = label.into_bookkeeping();
            }
        }
    }
}

/// All that the global objects and the documents reach.
fn users_objects(storage: &Storage, shortcuts_of_root: &[u32]) -> Vec<bool> {
    let is_documents =
        |&edge: &u32| storage.type_name(storage.targets[edge as usize]) == "(Document DOM trees)";
    let starts = storage.edges(ROOT).filter(is_documents).chain(shortcuts_of_root.iter().copied());
    let mut open: Vec<_> = starts.map(|edge| storage.targets[edge as usize]).collect();
    let mut is_reached = vec![false; storage.addresses.len()];
    open.iter().for_each(|&node| is_reached[node as usize] = true);
    while let Some(node) = open.pop() {
        for edge in storage.edges(node).map(|edge| edge as usize) {
            let target = storage.targets[edge];
            if !storage.labels[edge].is_weak() && !std::mem::replace(&mut is_reached[target as usize], true) {
                open.push(target);
            }
        }
    }
    is_reached
}

/// The id at the end of `3 / part of key (K @5) -> value (V @7) pair in WeakMap (table @9)`.
fn weak_map_table(label: &str) -> Option<Address> {
    let (start, id) = label.strip_suffix(')')?.rsplit_once(") pair in WeakMap (table @")?;
    start.contains(" / part of key (").then_some(Address::new(id.parse().ok()?))
}
