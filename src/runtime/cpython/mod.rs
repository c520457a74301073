//! The objects of CPython 3.10 to 3.14.
//!
//! The package in `bindings/python` gives the layout, and holds the interpreter's lock during a walk.

mod class;
mod dicts;
mod extensions;
mod frames;
mod known;
mod layout;
mod names;
mod numpy;
mod pointers;
mod reader;
mod roots;
mod sizes;

use std::fmt;
use std::sync::Arc;

use class::{Class, Classes, Shape};
use layout::{Layout, TYPE};
use names::{Owner, Scopes, TypeKey};
use pointers::Pointers;
use reader::{Object, Reader, Result};
use sizes::Contents;

pub use super::entries::{Entry, LayoutError};
use crate::memory::{Address, Memory};
use crate::model::{CountingRuntime, Fault, GapReason, Header, Kind, Location, Runtime, Visitor};

/// The numbers of fields that are no word of the object: its `__dict__`, and the attributes that need none.
const DICT: u32 = 1 << 20;
const FIRST_ATTRIBUTE: u32 = DICT + 1;

/// What only the running interpreter can tell.
pub trait Interpreter: Send + Sync {
    /// Gives `each` what the `tp_traverse` of `class` finds in its instance, until it returns false.
    fn traverse(&self, object: Address, class: Address, each: &mut dyn FnMut(Address) -> bool);

    /// Whether tracemalloc is on.
    fn is_tracing(&self) -> bool;

    /// Gives `each` the file, as a string object, and the line of the calls that allocated a block, the outermost first.
    fn allocation_stack(&self, block: Address, each: &mut dyn FnMut(Address, u32));
}

/// The [`Runtime`] of CPython. The address of an object is its `id`.
#[derive(Clone)]
pub struct Cpython {
    layout: Layout,
    interpreter: Option<Arc<dyn Interpreter>>,
    is_whole_heap: bool,
}

impl Cpython {
    /// A decoder for the interpreter that `entries` describe.
    pub fn new(entries: &[Entry<'_>]) -> std::result::Result<Self, LayoutError> {
        Ok(Self { layout: Layout::new(entries)?, interpreter: None, is_whole_heap: false })
    }

    /// Without one, an object of a type that only its `tp_traverse` explains is a gap.
    pub fn set_interpreter(&mut self, interpreter: impl Interpreter + 'static) {
        self.interpreter = Some(Arc::new(interpreter));
    }

    /// In the whole heap, modules, classes, code and immortal objects count as any other, since they can leak too.
    pub fn set_whole_heap(&mut self, is_whole_heap: bool) {
        self.is_whole_heap = is_whole_heap;
    }

    #[inline(always)]
    fn reader<'r>(&'r self, memory: &'r Memory) -> Reader<'r> {
        Reader { layout: &self.layout, memory }
    }

    fn traverse(&self, object: Address, class: Address, each: &mut dyn FnMut(Address) -> bool) -> Result<()> {
        self.interpreter.as_ref().ok_or(GapReason::UnknownSize)?.traverse(object, class, each);
        Ok(())
    }

    /// `None` if it is immortal.
    #[inline(always)]
    fn count_in(&self, first_word: u64) -> Option<u64> {
        if self.layout.minor < 12 { Some(first_word) } else { u64::try_from(first_word as i32).ok() }
    }
}

impl fmt::Debug for Cpython {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Cpython").field("layout", &self.layout).finish_non_exhaustive()
    }
}

/// What [`Cpython`] keeps during one walk.
#[derive(Debug, Default)]
pub struct Cache {
    classes: Classes,
    scopes: Scopes,
    /// The rest is of the last object.
    object: Object,
    is_leaf: bool,
    class: usize,
    contents: Contents,
    is_static: bool,
}

#[inline(always)]
fn kind_of(class: &Class) -> Kind {
    match class.shape {
        Shape::Str | Shape::Bytes | Shape::ByteArray => Kind::Bytes,
        Shape::Tuple | Shape::List | Shape::Dict | Shape::Set => Kind::Array,
        Shape::Function => Kind::Function,
        Shape::Cell => Kind::Variable,
        Shape::Class | Shape::Module | Shape::Code => Kind::Internal,
        Shape::Frame | Shape::Generator => Kind::Stack,
        _ => Kind::Record,
    }
}

impl Cpython {
    /// Most objects are ASCII strings or floats, which need no class and have no pointers.
    #[inline(always)]
    fn header_of_leaf(&self, object: &Object) -> Option<Header> {
        let (layout, &[first_word, class, length, _, state, _]) = (&self.layout, object.head()?);
        self.count_in(first_word).filter(|&count| count > 0)?;
        let short_form = layout.str_is_compact | layout.str_is_ascii;
        if class == layout.str_class && state & short_form == short_form && length >> 32 == 0 {
            Some(Header::new(Kind::Bytes, class, layout.ascii_bytes + length + 1))
        } else {
            (class == layout.float_class).then(|| Header::new(Kind::Record, class, layout.float_bytes))
        }
    }

    #[inline(never)]
    fn any_header(&self, cache: &mut Cache, memory: &Memory) -> Result<Header> {
        let (reader, object) = (self.reader(memory), &cache.object);
        let address = object.address;
        let (count, class) = (self.count_in(reader.member(object, 0)?), reader.member(object, TYPE)?);
        // It has been freed, so its `tp_traverse` must not run.
        if count == Some(0) {
            return Err(Fault::unknown_header(class));
        }
        cache.class = cache.classes.index_of(reader, Address::new(class))?;
        let class = cache.classes.get(cache.class);
        let (own, apart) = reader.bytes(class, object, &mut cache.contents)?;

        let (mut key, mut is_static) = (TypeKey::Instance { class: class.address }, count.is_none());
        match class.shape {
            Shape::Class | Shape::Module | Shape::Code => is_static = true,
            // They are immortal in later versions, and as good as that in 3.10.
            Shape::Int if self.layout.minor == 10 && !class.has_layers && own <= self.layout.int_bytes => {
                is_static = reader.value_of_int(object).is_some_and(|value| (-5..=256).contains(&value));
            }
            Shape::Dict => {
                if let Some(owner) = cache.scopes.owner_of_dict(reader, address, &cache.contents.dict)? {
                    is_static |= matches!(owner, Owner::Module { .. });
                    key = if class.has_layers { key } else { TypeKey::Variables(owner) };
                }
            }
            Shape::Frame | Shape::Generator => {
                if let Some(sort) = self.layout.activations.iter().position(|&known| known == class.address) {
                    key = TypeKey::Activation { code: reader.code_of(class.shape, address)?, sort };
                }
            }
            _ => {}
        }
        cache.is_static = is_static && !self.is_whole_heap;
        let bytes = u64::from(class.prefix) + own + apart;
        let header = Header::new(kind_of(class), key.to_bits(), bytes).with_prefix(class.prefix);
        let header = if apart == 0 { header } else { header.into_scattered() };
        Ok(if cache.is_static { header.into_static() } else { header })
    }

    #[inline(never)]
    fn any_pointers(&self, cache: &mut Cache, memory: &Memory, visitor: &mut impl Visitor) -> Result<()> {
        let Cache { classes, scopes, object, class, contents, is_static, .. } = cache;
        let (reader, stops_at_statics) = (self.reader(memory), *is_static);
        let mut pointers = Pointers { python: self, reader, visitor, scopes, stops_at_statics };
        pointers.of_object(classes.get(*class), object, contents)
    }
}

impl Runtime for Cpython {
    type Cache = Cache;
    /// The two ends of what `header` reads first.
    const PREFETCH_OFFSETS: &'static [i64] = &[0, 47];

    #[inline(always)]
    fn alignment(&self) -> u64 {
        8
    }

    #[inline(always)]
    fn reference(&self, word: u64) -> Option<Address> {
        (word != 0 && word != self.layout.removed_from_set).then_some(Address::new(word))
    }

    #[inline(always)]
    fn header(&self, cache: &mut Cache, memory: &Memory, address: Address) -> Result<Header> {
        cache.object.load(memory, address);
        let leaf = self.header_of_leaf(&cache.object);
        cache.is_leaf = leaf.is_some();
        leaf.map_or_else(|| self.any_header(cache, memory), Ok)
    }

    #[inline(always)]
    fn pointers(
        &self,
        cache: &mut Cache,
        memory: &Memory,
        _: Address,
        visitor: &mut impl Visitor,
    ) -> Result<()> {
        if cache.is_leaf { Ok(()) } else { self.any_pointers(cache, memory, visitor) }
    }

    fn type_name(&self, memory: &Memory, type_key: u64) -> String {
        self.reader(memory).type_name(type_key).unwrap_or_else(|| memory.text("(unnamed)"))
    }

    fn field_name(&self, memory: &Memory, type_key: u64, number: u32) -> Option<String> {
        self.reader(memory).field_name(type_key, number)
    }

    fn location(&self, memory: &Memory, type_key: u64) -> Option<Location> {
        self.reader(memory).location(type_key)
    }

    fn has_allocation_stacks(&self) -> bool {
        self.interpreter.as_ref().is_some_and(|interpreter| interpreter.is_tracing())
    }

    fn allocation_stack(
        &self,
        cache: &mut Cache,
        memory: &Memory,
        object: Address,
        each: &mut dyn FnMut(&str, &str, u32),
    ) {
        let reader = self.reader(memory);
        let class = reader.class_of(object).and_then(|class| cache.classes.index_of(reader, class));
        if let (Some(interpreter), Ok(class)) = (&self.interpreter, class) {
            let block = object.minus(cache.classes.get(class).prefix.into());
            interpreter.allocation_stack(block, &mut |file, line| {
                // tracemalloc records no function.
                let file = reader.text_of(file).unwrap_or_default();
                each(file.rsplit('/').next().unwrap_or_default(), &file, line);
            });
        }
    }

    fn names_outlive_pause(&self) -> bool {
        false
    }
}

impl CountingRuntime for Cpython {
    fn reference_count(&self, memory: &Memory, object: Address) -> Option<u64> {
        self.count_in(memory.word(object).ok()?)
    }

    fn roots(&self, memory: &Memory, each: &mut dyn FnMut(&str, Address)) -> Result<()> {
        self.reader(memory).each_root(each)
    }

    fn objects(&self, memory: &Memory, each: &mut dyn FnMut(Address) -> bool) -> Result<()> {
        self.reader(memory).each_tracked(each)
    }
}
