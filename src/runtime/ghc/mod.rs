//! The heap of a program compiled by GHC.
//!
//! Haskell programs use this through the `heapwalk` package, whose C files
//! supply the [`Entry`] list and hold the collector still.

mod body;
mod closure_type;
mod frames;
mod heap_span;
mod info;
mod layout;
mod names;
mod pointers;
mod records;
mod symbols;
mod type_keys;
mod values;

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use body::Decoded;
use heap_span::{HeapSpan, KnownSpan};
use info::{Infos, Plan};
use layout::Layout;
use records::Record;
pub use records::RecordField;
use symbols::Binding;

pub use super::entries::{Entry, LayoutError};
use crate::graph::haskell::OF;
use crate::memory::{Address, Head, Memory};
pub use crate::model::{CodeAt, CodeNames};
use crate::model::{Fault, Field, Header, Location, Runtime, Visitor};

const TAG_MASK: u64 = 7;

#[inline(always)]
fn untag(word: u64) -> Address {
    Address::new(word & !TAG_MASK)
}

type Locator = dyn Fn(&Memory, Address) -> Option<Location> + Send + Sync;

/// Opens the program's symbols, for one graph.
pub type OpenSymbols = fn() -> Option<Box<dyn CodeNames>>;

/// The [`Runtime`] for GHC. Clones are cheap. Roots must have their tag bits cleared.
#[derive(Clone)]
pub struct Ghc {
    shared: Arc<Shared>,
    locator: Option<Arc<Locator>>,
    open_symbols: Option<OpenSymbols>,
    records: Arc<Vec<Record>>,
    is_paused: bool,
}

#[derive(Debug)]
struct Shared {
    layout: Layout,
    heap: HeapSpan,
}

impl Ghc {
    /// A decoder for the runtime that `entries` describe.
    pub fn new(entries: &[Entry<'_>]) -> Result<Self, LayoutError> {
        let shared = Arc::new(Shared { layout: Layout::new(entries)?, heap: HeapSpan::new() });
        Ok(Self { shared, locator: None, open_symbols: None, records: Arc::default(), is_paused: false })
    }

    /// Says whether every Haskell thread is stopped during walks, with its stack
    /// pointer saved. Only then are threads entered.
    pub fn set_paused(&mut self, is_paused: bool) {
        self.is_paused = is_paused;
    }

    /// Sets what gives the source location of an info pointer. It is called
    /// only by [`Walker::finish`](crate::Walker::finish), so it may take locks.
    pub fn set_locator(
        &mut self,
        locator: impl Fn(&Memory, Address) -> Option<Location> + Send + Sync + 'static,
    ) {
        self.locator = Some(Arc::new(locator));
    }

    /// Makes graphs name thunks, functions and top-level constants after their code, as in `THUNK of Main.render`.
    pub fn set_symbols(&mut self, open: OpenSymbols) {
        self.open_symbols = Some(open);
    }

    /// Tells the fields of a constructor, which is spelled `unit:Module.Constructor`.
    pub fn name_fields(&mut self, constructor: String, fields: Vec<RecordField>) {
        let records = Arc::make_mut(&mut self.records);
        records.retain(|record| record.constructor != constructor);
        records.push(Record { constructor, fields });
    }

    /// The header of the closure that was decoded last.
    #[cold]
    fn decoded_header(&self, cache: &mut Cache, memory: &Memory, address: Address) -> Header {
        let mut header = cache.decoded.header();
        if self.open_symbols.is_some() {
            let key = self.decoder(&mut cache.infos, memory).borrowed_key(address, &cache.decoded);
            header.type_key = key.unwrap_or(header.type_key);
        }
        header
    }

    /// The name and location of a type whose closures run code of their own.
    fn describe_code(&self, memory: &Memory, type_key: u64, code: CodeAt<'_>) -> (String, Option<Location>) {
        let name = self.type_name(memory, type_key);
        let by_debug_information = || code.line.map(|(file, line)| Location::new(memory.text(file), line));
        (
            Binding::of(&code)
                .map(|binding| memory.text(format_args!("{name}{OF}{binding}")))
                .unwrap_or(name),
            self.location(memory, type_key).or_else(by_debug_information),
        )
    }

    fn decoder<'a>(&'a self, infos: &'a mut Infos, memory: &'a Memory) -> Decoder<'a> {
        Decoder { layout: &self.shared.layout, infos, memory, is_paused: self.is_paused }
    }

    /// Decodes any closure into the cache. Returns whether it is on the heap.
    #[cold]
    fn decode(&self, cache: &mut Cache, memory: &Memory, address: Address) -> Result<bool, Fault> {
        cache.infos.tells_calls_apart = self.open_symbols.is_some();
        cache.decoded = self.decoder(&mut cache.infos, memory).decode(address)?;
        Ok(self.shared.heap.contains(address, &mut cache.heap, &self.shared.layout.blocks, memory))
    }

    #[cold]
    fn any_pointers(
        &self,
        cache: &mut Cache,
        memory: &Memory,
        address: Address,
        visitor: &mut impl Visitor,
    ) -> Result<(), Fault> {
        self.decoder(&mut cache.infos, memory).pointers(address, &cache.decoded, visitor)
    }
}

impl fmt::Debug for Ghc {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Ghc").field("is_paused", &self.is_paused).finish_non_exhaustive()
    }
}

/// What [`Ghc`] keeps during one walk.
#[derive(Debug, Default)]
pub struct Cache {
    heap: KnownSpan,
    plan: Plan,
    /// The last closure, if it was ordinary.
    head: Head,
    /// The last closure, if it was not.
    decoded: Decoded,
    infos: Infos,
}

/// All that decoding any closure needs.
struct Decoder<'a> {
    layout: &'a Layout,
    infos: &'a mut Infos,
    memory: &'a Memory,
    is_paused: bool,
}

impl Runtime for Ghc {
    type Cache = Cache;

    #[inline(always)]
    fn alignment(&self) -> u64 {
        8
    }

    #[inline(always)]
    fn reference(&self, word: u64) -> Option<Address> {
        Some(untag(word))
    }

    /// Nearly every closure is small, of a type seen before, and on the heap.
    /// One guarded call then reads all that is needed of it.
    #[inline(always)]
    fn header(&self, cache: &mut Cache, memory: &Memory, address: Address) -> Result<Header, Fault> {
        if cache.heap.contains(address) && memory.first_words(address, &mut cache.head) {
            if let Some(ordinary) = cache.infos.ordinary(cache.head[0]) {
                cache.plan = ordinary.plan;
                return Ok(Header::new(ordinary.kind, cache.head[0], ordinary.bytes.into()));
            }
        }
        let is_on_heap = self.decode(cache, memory, address)?;
        cache.plan = Plan::NOT_ORDINARY;
        let header = self.decoded_header(cache, memory, address);
        Ok(if is_on_heap { header } else { header.into_static() })
    }

    #[inline(always)]
    fn pointers(
        &self,
        cache: &mut Cache,
        memory: &Memory,
        address: Address,
        visitor: &mut impl Visitor,
    ) -> Result<(), Fault> {
        let Plan { bits, first_word } = cache.plan;
        if bits == 0 {
            return Ok(());
        }
        if bits == Plan::NOT_ORDINARY.bits {
            return self.any_pointers(cache, memory, address, visitor);
        }
        // A test for each word, not an index from the table: the processor then
        // loads the next closure without waiting for this one's type.
        macro_rules! visit_words {
            ($($word:literal)*) => {$(
                if bits & (1 << $word) != 0 {
                    visitor.pointer(Field::numbered(u8::wrapping_sub($word, first_word).into()), untag(cache.head[$word]));
                }
            )*};
        }
        visit_words!(1 2 3 4 5);
        if bits & Plan::HAS_SRT != 0 && visitor.follows_code() {
            pointers::visit_srt(cache.infos.get(cache.head[0], &self.shared.layout, memory)?.srt, visitor);
        }
        Ok(())
    }

    fn payload(&self, cache: &mut Cache, memory: &Memory, address: Address) -> Result<Range<Address>, Fault> {
        Ok(self.decoder(&mut cache.infos, memory).decode(address)?.payload(address))
    }

    fn type_name(&self, memory: &Memory, type_key: u64) -> String {
        let layout = &self.shared.layout;
        type_keys::info_of(type_key, layout, memory)
            .map_or_else(|| memory.text("unloaded code"), |info| names::of_type(&info, layout, memory))
    }

    fn field_name(&self, memory: &Memory, type_key: u64, number: u32) -> Option<String> {
        let layout = &self.shared.layout;
        let info = type_keys::info_of(type_key, layout, memory)?;
        let name = names::of_record_field(&info, number, &self.records, layout, memory);
        name.or_else(|| names::of_field(&info, number, layout, memory)).map(|name| memory.text(name))
    }

    fn field_text(&self, memory: &Memory, closure: Address, number: u32) -> Option<String> {
        self.decoder(&mut Infos::default(), memory).field_text(closure, number)
    }

    fn location(&self, memory: &Memory, type_key: u64) -> Option<Location> {
        self.locator.as_ref()?(memory, Address::new(type_keys::code_of(type_key)))
    }

    fn type_describer(&self, memory: &Memory) -> impl FnMut(u64) -> (String, Option<Location>) {
        // Most graphs have only data, and then no file is read.
        let mut symbols = None;
        move |type_key| {
            let info_pointer = type_keys::code_of(type_key);
            let has_code = |_: &OpenSymbols| {
                info::read(info_pointer, &self.shared.layout, memory)
                    .is_some_and(|info| info.closure_type.has_own_code())
            };
            let symbols =
                self.open_symbols.filter(has_code).and_then(|open| symbols.get_or_insert_with(open).as_mut());
            match symbols.and_then(|symbols| symbols.code_at(info_pointer)) {
                Some(code) => self.describe_code(memory, type_key, code),
                None => (self.type_name(memory, type_key), self.location(memory, type_key)),
            }
        }
    }
}
