//! What collections allocate and do not tell. Each of these checks what it
//! assumes against known values, and gives a lower bound and a gap if that fails.

pub(super) mod btree;
pub(super) mod hash_table;
#[cfg(feature = "indexmap")]
pub(super) mod index_map;
#[cfg(feature = "lru")]
pub(super) mod inner_table;
pub(super) mod probed;
pub(super) mod rc;
#[cfg(any(feature = "num-bigint", feature = "slotmap", feature = "url"))]
pub(super) mod vector;
pub(super) mod words;

/// Which word of a B-tree points at its root. `None` if std's trees are not as [`btree`] assumes.
pub(super) const BTREE_ROOT_WORD: Option<usize> = match env!("HEAPWALK_BTREE_ROOT_WORD").as_bytes() {
    [digit] => Some((*digit - b'0') as usize),
    _ => None,
};
