//! The walk and the graph, on heaps that the tests lay out themselves.

#[path = "../common/allocator.rs"]
mod allocator;
mod bad_input;
mod budgets;
mod counted_runtime;
mod cpython_heap;
mod flames;
mod garbage;
mod ghc_heap;
mod graphs;
mod leaks;
mod no_memory;
mod ocaml_heap;
#[cfg(feature = "toolkit")]
mod ocaml_names;
mod oracle;
mod own_runtime;
mod rules;
mod sizes;
#[cfg(feature = "snapshot")]
mod snapshots;
#[path = "../common/sources.rs"]
mod sources;
mod statics;
mod table_checks;
mod table_offsets;
mod tables;
mod toy;
mod two_types;
mod view;
