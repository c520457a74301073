//! A `Vec` or a `String` in a private field.

use super::probed::{Outcome, Probed};
use super::words::word;
use crate::graph::fallible::reserved;

/// Three words, taken for a vector. The caller checks them against what the owner does tell.
#[derive(Clone, Copy, Debug)]
pub(in crate::value) struct Vector {
    pub(in crate::value) start: usize,
    pub(in crate::value) length: usize,
    pub(in crate::value) capacity: usize,
}

impl Vector {
    /// Those from the word `index` of `owner` on.
    pub(in crate::value) fn at<M>(owner: &M, index: usize) -> Option<Self> {
        static PROBED: Probed = Probed::new();
        let [start, length, capacity] =
            PROBED.get(order).ok()??.map(|place| word(owner, index + usize::from(place)));
        Some(Self { start: start?, length: length?, capacity: capacity? })
    }

    #[cfg(any(feature = "slotmap", feature = "url"))]
    pub(in crate::value) fn is<T>(&self, elements: &[T]) -> bool {
        (self.start, self.length) == (elements.as_ptr().addr(), elements.len())
            && (size_of::<T>() == 0 || self.capacity >= self.length)
    }
}

fn order() -> Outcome {
    let mut sample = reserved::<u8>(9)?;
    sample.push(0);
    let place = |wanted| (0..3).find(|&index| word(&sample, index.into()) == Some(wanted));
    Ok((|| Some([place(sample.as_ptr().addr())?, place(1)?, place(sample.capacity())?]))())
}
