//! Fields as short texts, for labels. Nothing is forced.

use super::layout::*;
use super::{Cache, Ocaml};
use crate::graph::LONGEST_LABEL;
use crate::memory::{Address, Memory};
use crate::model::{Kind, Runtime};

/// More than a label's characters of any width, so that a cut shows.
const MOST_BYTES: usize = 4 * (LONGEST_LABEL + 1);

impl Ocaml {
    pub(super) fn text_of_field(&self, memory: &Memory, block: Address, number: u32) -> Option<String> {
        let header = self.header(&mut Cache::default(), memory, block).ok()?;
        let (offset, has_values) = (8 * u64::from(number), matches!(header.kind, Kind::Record | Kind::Array));
        let word = memory.word(block.plus((offset + 8 < header.bytes).then_some(offset)?)).ok()?;
        match header.type_key {
            FLOAT_ARRAY => Some(memory.text(f64::from_bits(word))),
            _ if !has_values => None,
            _ if word & 1 == 1 => Some(memory.text(word as i64 >> 1)),
            _ => self.text_of_block(memory, self.reference(word)?),
        }
    }

    fn text_of_block(&self, memory: &Memory, block: Address) -> Option<String> {
        let cache = &mut Cache::default();
        let header = self.header(cache, memory, block).ok().filter(|header| header.base().is_none())?;
        let (name, data) =
            (self.type_name(memory, header.type_key), self.payload(cache, memory, block).ok()?);
        let word = || memory.word(data.start).ok();
        Some(match &*name {
            "float" => memory.text(f64::from_bits(word()?)),
            "int64" | "nativeint" => memory.text(word()? as i64),
            "int32" => memory.text(word()? as i32),
            "string" => {
                let length = data.end.get().checked_sub(data.start.get())?;
                let bytes = &mut [0; MOST_BYTES][..length.min(MOST_BYTES as u64) as usize];
                memory.read(data.start, bytes).ok()?;
                memory.text_of_bytes(bytes)
            }
            _ => name,
        })
    }
}
