//! A hash table in a private field, whose iterator is not to be had.

use hashbrown::HashTable;

use super::hash_table::Buckets;
use super::probed::{Outcome, Probed};
use super::words::word;
use crate::graph::fallible::OutOfMemory;
use crate::model::GapReason;

const WORDS: u8 = 4;

/// Where among a table's words are its buckets less one, the entries that still fit, and its length.
fn order() -> Outcome {
    let mut sample = HashTable::<u64>::new();
    sample.try_reserve(100, |&entry| entry).map_err(|_| OutOfMemory)?;
    (0..5).for_each(|entry| _ = sample.insert_unique(entry, entry, |&entry| entry));
    let place = |wanted| (0..WORDS).find(|&index| word(&sample, index.into()) == Some(wanted));
    Ok((|| Some([place(127)?, place(sample.capacity() - 5)?, place(5)?]))())
}

/// Only one run of words in `owner` may fit a table of that `length`.
fn count<M>(owner: &M, length: usize) -> Result<usize, GapReason> {
    static PROBED: Probed = Probed::new();
    let places = PROBED.get(order)?.ok_or(GapReason::UnknownSize)?;
    // The fourth word points at the control bytes, of which there is always a group.
    let control = (0..WORDS).find(|place| !places.contains(place)).ok_or(GapReason::UnknownSize)?;
    let mut found = (0..size_of::<M>() / size_of::<usize>()).filter_map(|first| {
        let [mask, room, entries] = places.map(|place| word(owner, first + usize::from(place)));
        let control = word(owner, first + usize::from(control))?;
        let is_table =
            entries? == length && room?.checked_add(length)? <= mask? && mask? < control && control % 8 == 0;
        mask?.checked_add(1).filter(|buckets| is_table && buckets.is_power_of_two())
    });
    found.next().filter(|_| found.next().is_none()).ok_or(GapReason::UnknownSize)
}

pub(in crate::value) fn buckets<Entry>(owner: &impl Sized, length: usize) -> Buckets {
    match count(owner, length) {
        Ok(buckets) => Buckets::with_buckets::<Entry>(buckets, length),
        Err(reason) => Buckets { bytes: length * size_of::<Entry>(), spare_bytes: 0, gap: Some(reason) },
    }
}
