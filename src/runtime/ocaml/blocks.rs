//! Decodes any block. The small and ordinary ones do not come here.

use std::ops::Range;

use super::bigarray::BufferSize;
use super::layout::*;
use super::names::{self, BIGARRAYS, EPHEMERON, MOST_FIELDS, key};
use super::stacks::ToVisitor;
use super::{Cache, Ocaml, Region};
use crate::memory::{Address, Memory};
use crate::model::{Fault, Field, Header, Kind, Runtime, Visitor};

/// What the header of the last block said.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Block {
    tag: u64,
    fields: u64,
    type_key: u64,
}

impl Block {
    #[inline(always)]
    pub(super) fn is_plain_data(&self) -> bool {
        (STRING..=FLOAT_ARRAY).contains(&self.tag)
    }
}

fn field(block: Address, index: u64) -> Address {
    block.plus(8 * index)
}

impl Ocaml {
    /// `word` is the block's own header.
    #[inline(always)]
    pub(super) fn any_header(
        &self,
        cache: &mut Cache,
        memory: &Memory,
        address: Address,
        word: u64,
    ) -> Result<Header, Fault> {
        let (tag, fields) = (word & 0xff, word >> SIZE_SHIFT & self.layout.size_mask);
        let (kind, type_key) = match tag {
            _ if fields == 0 => (Kind::Array, key(0, 0)),
            INFIX => return Ok(Header::interior(address.minus(8 * fields))),
            FORCING if self.layout.has_effects => (Kind::Thunk, tag),
            CONTINUATION if self.layout.has_effects => (Kind::Stack, tag),
            LAZY => (Kind::Thunk, tag),
            CLOSURE => (Kind::Function, tag),
            OBJECT => (Kind::Record, tag),
            FORWARD => (Kind::Indirection, tag),
            ABSTRACT if self.is_ephemeron(address, fields, memory) => (Kind::Weak, EPHEMERON),
            CUSTOM => (Kind::Bytes, Some(memory.word(address)?).filter(|&at| at >> 16 != 0).unwrap_or(tag)),
            ABSTRACT.. => (Kind::Bytes, tag),
            _ if fields > MOST_FIELDS => (Kind::Array, key(tag, MOST_FIELDS + 1)),
            _ => (Kind::Record, key(tag, fields)),
        };
        cache.block = Block { tag, fields, type_key };
        let header = Header::new(kind, type_key, 8 * (fields + 1)).with_prefix(8);
        Ok(if fields == 0 || self.is_static(address, word, &mut cache.pages) {
            header.into_static()
        } else {
            header
        })
    }

    /// Its tag is that of any abstract block. But the collector links all
    /// ephemerons through their first field.
    #[cold]
    fn is_ephemeron(&self, address: Address, fields: u64, memory: &Memory) -> bool {
        let is_abstract =
            |next: Address| memory.word(next.minus(8)).is_ok_and(|header| header & 0xff == ABSTRACT);
        fields >= EPHEMERON_FIRST_KEY
            && memory
                .word(address)
                .is_ok_and(|link| link == 0 || self.reference(link).is_some_and(is_abstract))
    }

    /// The indexes of the fields that the collector scans.
    #[inline(always)]
    fn scanned(&self, block: Block, memory: &Memory, address: Address) -> Result<Range<u64>, Fault> {
        let first = match block.tag {
            _ if block.fields == 0 => 0,
            CLOSURE if block.fields < 2 => return Err(Fault::bad_length(block.fields)),
            CLOSURE => memory.word(field(address, 1))? << 8 >> 9,
            CONTINUATION if self.layout.has_effects => block.fields,
            ABSTRACT.. => block.fields,
            _ => 0,
        };
        if first > block.fields { Err(Fault::bad_length(first)) } else { Ok(first..block.fields) }
    }

    #[inline(never)]
    pub(super) fn any_pointers(
        &self,
        &mut Cache { block, ref mut pages, .. }: &mut Cache,
        memory: &Memory,
        address: Address,
        visitor: &mut impl Visitor,
    ) -> Result<(), Fault> {
        let scanned = self.scanned(block, memory, address)?;
        match block.tag {
            _ if block.fields == 0 => {}
            CONTINUATION if self.layout.has_effects => {
                self.scan_continuation(memory, address, &mut ToVisitor(visitor))?
            }
            ABSTRACT if block.type_key == EPHEMERON => self.weak_pointers(block, memory, address, visitor)?,
            CUSTOM => self.custom_memory(block.type_key, memory, address, visitor)?,
            _ if scanned.end - scanned.start > MOST_FIELDS => {
                visitor.array(field(address, scanned.start), scanned.end - scanned.start)
            }
            _ => {
                for index in scanned {
                    let target = Address::new(memory.word(field(address, index))?);
                    if target.get() & 1 == 0 && self.region(target, pages) != Region::Foreign {
                        visitor.pointer(Field::numbered(index as u32), target);
                    }
                }
            }
        }
        Ok(())
    }

    /// The datum lives only while the keys do. A graph cannot say that, so it is weak too.
    #[cold]
    fn weak_pointers(
        &self,
        block: Block,
        memory: &Memory,
        address: Address,
        visitor: &mut impl Visitor,
    ) -> Result<(), Fault> {
        for index in EPHEMERON_DATA..block.fields {
            if index % 64 == 0 && visitor.has_enough() {
                break;
            }
            let word =
                Some(memory.word(field(address, index))?).filter(|&word| word != self.layout.ephemeron_none);
            if let Some(target) = word.and_then(|word| self.reference(word)) {
                visitor.weak(
                    index.checked_sub(EPHEMERON_FIRST_KEY).map_or(Field::numbered(0), Field::element),
                    target,
                );
            }
        }
        Ok(())
    }

    /// A finalizer is there to free something, and only a Bigarray says how much.
    #[cold]
    fn custom_memory(
        &self,
        operations: u64,
        memory: &Memory,
        address: Address,
        visitor: &mut impl Visitor,
    ) -> Result<(), Fault> {
        let operations = Address::new(operations);
        if memory.word(operations.plus(self.layout.finalizer))? == 0 {
            return Ok(());
        }
        if names::identifier(operations, &self.layout, memory).is_none_or(|name| !BIGARRAYS.contains(&&*name))
        {
            visitor.external(address, None);
        } else if let Some((start, size)) = self.layout.bigarray.buffer(field(address, 1), memory)? {
            match size {
                BufferSize::Exact(bytes) => visitor.external(start, Some(bytes)),
                BufferSize::Rounded(bytes) => visitor.rounded_external(start, bytes),
                BufferSize::Unknown => visitor.external(start, None),
            }
        }
        Ok(())
    }

    /// The bytes that are no values: for a string, without its padding.
    pub(super) fn data(
        &self,
        block: Block,
        memory: &Memory,
        address: Address,
    ) -> Result<Range<Address>, Fault> {
        let end = field(address, self.scanned(block, memory, address)?.start);
        let mut padding = [0];
        Ok(match block.tag {
            STRING if block.fields > 0 => {
                memory.read(end.minus(1), &mut padding)?;
                address..end.minus(1 + u64::from(padding[0]))
            }
            CUSTOM => field(address, 1)..end,
            _ => address..end,
        })
    }
}
