use crate::value::impls::collections::{hasher, mapping, sequence, table_block};
use crate::value::layouts::index_map::allocations;
use crate::value::{Block, Visit, Walk};

/// Counts the table of indices, and returns the block of entries.
fn blocks<M, K, V>(
    map: &M,
    entries: *const (),
    length: usize,
    capacity: usize,
    visit: &mut Visit<'_>,
) -> Block {
    let found = allocations(map, entries, length, capacity);
    match found {
        Ok((_, table)) => visit.field_with("indices", |visit| {
            let block = table_block(map, table, visit);
            visit.leaf(block);
        }),
        Err(reason) => visit.gap(reason, map),
    }
    Block::array::<M, (usize, K, V)>(entries.cast(), length, found.map_or(capacity, |(capacity, _)| capacity))
}

macro_rules! indexed {
    ($map:ty, $set:ty) => {
        impl<K: Walk, V: Walk, S> Walk for $map {
            fn walk<'a>(&'a self, visit: &mut Visit<'a>) {
                hasher(self.hasher(), visit);
                let entries = std::ptr::from_ref(self.as_slice()).cast();
                mapping(blocks::<_, K, V>(self, entries, self.len(), self.capacity(), visit), self, visit);
            }
        }

        impl<T: Walk, S> Walk for $set {
            fn walk<'a>(&'a self, visit: &mut Visit<'a>) {
                hasher(self.hasher(), visit);
                let entries = std::ptr::from_ref(self.as_slice()).cast();
                sequence(blocks::<_, T, ()>(self, entries, self.len(), self.capacity(), visit), self, visit);
            }
        }
    };
}

indexed!(indexmap::IndexMap<K, V, S>, indexmap::IndexSet<T, S>);
// These wrap the others.
#[cfg(feature = "ordermap")]
indexed!(ordermap::OrderMap<K, V, S>, ordermap::OrderSet<T, S>);
