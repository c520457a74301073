use hashbrown::{HashMap, HashSet, HashTable};

use crate::value::impls::collections::{hasher, mapping, sequence, table_block};
use crate::value::layouts::hash_table::Buckets;
use crate::value::{Visit, Walk};

/// There is a power of two of buckets, each with an entry and a control byte,
/// and less than a few groups more.
fn table<Entry>(bytes: usize, length: usize) -> Buckets {
    let most = bytes.saturating_sub(size_of::<usize>()) / (size_of::<Entry>() + 1);
    let buckets = most.checked_ilog2().map_or(0, |log| 1 << log);
    Buckets { bytes, spare_bytes: usize::saturating_sub(buckets, length) * size_of::<Entry>(), gap: None }
}

impl<K: Walk + Eq + std::hash::Hash, V: Walk, S: std::hash::BuildHasher> Walk for HashMap<K, V, S> {
    fn walk<'a>(&'a self, visit: &mut Visit<'a>) {
        hasher(self.hasher(), visit);
        mapping(table_block(self, table::<(K, V)>(self.allocation_size(), self.len()), visit), self, visit);
    }
}

impl<T: Walk + Eq + std::hash::Hash, S: std::hash::BuildHasher> Walk for HashSet<T, S> {
    fn walk<'a>(&'a self, visit: &mut Visit<'a>) {
        hasher(self.hasher(), visit);
        sequence(table_block(self, table::<T>(self.allocation_size(), self.len()), visit), self, visit);
    }
}

impl<T: Walk> Walk for HashTable<T> {
    fn walk<'a>(&'a self, visit: &mut Visit<'a>) {
        sequence(table_block(self, table::<T>(self.allocation_size(), self.len()), visit), self, visit);
    }
}
