//! The account of a walk's own memory. Everything that grows with the heap
//! grows through it, so that running out is a gap and not an abort.

use std::hash::Hash;

use hashbrown::HashMap;

use crate::model::GapReason;

/// For memory that has been charged already.
pub(super) fn reserve<T>(values: &mut Vec<T>, more: usize) -> Result<(), GapReason> {
    values.try_reserve_exact(more).map_err(|_| GapReason::OutOfMemory)
}

#[derive(Debug)]
pub(crate) struct Scratch {
    available: usize,
}

impl Scratch {
    pub(crate) fn new(limit: Option<usize>) -> Self {
        Self { available: limit.unwrap_or(usize::MAX) }
    }

    pub(crate) fn charge(&mut self, bytes: usize) -> Result<(), GapReason> {
        self.available = self.available.checked_sub(bytes).ok_or(GapReason::ScratchBudget)?;
        Ok(())
    }

    #[inline(always)]
    pub(crate) fn push<T>(&mut self, values: &mut Vec<T>, value: T) -> Result<(), GapReason> {
        if values.len() == values.capacity() {
            self.grow(values)?;
        }
        values.push(value);
        Ok(())
    }

    /// Large vectors grow by a quarter, which keeps the peak close to the need.
    #[cold]
    pub(crate) fn grow<T>(&mut self, values: &mut Vec<T>) -> Result<usize, GapReason> {
        let is_small = size_of_val(values.as_slice()) < 1 << 16;
        let more = if is_small { values.len().max(4) } else { values.len() / 4 };
        self.reserve(values, more)?;
        Ok(more)
    }

    pub(crate) fn reserve<T>(&mut self, values: &mut Vec<T>, more: usize) -> Result<(), GapReason> {
        self.charge(more.saturating_mul(size_of::<T>()))?;
        reserve(values, more)
    }

    /// Adds a key that is not in `map`.
    pub(crate) fn insert<K: Hash + Eq, V>(
        &mut self,
        map: &mut HashMap<K, V>,
        key: K,
        value: V,
    ) -> Result<(), GapReason> {
        if map.len() == map.capacity() {
            // The table doubles, and the old one lives until the new one is filled.
            self.charge((2 * map.allocation_size()).max(8 * size_of::<(K, V)>()))?;
            let freed = map.allocation_size();
            map.try_reserve(1).map_err(|_| GapReason::OutOfMemory)?;
            self.available += freed;
        }
        map.insert(key, value);
        Ok(())
    }
}
