//! What a probe of a layout found, kept from its first success.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use crate::graph::fallible::OutOfMemory;

/// Three small numbers, or that the layout is not as assumed.
///
/// Threads that race each run the probe. A lock would block a child that was forked meanwhile.
pub(in crate::value) struct Probed(AtomicU32);

const UNPROBED: u8 = 0;
const FOUND: u8 = 1;
const NOT_AS_ASSUMED: u8 = 2;

pub(in crate::value) type Outcome = Result<Option<[u8; 3]>, OutOfMemory>;

impl Probed {
    pub(in crate::value) const fn new() -> Self {
        Self(AtomicU32::new(0))
    }

    /// A probe that had no memory for its samples runs again next time.
    #[inline]
    pub(in crate::value) fn get(&self, probe: fn() -> Outcome) -> Outcome {
        match self.0.load(Relaxed).to_le_bytes() {
            [FOUND, numbers @ ..] => Ok(Some(numbers)),
            [UNPROBED, ..] => self.run(probe),
            _ => Ok(None),
        }
    }

    #[cold]
    fn run(&self, probe: fn() -> Outcome) -> Outcome {
        let found = probe()?;
        let bytes = found.map_or([NOT_AS_ASSUMED, 0, 0, 0], |[a, b, c]| [FOUND, a, b, c]);
        self.0.store(u32::from_le_bytes(bytes), Relaxed);
        Ok(found)
    }
}
