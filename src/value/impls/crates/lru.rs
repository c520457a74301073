use std::hash::{BuildHasher, Hash};

use crate::value::impls::collections::{hidden, mapping, table_block};
use crate::value::layouts::inner_table;
use crate::value::visit::address_of;
use crate::value::{Block, Visit, Walk};

/// A table of two pointers for each entry, and a linked list with an empty node at each end.
impl<K: Walk + Hash + Eq, V: Walk, S: BuildHasher> Walk for lru::LruCache<K, V, S> {
    fn walk<'a>(&'a self, visit: &mut Visit<'a>) {
        if std::mem::needs_drop::<S>() {
            visit.unknown_size(self);
        }
        let table = table_block(self, inner_table::buckets::<[usize; 2]>(self, self.len()), visit);
        visit.field_with("table", |visit| visit.leaf(table));

        let (nodes, node_bytes) = (self.len() + 2, size_of::<(K, V, [usize; 2])>());
        let list = hidden(self, Block::new::<Self>(address_of(self), nodes * node_bytes), visit);
        visit.locate(&list, self.iter().map(|(key, _)| key));
        mapping(list.with_allocations(nodes), self, visit);
    }
}
