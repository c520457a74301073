#![allow(unsafe_code)]

use std::hash::{BuildHasher, Hash};

use dashmap::{DashMap, SharedValue};

use crate::model::GapReason;
use crate::value::impls::collections::hasher;
use crate::value::impls::locks::try_briefly;
use crate::value::{Block, Visit, Walk};

/// Its shards are tried one at a time. One that is being written is a gap.
impl<K: Walk + Eq + Hash, V: Walk, S: BuildHasher + Clone> Walk for DashMap<K, V, S> {
    fn walk<'a>(&'a self, visit: &mut Visit<'a>) {
        hasher(self.hasher(), visit);
        let shards = self.shards();
        visit.block(Block::array::<Self, _>(shards.as_ptr(), shards.len(), shards.len()), move |visit| {
            visit.each(shards, |visit, shard| {
                let Some(guard) = try_briefly(|| shard.try_read(), visit) else {
                    return visit.gap(GapReason::Locked, self);
                };
                visit.while_holding(guard, |visit, table| {
                    let spare_bytes = (table.buckets() - table.len()) * size_of::<(K, SharedValue<V>)>();
                    let (start, bytes) =
                        (table.allocation_info().0.as_ptr(), table.allocation_info().1.size());
                    let block = Block::new::<Self>(start, bytes).with_spare(spare_bytes.min(bytes));
                    // SAFETY: the read guard keeps the table and its entries
                    // unchanged for as long as `table` is borrowed.
                    let entries = unsafe { table.iter().map(|bucket| bucket.as_ref()) };
                    visit.block(block, |visit| visit.entries(entries.map(|(key, value)| (key, value.get()))));
                });
            });
        });
    }
}
