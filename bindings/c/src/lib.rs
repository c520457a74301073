//! The C library. The headers in `include/` document every function and struct.
//!
//! Pointers arrive as `Option<&T>` and `Option<Box<T>>`, which C passes alike.
//! The header's promise that they are null or valid is then in the signature,
//! and only strings, arrays and results need `unsafe`.
#![allow(missing_docs, unreachable_pub, clippy::missing_safety_doc)]

mod allocation;
mod any_walker;
mod arguments;
mod background;
mod boundary;
mod callbacks;
mod check;
mod codes;
mod counted;
mod cpython;
mod edges;
mod exclusions;
mod files;
mod graph;
mod haskell_names;
mod last_error;
mod leaks;
mod nodes;
mod ocaml;
mod packages;
mod process;
mod read;
mod results;
mod size;
mod table;
mod text_for_c;
mod track;
mod tree;
mod trend_checks;
mod walker;
mod watch;
