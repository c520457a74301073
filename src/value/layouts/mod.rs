//! What collections allocate and do not tell. Each of these checks what it
//! assumes against known values at first use, and answers `None` if that fails.

pub(super) mod btree;
pub(super) mod hash_table;
#[cfg(feature = "indexmap")]
pub(super) mod index_map;
pub(super) mod rc;
pub(super) mod words;
