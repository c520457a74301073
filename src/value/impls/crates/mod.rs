//! One module for each cargo feature.

#[cfg(feature = "bytes")]
mod bytes;
#[cfg(feature = "dashmap")]
mod dashmap;
#[cfg(feature = "hashbrown-0_17")]
mod hashbrown;
#[cfg(feature = "indexmap")]
mod indexmap;
#[cfg(feature = "parking_lot")]
mod parking_lot;
#[cfg(feature = "serde_json")]
mod serde_json;
#[cfg(feature = "smallvec")]
mod smallvec;
