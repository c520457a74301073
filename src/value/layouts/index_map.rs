//! The two allocations of an `IndexMap`. Its `capacity()` is only the lesser of theirs.

use std::sync::LazyLock;

use indexmap::IndexMap;

use super::hash_table::Table;
use super::words::word;

/// How far from the pointer to the entries these words lie.
#[derive(Clone, Copy, Debug)]
struct Offsets {
    length: isize,
    capacity: isize,
    bucket_mask: isize,
}

impl Offsets {
    fn find() -> Option<Self> {
        let mut map = IndexMap::<u64, u64>::with_capacity(100);
        map.extend((0..5).map(|key| (key, key)));
        let place =
            |wanted| (0..16).find(|&index| word(&map, index) == Some(wanted)).map(|index| index as isize);
        let entries = place(std::ptr::from_ref(map.as_slice()).addr())?;
        let capacity = place(100)? - entries;
        // The table has a length too, but the vector's lies beside its pointer.
        let length = [-2, -1, 1, 2].into_iter().find(|&offset| {
            (offset - capacity).abs() <= 2
                && entries.checked_add(offset).is_some_and(|index| word(&map, index as usize) == Some(5))
        })?;
        Some(Self { length, capacity, bucket_mask: place(127)? - entries })
    }
}

/// The capacity of the entries and the table of indices, of a map or a set.
pub(in crate::value) fn allocations<M>(
    map: &M,
    entries: *const (),
    length: usize,
    capacity: usize,
) -> Option<(usize, Table)> {
    static OFFSETS: LazyLock<Option<Offsets>> = LazyLock::new(Offsets::find);
    let offsets = (*OFFSETS)?;
    // The hasher may lie before or after, so find the pointer and check its neighbours.
    let candidates =
        (0..size_of::<M>() / size_of::<usize>()).filter(|&index| word(map, index) == Some(entries.addr()));
    candidates.into_iter().find_map(|index| {
        let near = |offset| word(map, index.checked_add_signed(offset)?);
        let (entry_capacity, buckets) = (near(offsets.capacity)?, near(offsets.bucket_mask)?.checked_add(1)?);
        let is_consistent = near(offsets.length)? == length
            && entry_capacity >= capacity
            && buckets > capacity
            && buckets.is_power_of_two();
        is_consistent.then(|| (entry_capacity, Table::with_buckets::<usize>(buckets, length)))
    })
}
