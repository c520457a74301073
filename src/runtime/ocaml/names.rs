//! Names of blocks. OCaml keeps no type at run time, so a tag and a size must do.

use super::layout::*;
use crate::memory::{Address, Memory};

/// A longer block is nearly always an array, and its fields are elements.
pub(super) const MOST_FIELDS: u64 = 32;
pub(super) const EPHEMERON: u64 = key(ABSTRACT, 1);
/// The second is that of a mapped file.
pub(super) const BIGARRAYS: [&str; 2] = ["_bigarr02", "_bigarray"];
/// Greater keys are the addresses of custom operations.
const LAST_KEY: u64 = key(CUSTOM, MOST_FIELDS + 1);

#[inline(always)]
pub(super) const fn key(tag: u64, fields: u64) -> u64 {
    tag | fields << 8
}

pub(super) fn of_type(type_key: u64, layout: &Layout, memory: &Memory) -> String {
    if type_key > LAST_KEY {
        return of_custom(Address::new(type_key), layout, memory);
    }
    let name = match (type_key & 0xff, type_key >> 8) {
        _ if type_key == EPHEMERON => "weak array or ephemeron",
        (0, fields) if fields > MOST_FIELDS => "array",
        (tag, fields) if fields > MOST_FIELDS => return memory.text(format_args!("block(tag {tag}, large)")),
        (tag, fields @ 1..) => return memory.text(format_args!("block(tag {tag}, size {fields})")),
        (FORCING, _) => "lazy being forced",
        (CONTINUATION, _) => "continuation",
        (LAZY, _) => "lazy",
        (CLOSURE, _) => "closure",
        (OBJECT, _) => "object",
        (FORWARD, _) => "forced lazy",
        (ABSTRACT, _) => "abstract",
        (STRING, _) => "string",
        (FLOAT, _) => "float",
        (FLOAT_ARRAY, _) => "float array",
        (CUSTOM, _) => "custom",
        _ => "empty array",
    };
    memory.text(name)
}

pub(super) fn identifier(operations: Address, layout: &Layout, memory: &Memory) -> Option<String> {
    memory.c_string(Address::new(memory.word(operations.plus(layout.identifier)).ok()?))
}

fn of_custom(operations: Address, layout: &Layout, memory: &Memory) -> String {
    memory.text(match identifier(operations, layout, memory).as_deref() {
        None => "custom",
        Some("_i") => "int32",
        Some("_j") => "int64",
        Some("_n") => "nativeint",
        Some("_chan") => "channel",
        Some(other) if BIGARRAYS.contains(&other) => "bigarray",
        Some(other) => return memory.text(format_args!("custom({other})")),
    })
}
