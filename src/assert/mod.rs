//! Size assertions. They use no global state, so tests can run in parallel.

mod baseline;
mod breakdown;
mod layout;
mod limit;
mod macros;
mod size;
mod subject;

pub use subject::{Subject, ValueAt};

/// What the macros expand to. Not a part of the API.
pub mod for_macros {
    pub use super::baseline::check_baseline;
    pub use super::layout::{FieldLayout, check_layout};
    pub use super::limit::Limit;
    pub use super::size::{check_per_element, check_retained, check_size, or_panic};
    pub use crate::graph::label_of;

    /// What is `Copy` owns nothing, so a packed field of it need not be walked.
    pub fn packed_fields_must_be_copy<T: Copy>() {}
}
