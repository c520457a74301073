//! What a class says of all its instances. It is worked out once in each walk.
//!
//! An instance has up to three layers: a built-in *shape* such as a list, what types written in C
//! add to that, and the slots and attributes that classes written in Python add.

use std::ops::Range;

use hashbrown::HashMap;

use super::known::{Known, Storage};
use super::reader::{Reader, Result};
use crate::graph::fallible::{TryMap, TryVec};
use crate::memory::Address;
use crate::model::{Fault, GapReason};

/// A longer chain of bases, or list of members, is corrupt.
const MOST_BASES: usize = 1 << 12;
const MOST_MEMBERS: u64 = 1 << 16;
const LARGEST_INSTANCE: u64 = 1 << 20;
const LARGEST_ITEM: u64 = 1 << 12;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Shape {
    /// All its pointers are members.
    #[default]
    Plain,
    Str,
    Int,
    Bytes,
    ByteArray,
    Tuple,
    List,
    Dict,
    Set,
    Class,
    Module,
    Code,
    Function,
    Cell,
    Frame,
    Generator,
}

/// Where an instance keeps its attributes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Attributes {
    #[default]
    None,
    DictAt(u64),
    /// So many bytes before the end of an object that has items.
    DictBeforeEnd(u64),
    /// In a dict or in a bare array of values, as the interpreter likes.
    Managed {
        has_inline_values: bool,
    },
}

/// The layer that types written in C add to the shape.
#[derive(Clone, Debug, Default)]
pub(super) struct Extension {
    /// The class whose `tp_traverse` tells its pointers.
    pub(super) traversed_as: Option<Address>,
    pub(super) traverses_attributes: bool,
    pub(super) offsets: Range<u64>,
    /// From here on, a pointer that nothing explains is a gap.
    pub(super) unknown_from: u64,
    pub(super) weak_references: u64,
    /// The state of the module that defines the type, which many objects have a shortcut to.
    pub(super) module_state: u64,
    pub(super) known: Option<&'static Known>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    Field,
    Globals,
    Closure,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Member {
    pub(super) offset: u64,
    pub(super) role: Role,
}

#[derive(Debug, Default)]
pub(super) struct Class {
    pub(super) address: Address,
    pub(super) shape: Shape,
    /// The bytes before an instance's address.
    pub(super) prefix: u16,
    pub(super) basic_bytes: u64,
    pub(super) item_bytes: u64,
    /// Its instances own a reference to it.
    pub(super) is_on_heap: bool,
    /// The allocator of subclasses adds one item.
    pub(super) has_spare_item: bool,
    /// A struct sequence, such as `os.stat_result`, has more items than its length says.
    pub(super) fewest_items: u64,
    /// Whether an instance has more than its shape.
    pub(super) has_layers: bool,
    pub(super) attributes: Attributes,
    pub(super) members: Vec<Member>,
    pub(super) extension: Option<Extension>,
}

/// The classes that one walk has met.
#[derive(Debug, Default)]
pub(super) struct Classes {
    all: Vec<Class>,
    indexes: HashMap<Address, usize>,
    /// The indexes that were last wanted, by a hash that costs less than the table's.
    recent: [usize; 32],
}

impl Classes {
    #[inline(always)]
    pub(super) fn index_of(&mut self, reader: Reader<'_>, address: Address) -> Result<usize> {
        let slot = (address.get().wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 59) as usize;
        if self.all.get(self.recent[slot]).is_none_or(|class| class.address != address) {
            self.recent[slot] = self.look_up(reader, address)?;
        }
        Ok(self.recent[slot])
    }

    #[inline(always)]
    pub(super) fn get(&self, index: usize) -> &Class {
        &self.all[index]
    }

    #[inline(never)]
    fn look_up(&mut self, reader: Reader<'_>, address: Address) -> Result<usize> {
        if let Some(&index) = self.indexes.get(&address) {
            return Ok(index);
        }
        self.all.try_push(reader.class(address)?).map_err(GapReason::from)?;
        self.indexes.with_room().map_err(GapReason::from)?.insert(address, self.all.len() - 1);
        Ok(self.all.len() - 1)
    }
}

/// The name of a member, which is read only if it is needed.
pub(super) enum MemberName<'n> {
    Given(&'n str),
    At(Address),
}

impl<'r> Reader<'r> {
    /// The class and its bases, the most derived first.
    pub(super) fn lineage(self, class: Address) -> impl Iterator<Item = Address> + use<'r> {
        std::iter::successors(Some(class), move |&class| self.optional(class, self.layout.tp_base).ok()?)
            .take(MOST_BASES)
    }

    pub(super) fn shape_of_object(self, object: Address) -> Option<Shape> {
        self.lineage(self.class_of(object).ok()?).find_map(|class| self.layout.shape_of(class))
    }

    fn is_written_in_c(self, class: Address) -> bool {
        self.word(class, self.layout.tp_traverse) != Ok(self.layout.traverse_of_classes)
    }

    fn basic_bytes(self, class: Address) -> Result<u64> {
        let bytes = self.word(class, self.layout.tp_basicsize)?;
        if (16..=LARGEST_INSTANCE).contains(&bytes) { Ok(bytes) } else { Err(Fault::bad_length(bytes)) }
    }

    fn name_in_c(self, class: Address) -> Option<String> {
        self.is_written_in_c(class)
            .then(|| self.memory.c_string(self.pointer(class, self.layout.tp_name).ok()?))?
    }

    fn known(self, class: Address) -> Option<&'static Known> {
        Known::find(&self.name_in_c(class)?, self.basic_bytes(class).ok()?)
    }

    /// Gives `each` the offset and the name of each pointer that an instance owns, some more than once.
    pub(super) fn each_member(
        self,
        class: Address,
        mut each: impl FnMut(u64, MemberName<'_>) -> Result<()>,
    ) -> Result<()> {
        let layout = self.layout;
        for class in self.lineage(class) {
            if let Some(name) = self.name_in_c(class) {
                for owned in layout.owned.iter().filter(|owned| owned.type_name == name) {
                    each(owned.offset, MemberName::Given(&owned.name))?;
                }
                for &(offset, name) in self.known(class).map_or(&[][..], |known| known.owns) {
                    each(offset, MemberName::Given(name))?;
                }
            }
            let Some(members) = self.optional(class, layout.tp_members)? else { continue };
            for member in (0..MOST_MEMBERS).map(|index| members.plus(index * layout.member_bytes)) {
                let Some(name) = self.optional(member, layout.member_name)? else { break };
                if [layout.object_member, layout.slot_member].contains(&self.int(member, layout.member_type)?)
                {
                    each(self.word(member, layout.member_offset)?, MemberName::At(name))?;
                }
            }
        }
        Ok(())
    }

    fn class(self, address: Address) -> Result<Class> {
        let (layout, unknown) = (self.layout, Fault::unknown_header(address.get()));
        let metaclass_flags =
            self.class_of(address).and_then(|metaclass| self.word(metaclass, layout.tp_flags));
        if !metaclass_flags.is_ok_and(|flags| flags & layout.is_metaclass != 0) {
            return Err(unknown);
        }
        let (base, shape) =
            self.lineage(address).find_map(|class| Some((class, layout.shape_of(class)?))).ok_or(unknown)?;
        let (flags, item_bytes) =
            (self.word(address, layout.tp_flags)?, self.word(address, layout.tp_itemsize)?);
        if item_bytes > LARGEST_ITEM {
            return Err(Fault::bad_length(item_bytes));
        }
        let has = |flag: u64| flags & flag != 0;
        let mut class = Class {
            address,
            shape,
            prefix: 16 * (u16::from(has(layout.is_collected)) + u16::from(has(layout.has_words_before))),
            basic_bytes: self.basic_bytes(address)?,
            item_bytes,
            is_on_heap: has(layout.is_heap_class),
            has_spare_item: !self.is_written_in_c(address) || shape == Shape::Class,
            attributes: match self.word(address, layout.tp_dictoffset)? as i64 {
                _ if has(layout.has_managed_dict) => {
                    Attributes::Managed { has_inline_values: has(layout.has_inline_values) }
                }
                0 => Attributes::None,
                offset @ 1.. => Attributes::DictAt(offset as u64),
                offset => Attributes::DictBeforeEnd(offset.unsigned_abs()),
            },
            ..Class::default()
        };
        self.add_members(&mut class)?;
        // These have variants in C whose size is not their class's.
        if !matches!(shape, Shape::Tuple | Shape::Int | Shape::Bytes | Shape::Class) {
            class.extension = self.extension(address, base)?;
        }
        class.has_layers = class.is_on_heap
            || class.attributes != Attributes::None
            || !class.members.is_empty()
            || class.extension.is_some();
        Ok(class)
    }

    fn add_members(self, class: &mut Class) -> Result<()> {
        self.each_member(class.address, |offset, name| {
            if class.shape == Shape::Tuple {
                let items = offset.min(LARGEST_INSTANCE).saturating_sub(self.layout.tuple_items) / 8 + 1;
                class.fewest_items = class.fewest_items.max(items);
                return Ok(());
            }
            let is_new = class.attributes != Attributes::DictAt(offset)
                && class.members.iter().all(|member| member.offset != offset);
            if !is_new || !(16..class.basic_bytes).contains(&offset) {
                return Ok(());
            }
            let role = match name {
                MemberName::Given("__globals__" | "__builtins__" | "f_globals" | "f_builtins") => {
                    Role::Globals
                }
                MemberName::Given("__closure__") => Role::Closure,
                _ => Role::Field,
            };
            Ok(class.members.try_push(Member { offset, role }).map_err(GapReason::from)?)
        })
    }

    fn module_state(self, class: Address) -> Option<u64> {
        self.is_on_heap(class).ok().filter(|&is_on_heap| is_on_heap)?;
        self.word(self.optional(class, self.layout.class_module).ok()??, self.layout.module_state).ok()
    }

    fn extension(self, class: Address, base: Address) -> Result<Option<Extension>> {
        let layout = self.layout;
        let outermost = self.lineage(class).find(|&class| self.is_written_in_c(class)).unwrap_or(base);
        let offsets = self.basic_bytes(base)?..self.basic_bytes(outermost)?;
        let (flags, traverse) =
            (self.word(outermost, layout.tp_flags)?, self.word(outermost, layout.tp_traverse)?);
        let known = self.lineage(outermost).find_map(|class| Some((class, self.known(class)?)));
        let is_traversed = flags & layout.is_collected != 0
            && ![0, self.word(base, layout.tp_traverse)?].contains(&traverse)
            && !known.is_some_and(|(_, known)| known.replaces_traverse());
        if offsets.is_empty() && !is_traversed {
            return Ok(None);
        }
        Ok(Some(Extension {
            traversed_as: is_traversed.then_some(outermost),
            traverses_attributes: is_traversed && flags & layout.has_managed_dict != 0,
            unknown_from: match known {
                None => offsets.start,
                // Each type of element is a subclass, with members of its own.
                Some((_, known)) if known.storage == Storage::NumpyType => offsets.end,
                Some((class, _)) => self.basic_bytes(class)?,
            },
            module_state: self.module_state(outermost).unwrap_or(0),
            offsets,
            weak_references: self.word(class, layout.tp_weaklistoffset)?,
            known: known.map(|(_, known)| known),
        }))
    }
}
