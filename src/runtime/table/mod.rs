//! A runtime that is declared, not written: for objects laid out by C.
//!
//! A [`Table`] has [`Type`]s, and a type has [`Row`]s. All that they read from a
//! closure is a [`Number`].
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
mod dispatch;
mod keys;
mod number;
mod plan;
mod probe;
mod quick;
mod row;
mod steps;
mod types;

use std::ops::Range;
use std::sync::Arc;

pub use builder::Builder;
use builder::Words;
pub use callbacks::{Description, Report};
pub use check::TableError;
use dispatch::Dispatch;
use hashbrown::HashMap;
use keys::{FIRST_ROW, Key, hint_of_type};
pub use memoffset::span_of;
pub use number::Number;
use plan::Plan;
use probe::{Probe, Window};
use quick::Quick;
pub use row::{Role, Row};
use steps::Current;
pub use types::Type;

use crate::memory::{Address, Memory};
use crate::model::{Fault, Header, Hint, Runtime, Visitor};

/// How many interior types in a row an address may lead through.
const MOST_MOVES: usize = 4;

/// The [`Runtime`] that a [`Builder`] declared. Clones are cheap.
#[derive(Clone, Debug)]
pub struct Table {
    words: Words,
    plans: Arc<[Plan]>,
    quicks: Arc<[Quick]>,
    tags: Option<Arc<(Probe, Dispatch)>>,
    hints: Arc<HashMap<String, Hint>>,
    /// With no tags, the index of the type that goes without saying, or of none.
    usual: u16,
}

/// What a [`Table`] keeps during one walk.
#[derive(Debug, Default)]
pub struct Cache {
    on: Current,
    /// What the slow path found. Returning it would take the short path's header through memory too.
    slow_header: Option<Header>,
}

impl Table {
    /// Begins a table in which every word but 0 is a pointer.
    pub fn builder() -> Builder {
        Builder::new()
    }

    fn compile(Builder { words, tag, types }: Builder) -> Self {
        let hints: HashMap<_, _> = types
            .iter()
            .enumerate()
            .map(|(index, found)| (found.name.clone(), hint_of_type(index)))
            .collect();
        let tags = tag.map(|tag| Arc::new((Probe::new(tag, Window::default()), Dispatch::new(&types))));
        let has_pointers =
            |found: &Type| types.len() == 1 || !found.rows.is_empty() || found.list_pointers.is_some();
        let mut candidates =
            (0..).zip(&types).filter(|(_, found)| has_pointers(found)).map(|(index, _)| index);
        let usual = candidates.next().filter(|_| candidates.next().is_none()).unwrap_or(u16::MAX);
        let (plans, quicks): (Vec<_>, Vec<_>) =
            types.into_iter().map(|found| Plan::new(found, |name| hints[name])).unzip();
        Self { words, plans: plans.into(), quicks: quicks.into(), tags, hints: Arc::new(hints), usual }
    }

    #[inline(always)]
    fn select(&self, on: &Current, memory: &Memory, hint: Hint) -> Result<u16, Fault> {
        match (hint, &self.tags) {
            (Hint::NONE, Some(tags)) => self.select_by_tag(tags, on, memory),
            (Hint::NONE, None) => Ok(self.usual),
            (Hint(number), _) => Ok(number - 1),
        }
    }

    #[inline(never)]
    fn select_by_tag(
        &self,
        (tag, dispatch): &(Probe, Dispatch),
        on: &Current,
        memory: &Memory,
    ) -> Result<u16, Fault> {
        let tag = tag.read(&on.view, memory)?;
        for &index in dispatch.candidates(tag) {
            if self.plans[usize::from(index)].condition.holds(&on.view, memory)? {
                return Ok(index);
            }
        }
        Err(Fault::unknown_header(tag))
    }

    #[inline(never)]
    fn decode_slowly(&self, Cache { on, slow_header }: &mut Cache, memory: &Memory) -> Result<(), Fault> {
        let (start, mut hint, mut distance) = (on.view.address, Hint::NONE, 0);
        for _ in 0..=MOST_MOVES {
            let plan = self.plans.get(usize::from(on.type_index)).ok_or(Fault::UNKNOWN_TYPE)?;
            let Some(interior) = &plan.interior else {
                // A link that is its struct's first member lies where the struct does.
                let has_moved = on.view.address != start;
                *slow_header = Some(if has_moved {
                    Header::interior_of(on.view.address, hint)
                } else {
                    plan.header(on, memory)?
                });
                return Ok(());
            };
            distance = interior.read(&on.view, memory)?;
            hint = plan.declared.base.as_deref().map_or(Hint::NONE, |name| self.hint_for(name));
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

    fn hint_for(&self, type_name: &str) -> Hint {
        self.hints.get(type_name).copied().unwrap_or(Hint::OTHER)
    }

    fn header(&self, cache: &mut Cache, memory: &Memory, address: Address) -> Result<Header, Fault> {
        self.hinted_header(cache, memory, address, Hint::NONE)
    }

    #[inline(always)]
    fn hinted_header(
        &self,
        cache: &mut Cache,
        memory: &Memory,
        address: Address,
        hint: Hint,
    ) -> Result<Header, Fault> {
        cache.on.view.address = address;
        let index = self.select(&cache.on, memory, hint)?;
        cache.on.type_index = index;
        let header = match self
            .quicks
            .get(usize::from(index))
            .and_then(|quick| quick.header(index, &mut cache.on.view, memory))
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
        let quick = &self.quicks[usize::from(on.type_index)];
        for step in &quick.steps {
            step.run(self, &on.view, visitor);
        }
        if quick.has_other_pointers {
            return self.plans[usize::from(on.type_index)].other_pointers(self, on, memory, visitor);
        }
        Ok(())
    }

    /// A table does not say which of a closure's other bytes are data, so this
    /// is all of one that has no pointers.
    fn payload(
        &self,
        Cache { on, .. }: &mut Cache,
        _: &Memory,
        address: Address,
    ) -> Result<Range<Address>, Fault> {
        let declared = &self.plans[usize::from(on.type_index)].declared;
        let is_all_data = declared.rows.is_empty() && declared.list_pointers.is_none();
        Ok(address..address.plus(if is_all_data { on.bytes - u64::from(declared.prefix) } else { 0 }))
    }

    fn type_name(&self, memory: &Memory, type_key: u64) -> String {
        let key = Key(type_key);
        let declared = self.plans.get(key.index()).map_or("unknown", |plan| &plan.declared.name);
        let own = || if key.is_buffer() { format!("{declared} buffer") } else { declared.to_owned() };
        key.name().and_then(|name| memory.name(name)).unwrap_or_else(own)
    }

    fn field_name(&self, _: &Memory, type_key: u64, number: u32) -> Option<String> {
        let declared = &self.plans.get(Key(type_key).index())?.declared;
        match number.checked_sub(FIRST_ROW) {
            Some(row) => Some(declared.rows.get(row as usize)?.name.clone()),
            None => declared.name_field.as_ref()?(number),
        }
    }
}
