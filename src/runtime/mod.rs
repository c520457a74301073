//! Decoders for particular runtimes. Each decodes one closure, and nothing else.
#![forbid(unsafe_code)]

pub mod ghc;
