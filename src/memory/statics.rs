use std::convert::Infallible;
use std::ops::Range;
use std::sync::Arc;

use super::published::Published;
use super::{Address, RangeSet, loaded_images};

/// The memory known to lie outside the collected heap.
///
/// Clones share one registry. Any thread may change it at any time, and nobody
/// waits: a walk keeps the ranges that it began with.
#[derive(Clone, Debug)]
pub struct StaticRanges(Arc<Published<StaticTable>>);

/// Why a range was not registered or removed.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum RangeError {
    /// The range is empty, or passes the end of the address space.
    #[error("{length} bytes at {start} are not a range of addresses")]
    Invalid {
        /// Where it would begin.
        start: Address,
        /// Its length in bytes.
        length: u64,
    },
    /// The range overlaps one that is registered.
    #[error("the range overlaps `{name}`, which is registered at {start}")]
    Overlaps {
        /// The other range's name.
        name: String,
        /// Where the other range begins.
        start: Address,
    },
    /// No registered range begins at this address.
    #[error("no registered range begins at {start}")]
    NotRegistered {
        /// The address that was given.
        start: Address,
    },
}

#[derive(Clone, Debug, Default)]
pub(crate) struct StaticTable {
    pub(crate) images: Arc<RangeSet>,
    /// Sorted and disjoint.
    registered: Vec<NamedRange>,
}

#[derive(Clone, Debug)]
pub(crate) struct NamedRange {
    pub(crate) name: Arc<str>,
    pub(crate) start: Address,
    pub(crate) length: u64,
}

impl StaticTable {
    pub(crate) fn registered_at(&self, address: Address) -> Option<&NamedRange> {
        self.registered_within(&(address..address.plus(1)))
    }

    pub(crate) fn registered_within(&self, range: &Range<Address>) -> Option<&NamedRange> {
        let first = self.registered.partition_point(|other| other.start.plus(other.length) <= range.start);
        self.registered.get(first).filter(|other| other.start < range.end)
    }
}

impl StaticRanges {
    /// A registry that knows no static memory.
    pub fn empty() -> Self {
        Self(Arc::new(Published::new(StaticTable::default())))
    }

    /// Learns where the program and its shared libraries now lie. Call it
    /// after `dlopen` and `dlclose`: it may wait for the loader's lock, so
    /// a walk never does it for you. In a forked child it does not wait.
    pub fn reload_images(&self) {
        let Ok(()) = self.0.update(|table| {
            Ok::<_, Infallible>(StaticTable { images: Arc::new(loaded_images()), ..table.clone() })
        });
    }

    /// Declares `length` bytes at `start` static. No walk enters them. One that
    /// meets a pointer into them counts `length` static bytes, once.
    pub fn register(&self, name: &str, start: Address, length: u64) -> Result<(), RangeError> {
        if length == 0 || start.get().checked_add(length).is_none() {
            return Err(RangeError::Invalid { start, length });
        }
        self.0.update(|table| {
            if let Some(other) = table.registered_within(&(start..start.plus(length))) {
                return Err(RangeError::Overlaps { name: other.name.to_string(), start: other.start });
            }
            let mut table = table.clone();
            let place = table.registered.partition_point(|other| other.start < start);
            table.registered.insert(place, NamedRange { name: name.into(), start, length });
            Ok(table)
        })
    }

    /// Forgets the registered range that begins at `start`.
    pub fn remove(&self, start: Address) -> Result<(), RangeError> {
        self.0.update(|table| {
            let place = table.registered.binary_search_by_key(&start, |range| range.start);
            let place = place.map_err(|_| RangeError::NotRegistered { start })?;
            let mut table = table.clone();
            table.registered.remove(place);
            Ok(table)
        })
    }

    pub(crate) fn table(&self) -> Arc<StaticTable> {
        self.0.get()
    }
}
