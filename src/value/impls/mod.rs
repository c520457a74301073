//! [`Walk`](super::Walk) for the types of std and of other crates.

mod collections;
mod crates;
mod locks;
mod opaque;
mod plain;
mod pointers;
mod wrappers;
