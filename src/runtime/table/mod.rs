//! A runtime that is declared, not written: for objects laid out by C.
//!
//! A [`Table`] has [`Type`]s, and a type has [`Row`]s. All that they read from an
//! object is a [`Number`].
//!
//! ```
//! use heapwalk::table::{Row, Table, Type, span_of};
//! use heapwalk::{Address, Walker};
//!
//! #[repr(C)]
//! struct Node {
//!     name: *const std::ffi::c_char,
//!     left: *const Node,
//!     right: *const Node,
//! }
//!
//! let node = Type::new("Node")
//!     .bytes(size_of::<Node>())
//!     .row(Row::pointer("name", span_of!(Node, name)).target("text"))
//!     .row(Row::span("children", span_of!(Node, left..=right)).target("Node"));
//! let table = Table::builder().with(node).with(Type::new("text").c_string()).build()?;
//!
//! # if cfg!(not(all(target_os = "linux", target_pointer_width = "64"))) { return Ok(()) }
//! let name = c"leaf".to_owned();
//! let leaf = Box::new(Node { name: name.as_ptr(), left: std::ptr::null(), right: std::ptr::null() });
//! let top = Box::new(Node { name: std::ptr::null(), left: std::ptr::null(), right: &*leaf });
//!
//! let graph = Walker::new(table).capture([Address::from(&raw const *top)]);
//! assert_eq!(graph.size().bytes(), 24 + 24 + 5);
//! let text = graph.node_at(name.as_ptr().into()).unwrap();
//! assert_eq!(text.path().to_string(), "root -> Node\n[1] -> Node\nname -> text");
//! # Ok::<(), heapwalk::table::TableError>(())
//! ```

mod builder;
mod callbacks;
mod check;
mod compiled_row;
mod compiled_type;
mod dispatch;
mod keys;
mod number;
mod number_reader;
mod row;
mod short_path;
mod types;

use std::ops::Range;
use std::sync::Arc;

pub use builder::Builder;
use builder::PointerTags;
pub use callbacks::{Description, Report};
pub use check::TableError;
use compiled_row::CurrentObject;
use compiled_type::CompiledType;
use dispatch::Dispatch;
use hashbrown::{HashMap, HashSet};
use keys::{FIRST_ROW, Key};
pub use memoffset::span_of;
pub use number::Number;
use number_reader::{NumberReader, Window};
pub use row::{Role, Row};
use short_path::ShortPath;
pub use types::Type;

use crate::memory::{Address, Memory};
use crate::model::{Fault, Header, Runtime, TypeHint, Visitor};

/// How many interior types in a row an address may lead through.
const MOST_MOVES: usize = 4;

/// The [`Runtime`] that a [`Builder`] declared. Clones are cheap.
#[derive(Clone, Debug)]
pub struct Table {
    words: PointerTags,
    compiled: Arc<[CompiledType]>,
    short_paths: Arc<[ShortPath]>,
    tags: Option<Arc<(NumberReader, Dispatch)>>,
    hints: Arc<HashMap<String, TypeHint>>,
    /// With no tags, the index of the type that goes without saying, or of none.
    usual: u16,
    common_hint_count: u16,
    /// Whether some name may lie in the heap, or comes from a callback.
    has_live_names: bool,
}

/// What a [`Table`] keeps during one walk.
#[derive(Debug, Default)]
pub struct Cache {
    on: CurrentObject,
    /// What the slow path found. Returning it would take the short path's header through memory too.
    slow_header: Option<Header>,
}

impl Table {
    /// Begins a table in which every word but 0 is a pointer.
    pub fn builder() -> Builder {
        Builder::new()
    }

    fn compile(Builder { words, tag, mut types }: Builder) -> Self {
        // The types that hints lead to come first, since small numbers keep a walk's marks narrow.
        let named =
            types.iter().flat_map(|found| found.rows.iter().map(|row| &row.target).chain([&found.base]));
        let targets: HashSet<_> = named.flatten().cloned().collect();
        let needs_hint =
            |found: &Type| targets.contains(&found.name) || found.tags.is_none() && types.len() > 1;
        let (hinted, others): (Vec<_>, Vec<_>) = types.iter().partition(|found| needs_hint(found));
        let common_hint_count = hinted.len() as u16;
        let names = hinted.into_iter().chain(others).map(|found| found.name.clone());
        let hints: HashMap<_, _> = names.zip((0..).map(TypeHint::numbered)).collect();
        let index_of = |found: &Type| hints[&found.name].number().unwrap_or_default();
        let tags = tag.map(|tag| {
            Arc::new((NumberReader::new(tag, Window::default()), Dispatch::new(&types, index_of)))
        });
        types.sort_by_cached_key(index_of);

        let has_pointers =
            |found: &Type| types.len() == 1 || !found.rows.is_empty() || found.list_pointers.is_some();
        let mut candidates =
            (0..).zip(&types).filter(|(_, found)| has_pointers(found)).map(|(index, _)| index);
        let usual = candidates.next().filter(|_| candidates.next().is_none()).unwrap_or(u16::MAX);
        let has_live_names = (types.iter()).any(|found| {
            found.name_address.is_some() || found.describe.is_some() || found.name_field.is_some()
        });
        let (compiled, short_paths): (Vec<_>, Vec<_>) =
            types.into_iter().map(|found| CompiledType::new(found, |name| hints[name])).unzip();
        Self {
            words,
            compiled: compiled.into(),
            short_paths: short_paths.into(),
            tags,
            hints: Arc::new(hints),
            usual,
            common_hint_count,
            has_live_names,
        }
    }

    #[inline(always)]
    fn select(&self, on: &CurrentObject, memory: &Memory, hint: TypeHint) -> Result<u16, Fault> {
        match (hint.number(), &self.tags) {
            (None, Some(tags)) => self.select_by_tag(tags, on, memory),
            (None, None) => Ok(self.usual),
            (Some(index), _) => Ok(index),
        }
    }

    #[inline(never)]
    fn select_by_tag(
        &self,
        (tag, dispatch): &(NumberReader, Dispatch),
        on: &CurrentObject,
        memory: &Memory,
    ) -> Result<u16, Fault> {
        let tag = tag.read(&on.view, memory)?;
        for &index in dispatch.candidates(tag) {
            if self.compiled[usize::from(index)].condition.holds(&on.view, memory)? {
                return Ok(index);
            }
        }
        Err(Fault::unknown_header(tag))
    }

    #[inline(never)]
    fn decode_slowly(&self, Cache { on, slow_header }: &mut Cache, memory: &Memory) -> Result<(), Fault> {
        let (start, mut hint, mut distance) = (on.view.address, TypeHint::NONE, 0);
        for _ in 0..=MOST_MOVES {
            let compiled = self.compiled.get(usize::from(on.type_index)).ok_or(Fault::UNKNOWN_TYPE)?;
            let Some(interior) = &compiled.interior else {
                // A link that is its struct's first member lies where the struct does.
                let has_moved = on.view.address != start;
                *slow_header = Some(if has_moved {
                    Header::hinted_interior(on.view.address, hint)
                } else {
                    compiled.header(on, memory)?
                });
                return Ok(());
            };
            distance = interior.read(&on.view, memory)?;
            hint = compiled.declared.base.as_deref().map_or(TypeHint::NONE, |name| self.hint_for(name));
            on.view.address = on.view.address.minus(distance);
            on.type_index = self.select(on, memory, hint)?;
        }
        Err(Fault::bad_length(distance))
    }
}

impl Runtime for Table {
    type Cache = Cache;
    const HAS_HINTS: bool = true;

    #[inline(always)]
    fn alignment(&self) -> u64 {
        self.words.alignment
    }

    #[inline(always)]
    fn reference(&self, word: u64) -> Option<Address> {
        self.words.address(word).map(Address::new)
    }

    fn names_outlive_pause(&self) -> bool {
        !self.has_live_names
    }

    fn common_hint_count(&self) -> u16 {
        self.common_hint_count
    }

    fn hint_for(&self, type_name: &str) -> TypeHint {
        self.hints.get(type_name).copied().unwrap_or(TypeHint::UNKNOWN)
    }

    fn header(&self, cache: &mut Cache, memory: &Memory, address: Address) -> Result<Header, Fault> {
        self.hinted_header(cache, memory, address, TypeHint::NONE)
    }

    #[inline(always)]
    fn hinted_header(
        &self,
        cache: &mut Cache,
        memory: &Memory,
        address: Address,
        hint: TypeHint,
    ) -> Result<Header, Fault> {
        cache.on.view.address = address;
        let index = self.select(&cache.on, memory, hint)?;
        cache.on.type_index = index;
        let header = match self
            .short_paths
            .get(usize::from(index))
            .and_then(|short_path| short_path.header(index, &mut cache.on.view, memory))
        {
            Some(header) => header,
            None => {
                self.decode_slowly(cache, memory)?;
                cache.slow_header.ok_or(Fault::UNKNOWN_TYPE)?
            }
        };
        cache.on.bytes = header.bytes;
        Ok(header)
    }

    #[inline(always)]
    fn pointers(
        &self,
        Cache { on, .. }: &mut Cache,
        memory: &Memory,
        _: Address,
        visitor: &mut impl Visitor,
    ) -> Result<(), Fault> {
        let &ShortPath { ref rows, has_other_pointers, .. } = &self.short_paths[usize::from(on.type_index)];
        for row in rows {
            row.run(self, &on.view, visitor);
        }
        if has_other_pointers {
            return self.compiled[usize::from(on.type_index)].other_pointers(self, on, memory, visitor);
        }
        Ok(())
    }

    /// A table does not say which of an object's other bytes are data, so this
    /// is all of one that has no pointers.
    fn payload(
        &self,
        Cache { on, .. }: &mut Cache,
        _: &Memory,
        address: Address,
    ) -> Result<Range<Address>, Fault> {
        let declared = &self.compiled[usize::from(on.type_index)].declared;
        let is_all_data = declared.rows.is_empty() && declared.list_pointers.is_none();
        Ok(address..address.plus(if is_all_data { on.bytes - u64::from(declared.prefix) } else { 0 }))
    }

    fn type_name(&self, memory: &Memory, type_key: u64) -> String {
        let key = Key(type_key);
        let declared = self.compiled.get(key.index()).map_or("unknown", |compiled| &compiled.declared.name);
        let own = || memory.text(format_args!("{declared}{}", if key.is_buffer() { " buffer" } else { "" }));
        key.name().and_then(|name| memory.c_string(name)).unwrap_or_else(own)
    }

    fn field_name(&self, memory: &Memory, type_key: u64, number: u32) -> Option<String> {
        let declared = &self.compiled.get(Key(type_key).index())?.declared;
        match number.checked_sub(FIRST_ROW) {
            Some(row) => Some(memory.text(&declared.rows.get(row as usize)?.name)),
            None => declared.name_field.as_ref()?(memory, number),
        }
    }
}
