//! The two allocations of an `IndexMap`. Its `capacity()` is only the lesser of theirs.

use std::hash::{BuildHasherDefault, DefaultHasher};

use indexmap::IndexMap;

use super::hash_table::Buckets;
use super::probed::{Outcome, Probed};
use super::words::word;
use crate::graph::fallible::OutOfMemory;
use crate::model::GapReason;

type Sample = IndexMap<u64, u64, BuildHasherDefault<DefaultHasher>>;

/// How far from the pointer to the entries these words lie.
#[derive(Clone, Copy, Debug)]
struct Offsets {
    length: isize,
    capacity: isize,
    bucket_mask: isize,
}

impl Offsets {
    fn get() -> Result<Self, GapReason> {
        static PROBED: Probed = Probed::new();
        let found = PROBED.get(Self::probe)?;
        let [length, capacity, bucket_mask] =
            found.ok_or(GapReason::UnknownSize)?.map(|byte| (byte as i8).into());
        Ok(Self { length, capacity, bucket_mask })
    }

    fn probe() -> Outcome {
        let mut map = Sample::default();
        map.try_reserve_exact(100).map_err(|_| OutOfMemory)?;
        map.extend((0..5).map(|key| (key, key)));
        Ok(Self::find(&map).map(|offsets| offsets.map(|offset| offset as u8)))
    }

    fn find(map: &Sample) -> Option<[isize; 3]> {
        let place =
            |wanted| (0..16).find(|&index| word(map, index) == Some(wanted)).map(|index| index as isize);
        let entries = place(std::ptr::from_ref(map.as_slice()).addr())?;
        let capacity = place(100)? - entries;
        // The table has a length too, but the vector's lies beside its pointer.
        let length = [-2, -1, 1, 2].into_iter().find(|&offset| {
            (offset - capacity).abs() <= 2
                && entries.checked_add(offset).is_some_and(|index| word(map, index as usize) == Some(5))
        })?;
        Some([length, capacity, place(127)? - entries])
    }
}

/// The capacity of the entries and the table of indices, of a map or a set.
pub(in crate::value) fn allocations<M>(
    map: &M,
    entries: *const (),
    length: usize,
    capacity: usize,
) -> Result<(usize, Buckets), GapReason> {
    let offsets = Offsets::get()?;
    // The hasher may lie before or after, so find the pointer and check its neighbours.
    let candidates =
        (0..size_of::<M>() / size_of::<usize>()).filter(|&index| word(map, index) == Some(entries.addr()));
    let found = candidates.into_iter().find_map(|index| {
        let near = |offset| word(map, index.checked_add_signed(offset)?);
        let (entry_capacity, buckets) = (near(offsets.capacity)?, near(offsets.bucket_mask)?.checked_add(1)?);
        let is_consistent = near(offsets.length)? == length
            && entry_capacity >= capacity
            && buckets > capacity
            && buckets.is_power_of_two();
        is_consistent.then(|| (entry_capacity, Buckets::with_buckets::<usize>(buckets, length)))
    });
    found.ok_or(GapReason::UnknownSize)
}
