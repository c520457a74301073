//! Tells a walk of an object's pointers. Each counted reference is told once, and no other.

use super::class::{Class, Role, Shape};
use super::layout::{LENGTH, TYPE};
use super::names::{Owner, Scopes};
use super::reader::{Object, Reader, Result, length};
use super::sizes::Contents;
use super::{Cpython, DICT, FIRST_ATTRIBUTE};
use crate::memory::Address;
use crate::model::{Elements, Field, GapReason, SkipReason, TypeHint, Visitor};

/// A member goes by its index among the object's words.
#[inline(always)]
pub(super) fn field_at(offset: u64) -> Field {
    Field::numbered((offset / 8) as u32)
}

pub(super) struct Pointers<'p, V> {
    pub(super) python: &'p Cpython,
    pub(super) reader: Reader<'p>,
    pub(super) visitor: &'p mut V,
    pub(super) scopes: &'p mut Scopes,
    /// A walk enters a static root and every static behind it, which from a module is the whole program.
    pub(super) stops_at_statics: bool,
}

impl<V: Visitor> Pointers<'_, V> {
    #[inline(always)]
    pub(super) fn tell(&mut self, field: Field, target: Address, name: impl FnOnce() -> Option<String>) {
        if self.stops_at_statics
            && matches!(self.reader.shape_of_object(target), Some(Shape::Class | Shape::Module))
        {
            self.visitor.edge(field, target, TypeHint::NONE, Some(SkipReason::Static));
        } else {
            self.visitor.named(field, target, name);
        }
    }

    /// A word that may be null.
    pub(super) fn named(&mut self, offset: u64, word: u64, name: &str) {
        let memory = self.reader.memory;
        if word != 0 {
            self.tell(field_at(offset), Address::new(word), || Some(memory.text(name)));
        }
    }

    #[inline(always)]
    pub(super) fn of_object(&mut self, class: &Class, object: &Object, contents: &Contents) -> Result<()> {
        let (reader, layout, address) = (self.reader, self.reader.layout, object.address);
        let count = |offset| length(reader.member(object, offset)?);
        let pointer = |offset| reader.member(object, offset).map(Address::new);
        match class.shape {
            Shape::Tuple => self.of_tuple(object, count(LENGTH)?.max(class.fewest_items))?,
            // While a list is sorted, only the C stack knows where its items are.
            Shape::List if (reader.member(object, layout.list_room)? as i64) < 0 => {
                if class.has_layers {
                    self.of_layers(class, object, contents)?;
                }
                return Err(GapReason::UnknownSize.into());
            }
            Shape::List => self.visitor.array(pointer(layout.list_items)?, count(LENGTH)?),
            Shape::Dict => {
                let owner = if self.visitor.takes_names() { self.scopes.take_owner(address) } else { None };
                self.of_dict(&contents.dict, owner)?;
            }
            Shape::Set => {
                let table = Elements::new(pointer(layout.set_table)?, count(layout.set_mask)? + 1);
                self.visitor.elements(table.with_stride(16));
            }
            Shape::Class => return self.of_class(class, object, contents),
            Shape::Frame if !self.python.is_whole_heap && reader.is_running(address)? => {
                self.visitor.thread(field_at(layout.frame_of_object), address);
                return Ok(());
            }
            Shape::Frame => self.of_frame_object(address)?,
            Shape::Generator => self.of_generator(address)?,
            _ => {}
        }
        if class.has_layers { self.of_layers(class, object, contents) } else { Ok(()) }
    }

    #[inline(always)]
    fn of_tuple(&mut self, tuple: &Object, count: u64) -> Result<()> {
        let (reader, items) = (self.reader, self.reader.layout.tuple_items);
        let owner = if self.visitor.takes_names() { self.scopes.take_owner(tuple.address) } else { None };
        if count > 8 && owner.is_none() {
            self.visitor.array(tuple.address.plus(items), count);
            return Ok(());
        }
        for index in 0..count {
            if let word @ 1.. = reader.member(tuple, items + 8 * index)? {
                self.visitor.named(Field::element(index), Address::new(word), || match owner? {
                    Owner::Closure { code } => reader.captured_name(code, index),
                    _ => None,
                });
            }
        }
        Ok(())
    }

    /// A class that is not on the heap has only the first part of the struct.
    #[inline(never)]
    fn of_class(&mut self, metaclass: &Class, class: &Object, contents: &Contents) -> Result<()> {
        let (reader, layout) = (self.reader, self.reader.layout);
        let flags = reader.member(class, layout.tp_flags)?;
        if flags & layout.is_static_builtin == 0 {
            self.named(layout.tp_subclasses, reader.member(class, layout.tp_subclasses)?, "(subclasses)");
        }
        if flags & layout.is_heap_class == 0 {
            self.of_attributes(metaclass, class, contents)?;
            return self.of_members(metaclass, class, layout.static_class_bytes);
        }
        if let Some(keys) = reader.optional(class.address, layout.class_keys)? {
            let keys = reader.keys(keys)?;
            self.visitor.elements(Elements::new(keys.first_key, keys.count).with_stride(keys.stride));
        }
        self.of_layers(metaclass, class, contents)
    }

    #[inline(always)]
    fn of_layers(&mut self, class: &Class, object: &Object, contents: &Contents) -> Result<()> {
        self.of_attributes(class, object, contents)?;
        self.of_members(class, object, class.basic_bytes)?;
        if class.is_on_heap {
            self.tell(field_at(TYPE), class.address, || None);
        }
        match &class.extension {
            Some(extension) => self.of_extension(class, extension, object, contents),
            None => Ok(()),
        }
    }

    #[inline(always)]
    fn of_attributes(&mut self, class: &Class, object: &Object, contents: &Contents) -> Result<()> {
        if let Some(dict) = contents.attribute_dict {
            if self.visitor.takes_names() {
                let owner = match class.shape {
                    Shape::Class => Owner::Class(object.address),
                    _ => Owner::Instance { class: class.address },
                };
                self.scopes.set_owner(dict, owner)?;
            }
            self.visitor.pointer(Field::numbered(DICT), dict);
        }
        let is_traversed = class.extension.as_ref().is_some_and(|extension| extension.traverses_attributes);
        if let Some(values) = contents.attribute_values.filter(|_| !is_traversed) {
            for index in 0..values.count.min(u8::MAX.into()) {
                if let Some(value) = self.reader.optional(values.start, 8 * index)? {
                    self.visitor.pointer(Field::numbered(FIRST_ATTRIBUTE + index as u32), value);
                }
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn of_members(&mut self, class: &Class, object: &Object, end: u64) -> Result<()> {
        let reader = self.reader;
        for member in class.members.iter().filter(|member| member.offset < end) {
            let (field, target) =
                (field_at(member.offset), Address::new(reader.member(object, member.offset)?));
            match member.role {
                _ if target.get() == 0 => continue,
                // Those of a module are static by their header. Those that `exec` was given cannot be told so.
                Role::Globals
                    if !self.python.is_whole_heap && !self.scopes.is_of_module(reader, target)? =>
                {
                    self.visitor.edge(field, target, TypeHint::NONE, Some(SkipReason::Static));
                    continue;
                }
                Role::Closure if self.visitor.takes_names() => {
                    let code = reader.pointer(object.address, reader.layout.function_code)?;
                    self.scopes.set_owner(target, Owner::Closure { code })?;
                }
                _ => {}
            }
            self.tell(field, target, || None);
        }
        Ok(())
    }
}
