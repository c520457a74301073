//! Decoders for particular runtimes. Each decodes one object, and nothing else.
#![forbid(unsafe_code)]

pub mod cpython;
mod entries;
pub mod ghc;
pub mod ocaml;
pub mod table;
