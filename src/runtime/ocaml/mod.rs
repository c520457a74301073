//! The heap of a program compiled by OCaml.
//!
//! OCaml programs use this through the `heapwalk` package, whose C files supply
//! the [`Entry`] list and keep the collector from running.

mod bigarray;
mod blocks;
mod layout;
mod names;
mod naming;
mod pages;
mod stacks;
mod values;

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use blocks::Block;
use layout::{BLACK, FORCING, Layout, SIZE_SHIFT};
pub use naming::{Clues, Code, CodeNamer, Description, Value};
use pages::HeapPages;

pub use super::entries::{Entry, LayoutError};
use crate::memory::{Address, Head, Memory};
use crate::model::{Fault, Field, Header, Kind, Runtime, Visitor};

/// What OCaml 4's page table says of an address.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Region {
    /// No value lies there. A pointer to it is naked, and counts as an integer.
    Foreign,
    /// The major or the minor heap.
    Heap,
    /// Constants that the compiler laid out.
    Static,
}

type CodeTable = Arc<dyn Fn(Address) -> Option<Address> + Send + Sync>;

/// The [`Runtime`] for OCaml. Clones are cheap. A block's address is its value.
#[derive(Clone)]
pub struct Ocaml {
    layout: Layout,
    page_table: Option<Arc<dyn Fn(Address) -> Region + Send + Sync>>,
    code_table: Option<CodeTable>,
    description: Option<Arc<Description>>,
}

impl Ocaml {
    /// A decoder for the runtime that `entries` describe.
    pub fn new(entries: &[Entry<'_>]) -> Result<Self, LayoutError> {
        Ok(Self { layout: Layout::new(entries)?, page_table: None, code_table: None, description: None })
    }

    /// Sets what is asked about each pointer before it is followed. Without it, a
    /// naked pointer is a gap or is taken for a block.
    pub fn set_page_table(&mut self, lookup: impl Fn(Address) -> Region + Send + Sync + 'static) {
        self.page_table = Some(Arc::new(lookup));
    }

    /// Sets what is asked about the words of a continuation's stack, which is a gap without it. For
    /// a return address it gives the frame's descriptor, and in bytecode any address at all.
    pub fn set_code_table(&mut self, lookup: impl Fn(Address) -> Option<Address> + Send + Sync + 'static) {
        self.code_table = Some(Arc::new(lookup));
    }

    /// Makes a walker gather [`Clues`], from which a graph gets its names. No walk looks at it.
    pub fn set_description(&mut self, description: Arc<Description>) {
        self.description = Some(description);
    }

    /// In OCaml 4 the collector makes blocks of the heap black too.
    #[inline(always)]
    fn is_static(&self, address: Address, header: u64, pages: &mut HeapPages) -> bool {
        header & BLACK == BLACK && (self.layout.has_effects || self.region(address, pages) == Region::Static)
    }

    #[inline(always)]
    fn region(&self, address: Address, pages: &mut HeapPages) -> Region {
        let Some(lookup) = self.page_table.as_ref().filter(|_| !pages.contains(address)) else {
            return Region::Heap;
        };
        let region = lookup(address);
        if region == Region::Heap {
            pages.add(address);
        }
        region
    }
}

impl fmt::Debug for Ocaml {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Ocaml").field("layout", &self.layout).finish_non_exhaustive()
    }
}

/// What [`Ocaml`] keeps during one walk.
#[derive(Debug, Default)]
pub struct Cache {
    /// The last block and its number of fields, if it was small and ordinary. Otherwise 0.
    head: Head,
    fields_in_head: u64,
    block: Block,
    pages: HeapPages,
}

impl Runtime for Ocaml {
    type Cache = Cache;
    /// The two ends of what `header` reads.
    const PREFETCH_OFFSETS: &'static [i64] = &[-8, 32];

    #[inline(always)]
    fn alignment(&self) -> u64 {
        8
    }

    #[inline(always)]
    fn reference(&self, word: u64) -> Option<Address> {
        let is_value =
            |address| self.page_table.as_ref().is_none_or(|lookup| lookup(address) != Region::Foreign);
        Some(Address::new(word)).filter(|&address| word & 1 == 0 && is_value(address))
    }

    /// Nearly every block is a record of up to five fields. One guarded call
    /// reads it whole, if that stays within its page.
    #[inline(always)]
    fn header(&self, cache: &mut Cache, memory: &Memory, address: Address) -> Result<Header, Fault> {
        let start = address.get().wrapping_sub(8);
        let has_head = start % 4096 <= 4096 - size_of::<Head>() as u64
            && memory.first_words(Address::new(start), &mut cache.head);
        let word = if has_head { cache.head[0] } else { memory.word(Address::new(start))? };
        let (tag, fields) = (word & 0xff, word >> SIZE_SHIFT & self.layout.size_mask);
        if has_head
            && tag < FORCING
            && (1..=5).contains(&fields)
            && !self.is_static(address, word, &mut cache.pages)
        {
            cache.fields_in_head = fields;
            return Ok(Header::new(Kind::Record, names::key(tag, fields), 8 * (fields + 1)).with_prefix(8));
        }
        cache.fields_in_head = 0;
        self.any_header(cache, memory, address, word)
    }

    #[inline(always)]
    fn pointers(
        &self,
        cache: &mut Cache,
        memory: &Memory,
        address: Address,
        visitor: &mut impl Visitor,
    ) -> Result<(), Fault> {
        if cache.fields_in_head == 0 {
            return match cache.block.is_plain_data() {
                true => Ok(()),
                false => self.any_pointers(cache, memory, address, visitor),
            };
        }
        for (index, &word) in (0..).zip(&cache.head[1..]).take(cache.fields_in_head as usize) {
            if word & 1 == 0 && self.region(Address::new(word), &mut cache.pages) != Region::Foreign {
                visitor.pointer(Field::numbered(index), Address::new(word));
            }
        }
        Ok(())
    }

    fn payload(&self, cache: &mut Cache, memory: &Memory, address: Address) -> Result<Range<Address>, Fault> {
        if cache.fields_in_head > 0 { Ok(address..address) } else { self.data(cache.block, memory, address) }
    }

    fn type_name(&self, memory: &Memory, type_key: u64) -> String {
        names::of_type(type_key, &self.layout, memory)
    }

    fn field_text(&self, memory: &Memory, block: Address, number: u32) -> Option<String> {
        self.text_of_field(memory, block, number)
    }

    fn field_name(&self, memory: &Memory, type_key: u64, _: u32) -> Option<String> {
        (type_key == names::EPHEMERON).then(|| memory.text("data"))
    }
}
