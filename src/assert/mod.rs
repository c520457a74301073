//! Size assertions. They use no global state, so tests can run in parallel.

/// As `format!`. It panics for want of memory, which the C library turns into a status.
macro_rules! text {
    ($($arguments:tt)*) => {
        $crate::graph::fallible::OrPanic::or_panic($crate::graph::fallible::shown(format_args!($($arguments)*)))
    };
}

mod baseline;
mod baseline_file;
mod breakdown;
mod growth;
mod language;
mod layout;
mod limit;
mod macros;
mod size;
mod subject;

pub use subject::{Subject, ValueAt};

/// What the macros expand to. Not a part of the API.
pub mod for_macros {
    pub use super::baseline::{
        BaselineCheck, Tolerance, check_baseline, check_baseline_with, package_folder,
    };
    pub use super::growth::{GrowthCheck, check_no_growth};
    pub use super::language::Language;
    pub use super::layout::{FieldLayout, check_layout};
    pub use super::limit::Limit;
    pub use super::size::{check_graph_size, check_per_element, check_retained, check_size, or_panic};
    pub use crate::graph::label_of;
    pub use crate::value::for_derive::*;
}
