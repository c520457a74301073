//! The capacities leave out a first slot, which is never used.

use std::hash::BuildHasher;
use std::mem::MaybeUninit;
use std::num::NonZeroU32;

use slotmap::{DenseSlotMap, Key, SecondaryMap, SlotMap, SparseSecondaryMap};

use crate::value::impls::collections::{hidden_array, sequence, table_block};
use crate::value::impls::plain::owns_nothing;
use crate::value::layouts::hash_table::Buckets;
use crate::value::layouts::vector::Vector;
use crate::value::{Visit, Walk};

owns_nothing!(slotmap::DefaultKey, slotmap::KeyData);

/// A value or the index of the next vacant slot, and then a version.
#[expect(dead_code, reason = "only its size is used")]
struct Slot<V>(Occupant<V>, u32);

#[expect(dead_code, reason = "only its size is used")]
union Occupant<V> {
    value: std::mem::ManuallyDrop<MaybeUninit<V>>,
    next: u32,
}

impl<K: Key, V: Walk> Walk for SlotMap<K, V> {
    fn walk<'a>(&'a self, visit: &mut Visit<'a>) {
        sequence(
            hidden_array::<_, Slot<V>>(self, self.len(), self.capacity() + 1, visit),
            self.values(),
            visit,
        );
    }
}

impl<K: Key, V: Walk> Walk for SecondaryMap<K, V> {
    fn walk<'a>(&'a self, visit: &mut Visit<'a>) {
        let block = hidden_array::<_, Option<(V, NonZeroU32)>>(self, self.len(), self.capacity() + 1, visit);
        sequence(block, self.values(), visit);
    }
}

impl<K: Key, V: Walk, S: BuildHasher> Walk for SparseSecondaryMap<K, V, S> {
    fn walk<'a>(&'a self, visit: &mut Visit<'a>) {
        if std::mem::needs_drop::<S>() {
            visit.unknown_size(self);
        }
        let table = Buckets::of::<(u32, (u32, V))>(&self.iter(), self.capacity());
        sequence(table_block(self, table, visit), self.values(), visit);
    }
}

/// The capacities of its values and of its slots. It begins with three vectors, and only that of slots is never empty.
fn capacities<K: Key, V>(map: &DenseSlotMap<K, V>) -> Option<(usize, usize)> {
    let vectors = [Vector::at(map, 0)?, Vector::at(map, 3)?, Vector::at(map, 6)?];
    let is_keys = |vector: &Vector| vector.is(map.keys_as_slice()) && vector.capacity == map.capacity();
    let keys = vectors.iter().position(is_keys)?;
    let mut others = (0..3).filter(|&index| index != keys).map(|index| vectors[index]);
    let values = others.clone().find(|vector| vector.is(map.values_as_slice()))?;
    Some((values.capacity, others.find(|vector| vector.length > map.len())?.capacity))
}

impl<K: Key, V: Walk> Walk for DenseSlotMap<K, V> {
    fn walk<'a>(&'a self, visit: &mut Visit<'a>) {
        let (values, slots) = capacities(self).unwrap_or_else(|| {
            visit.unknown_size(self);
            (self.len(), self.len() + 1)
        });
        let keys = hidden_array::<_, K>(self, self.len(), self.capacity(), visit);
        visit.field_with("keys", |visit| visit.leaf(keys));
        let slots = hidden_array::<_, [u32; 2]>(self, self.len(), slots, visit);
        visit.field_with("slots", |visit| visit.leaf(slots));
        let values = if size_of::<V>() == 0 { self.len() } else { values };
        sequence(hidden_array::<_, V>(self, self.len(), values, visit), self.values(), visit);
    }
}
