use std::hash::{BuildHasher, Hash};

use crate::value::impls::collections::{hasher, mapping, sequence, table_block};
use crate::value::layouts::hash_table::Buckets;
use crate::value::{Visit, Walk};

/// There is a power of two of buckets, each with an entry and a control byte,
/// and less than a few groups more.
#[allow(dead_code, reason = "0.14 does not tell its size")]
fn table<Entry>(bytes: usize, length: usize) -> Buckets {
    let most = bytes.saturating_sub(size_of::<usize>()) / (size_of::<Entry>() + 1);
    let buckets = most.checked_ilog2().map_or(0, |log| 1 << log);
    Buckets { bytes, spare_bytes: usize::saturating_sub(buckets, length) * size_of::<Entry>(), gap: None }
}

/// The function gives a table's [`Buckets`]. Its `_` stands for the type of an entry.
macro_rules! tables {
    ($version:ident) => {
        tables!($version, |this| table::<_>(this.allocation_size(), this.len()));
    };
    ($version:ident, |$this:ident| $($function:ident)::+ ::<_>($($argument:expr),*)) => {
        impl<K: Walk + Eq + Hash, V: Walk, S: BuildHasher> Walk for $version::HashMap<K, V, S> {
            fn walk<'a>(&'a self, visit: &mut Visit<'a>) {
                let $this = self;
                hasher(self.hasher(), visit);
                mapping(table_block(self, $($function)::+::<(K, V)>($($argument),*), visit), self, visit);
            }
        }

        impl<T: Walk + Eq + Hash, S: BuildHasher> Walk for $version::HashSet<T, S> {
            fn walk<'a>(&'a self, visit: &mut Visit<'a>) {
                let $this = self;
                hasher(self.hasher(), visit);
                sequence(table_block(self, $($function)::+::<T>($($argument),*), visit), self, visit);
            }
        }

        impl<T: Walk> Walk for $version::HashTable<T> {
            fn walk<'a>(&'a self, visit: &mut Visit<'a>) {
                let $this = self;
                sequence(table_block(self, $($function)::+::<T>($($argument),*), visit), self, visit);
            }
        }
    };
}

// Its iterators are laid out as std's, which wrap them.
#[cfg(feature = "hashbrown-0_14")]
tables!(hashbrown_0_14, |this| Buckets::of::<_>(&this.iter(), this.capacity()));
#[cfg(feature = "hashbrown-0_15")]
tables!(hashbrown_0_15);
#[cfg(feature = "hashbrown-0_16")]
tables!(hashbrown_0_16);
#[cfg(feature = "hashbrown-0_17")]
tables!(hashbrown);
