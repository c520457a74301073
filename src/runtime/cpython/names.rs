//! The program's own names: of types, attributes, keys and variables.

use std::fmt::{self, Display, Write};

use hashbrown::{HashMap, HashSet};

use super::class::{MemberName, Shape};
use super::dicts::Dict;
use super::layout::{ACTIVATIONS, LENGTH, TYPE};
use super::reader::{Object, Reader, Result};
use super::{DICT, FIRST_ATTRIBUTE};
use crate::graph::LONGEST_LABEL;
use crate::graph::fallible::TryMap;
use crate::memory::Address;
use crate::model::{GapReason, Location};

const LONGEST_NAME: usize = 400;
/// A class has its `__module__` among its first attributes, unless C code made it.
const MOST_KEYS_TO_SEARCH: u64 = 1024;

/// Whose variables a dict or a tuple holds.
#[derive(Clone, Copy, Debug)]
pub(super) enum Owner {
    Instance { class: Address },
    Class(Address),
    Module { globals: Address },
    Closure { code: Address },
}

/// What the key of a type stands for: an address, with the variant in its lowest bits.
#[derive(Clone, Copy, Debug)]
pub(super) enum TypeKey {
    Instance {
        class: Address,
    },
    Variables(Owner),
    /// A frame or a generator, by its place in [`ACTIVATIONS`].
    Activation {
        code: Address,
        sort: usize,
    },
}

impl TypeKey {
    #[inline(always)]
    pub(super) fn to_bits(self) -> u64 {
        let (address, tag) = match self {
            Self::Instance { class } => (class, 0),
            Self::Variables(Owner::Instance { class } | Owner::Closure { code: class }) => (class, 1),
            Self::Variables(Owner::Class(class)) => (class, 2),
            Self::Variables(Owner::Module { globals }) => (globals, 3),
            Self::Activation { code, sort } => (code, 4 + sort as u64),
        };
        address.get() & !7 | tag
    }

    fn from_bits(bits: u64) -> Self {
        let address = Address::new(bits & !7);
        match bits & 7 {
            0 => Self::Instance { class: address },
            1 => Self::Variables(Owner::Instance { class: address }),
            2 => Self::Variables(Owner::Class(address)),
            3 => Self::Variables(Owner::Module { globals: address }),
            tag => Self::Activation { code: address, sort: tag as usize - 4 },
        }
    }
}

/// Knows the dicts and tuples that hold variables. Nothing in them says so.
#[derive(Debug, Default)]
pub(super) struct Scopes {
    /// Those that a capture has found and not yet visited.
    owners: HashMap<Address, Owner>,
    /// Read when first needed.
    globals: Option<HashSet<Address>>,
}

impl Scopes {
    pub(super) fn set_owner(&mut self, scope: Address, owner: Owner) -> Result<()> {
        self.owners.with_room().map_err(GapReason::from)?.entry(scope).or_insert(owner);
        Ok(())
    }

    pub(super) fn take_owner(&mut self, scope: Address) -> Option<Owner> {
        let is_of_module = self.globals.as_ref().is_some_and(|all| all.contains(&scope));
        self.owners.remove(&scope).or(is_of_module.then_some(Owner::Module { globals: scope }))
    }

    #[inline(always)]
    pub(super) fn owner_of_dict(
        &mut self,
        reader: Reader<'_>,
        address: Address,
        dict: &Dict,
    ) -> Result<Option<Owner>> {
        // Each module begins with five variables, and the first is its name.
        let may_be_globals =
            dict.keys.count >= 5 && reader.word(dict.keys.first_key, 0)? == reader.layout.name_key;
        if may_be_globals && self.is_of_module(reader, address)? {
            return Ok(Some(Owner::Module { globals: address }));
        }
        let owner = if self.owners.is_empty() { None } else { self.owners.get(&address).copied() };
        Ok(owner.filter(|owner| !matches!(owner, Owner::Closure { .. })))
    }

    #[inline(never)]
    pub(super) fn is_of_module(&mut self, reader: Reader<'_>, dict: Address) -> Result<bool> {
        if self.globals.is_none() {
            let mut all = HashSet::new();
            reader.each_module(|globals| {
                all.try_reserve(1).map_err(|_| GapReason::OutOfMemory)?;
                all.insert(globals);
                Ok(())
            })?;
            self.globals = Some(all);
        }
        Ok(self.globals.as_ref().is_some_and(|all| all.contains(&dict)))
    }
}

/// The start of a string, copied.
struct Excerpt<'e> {
    bytes: &'e [u8],
    width: usize,
    is_cut: bool,
}

impl Display for Excerpt<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for unit in self.bytes.chunks_exact(self.width) {
            let code = unit.iter().rev().fold(0, |code, &byte| code << 8 | u32::from(byte));
            f.write_char(char::from_u32(code).unwrap_or(char::REPLACEMENT_CHARACTER))?;
        }
        f.write_str(if self.is_cut { "..." } else { "" })
    }
}

impl Reader<'_> {
    fn with_text<T>(self, text: Address, most: usize, using: impl FnOnce(Excerpt<'_>) -> T) -> Option<T> {
        self.shape_of_object(text).filter(|&shape| shape == Shape::Str)?;
        let characters = self.characters(&self.object(text)).ok()?;
        let (count, width) = (characters.count.min(most as u64) as usize, characters.width as usize);
        let bytes = &mut [0; 4 * LONGEST_NAME][..count * width];
        self.memory.read(characters.start, bytes).ok()?;
        Some(using(Excerpt { bytes, width, is_cut: characters.count > most as u64 }))
    }

    /// `None` unless it is a string.
    pub(super) fn text_of(self, text: Address) -> Option<String> {
        self.with_text(text, LONGEST_NAME, |excerpt| self.memory.text(excerpt))
    }

    /// `None` if it has more than two digits, which have 30 bits each.
    pub(super) fn value_of_int(self, object: &Object) -> Option<i64> {
        let size = self.member(object, LENGTH).ok()?;
        let digits = self.digit_count(size).ok().filter(|&digits| digits <= 2)?;
        let digit = |index: u64| {
            self.member(object, self.layout.int_digits + 4 * index).ok().map(|word| word & ((1 << 30) - 1))
        };
        let magnitude =
            (0..digits).try_fold(0, |sum, index| Some(sum + (digit(index)? << (30 * index))))? as i64;
        let is_negative = if self.layout.minor >= 12 { size & 3 == 2 } else { (size as i64) < 0 };
        Some(if is_negative { -magnitude } else { magnitude })
    }

    /// The name of the edge to a key's value.
    pub(super) fn name_of_key(self, key: Address, is_variable: bool) -> String {
        let memory = self.memory;
        let of_text = |text: Excerpt<'_>| match is_variable && !text.bytes.is_empty() {
            true => memory.text(text),
            false => memory.text(format_args!("['{text}']")),
        };
        let number =
            || (self.shape_of_object(key)? == Shape::Int).then(|| self.value_of_int(&self.object(key)))?;
        self.with_text(key, LONGEST_LABEL, of_text).unwrap_or_else(|| match number() {
            Some(number) => memory.text(format_args!("[{number}]")),
            None => memory.text("[value]"),
        })
    }

    /// A variable of a module or a class, if it is a string.
    pub(super) fn text_in_dict(self, dict: Address, name: &str) -> Option<String> {
        let keys = self.dict(&self.object(dict)).ok()?.keys;
        let is_wanted = |&index: &u64| {
            let key = keys.key(self, index).ok().flatten();
            key.and_then(|key| self.with_text(key, name.len() + 1, |text| text.bytes == name.as_bytes()))
                == Some(true)
        };
        self.text_of(keys.value(self, (0..keys.count.min(MOST_KEYS_TO_SEARCH)).find(is_wanted)?).ok()??)
    }

    fn name_of_class(self, class: Address) -> Option<String> {
        let layout = self.layout;
        let in_python = || {
            self.is_on_heap(class).ok().filter(|&is_on_heap| is_on_heap)?;
            let module = self.text_in_dict(self.pointer(class, layout.tp_dict).ok()?, "__module__")?;
            let name = self.text_of(self.pointer(class, layout.class_name).ok()?)?;
            Some(if module == "builtins" { name } else { self.memory.text(format_args!("{module}.{name}")) })
        };
        in_python().or_else(|| self.memory.c_string(self.pointer(class, layout.tp_name).ok()?))
    }

    /// Without its module.
    pub(super) fn name_of_type_of(self, object: Address) -> Option<String> {
        let mut name =
            self.memory.c_string(self.pointer(self.class_of(object).ok()?, self.layout.tp_name).ok()?)?;
        name.drain(..name.rfind('.').map_or(0, |dot| dot + 1));
        Some(name)
    }

    pub(super) fn name_of_code(self, code: Address) -> Option<String> {
        self.text_of(self.pointer(code, self.layout.code_name).ok()?)
    }

    pub(super) fn type_name(self, key: u64) -> Option<String> {
        let text = |text: fmt::Arguments<'_>| Some(self.memory.text(text));
        match TypeKey::from_bits(key) {
            TypeKey::Instance { class } => self.name_of_class(class),
            TypeKey::Variables(Owner::Instance { class }) => {
                text(format_args!("{}.__dict__", self.name_of_class(class)?))
            }
            TypeKey::Variables(Owner::Class(class)) => {
                text(format_args!("class {}", self.name_of_class(class)?))
            }
            TypeKey::Variables(Owner::Module { globals }) => {
                text(format_args!("module {}", self.text_in_dict(globals, "__name__")?))
            }
            TypeKey::Variables(Owner::Closure { .. }) => None,
            TypeKey::Activation { code, sort } => {
                text(format_args!("{} {}", ACTIVATIONS[sort].1, self.name_of_code(code)?))
            }
        }
    }

    pub(super) fn location(self, key: u64) -> Option<Location> {
        let TypeKey::Activation { code, .. } = TypeKey::from_bits(key) else { return None };
        let file = self.text_of(self.pointer(code, self.layout.code_file).ok()?)?;
        Some(Location::new(file, self.int(code, self.layout.code_line).ok()? as u32))
    }

    pub(super) fn field_name(self, key: u64, number: u32) -> Option<String> {
        let class = match TypeKey::from_bits(key) {
            TypeKey::Instance { class } => class,
            TypeKey::Activation { sort, .. } => self.layout.activations[sort],
            TypeKey::Variables(_) => return None,
        };
        match number {
            DICT => Some(self.memory.text("__dict__")),
            FIRST_ATTRIBUTE.. => {
                let keys = self.keys(self.pointer(class, self.layout.class_keys).ok()?).ok()?;
                self.text_of(keys.key(self, (number - FIRST_ATTRIBUTE).into()).ok()??)
            }
            _ if u64::from(number) == TYPE / 8 => Some(self.memory.text("__class__")),
            _ => self.member_name(class, 8 * u64::from(number)),
        }
    }

    fn member_name(self, class: Address, wanted: u64) -> Option<String> {
        let mut found = None;
        let outcome = self.each_member(class, |offset, name| {
            match name {
                _ if offset != wanted || found.is_some() => {}
                MemberName::Given(name) => found = Some(self.memory.text(name)),
                MemberName::At(name) => found = self.memory.c_string(name),
            }
            Ok(())
        });
        outcome.ok().and(found)
    }
}
