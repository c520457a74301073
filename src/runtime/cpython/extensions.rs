//! The part of an object that a type written in C adds.
//!
//! Its `tp_traverse` exists to find cycles, so it may leave out strings, and says nothing of blocks
//! from `malloc`. But such memory needs a pointer in the struct. So each word that nothing
//! explains is a gap if it is an address. Even one that leads to a string may be stale, or borrowed.

use super::class::{Attributes, Class, Extension, Shape};
use super::pointers::{Pointers, field_at};
use super::reader::{Object, Result};
use super::sizes::Contents;
use crate::memory::Address;
use crate::model::{Field, Visitor};

/// Only so many words of a struct are matched with what `tp_traverse` tells.
const MOST_WORDS: usize = 128;

#[derive(Clone, Copy, Default)]
struct Word {
    value: u64,
    /// It is a member, which the walk has heard of.
    is_told: bool,
    is_traversed: bool,
}

impl<V: Visitor> Pointers<'_, V> {
    #[inline(never)]
    pub(super) fn of_extension(
        &mut self,
        class: &Class,
        extension: &Extension,
        object: &Object,
        contents: &Contents,
    ) -> Result<()> {
        if let Some(known) = extension.known {
            self.of_storage(known.storage, object.address)?;
        }
        if extension.traversed_as.is_none() && extension.unknown_from >= extension.offsets.end {
            return Ok(());
        }
        let first = extension.offsets.start.next_multiple_of(8);
        let offsets = (first..extension.offsets.end.saturating_sub(7)).step_by(8);
        let word_at = |offset| {
            let is_told = class.attributes == Attributes::DictAt(offset)
                || class.members.iter().any(|member| member.offset == offset);
            self.reader.member(object, offset).map(|value| Word { value, is_told, is_traversed: false })
        };
        let words = &mut [Word::default(); MOST_WORDS][..offsets.clone().take(MOST_WORDS).count()];
        for (word, offset) in words.iter_mut().zip(offsets.clone()) {
            *word = word_at(offset)?;
        }
        if let Some(traversed_as) = extension.traversed_as {
            let told = [class.is_on_heap.then_some(class.address), contents.attribute_dict];
            self.traverse(class, (object.address, traversed_as), (first, words), told)?;
        }
        let own = object.address..object.address.plus(class.basic_bytes + 1);
        for (index, offset) in offsets.enumerate().filter(|&(_, offset)| offset >= extension.unknown_from) {
            let word = match words.get(index) {
                Some(&word) => word,
                None => Word { value: self.reader.member(object, offset)?, ..Word::default() },
            };
            let target = Address::new(word.value);
            let is_borrowed = offset == extension.weak_references
                || word.value == extension.module_state
                || own.contains(&target);
            if !(word.is_told || word.is_traversed || is_borrowed) {
                self.visitor.unexplained(field_at(offset), word.value);
            }
        }
        Ok(())
    }

    /// `words` begin at the offset `first`. The walk has heard of what is `told`, which may lie in none of them.
    fn traverse(
        &mut self,
        class: &Class,
        (object, traversed_as): (Address, Address),
        (first, words): (u64, &mut [Word]),
        mut told: [Option<Address>; 2],
    ) -> Result<()> {
        let (python, reader, mut count) = (self.python, self.reader, 0);
        python.traverse(object, traversed_as, &mut |target| {
            let is_match = |word: &Word| word.value == target.get() && !word.is_traversed;
            if let Some(index) = words.iter().position(is_match) {
                words[index].is_traversed = true;
                if !words[index].is_told {
                    let name =
                        || Some(reader.memory.text(format_args!("({})", reader.name_of_type_of(target)?)));
                    self.tell(field_at(first + 8 * index as u64), target, name);
                }
            } else if let Some(known) = told.iter_mut().find(|known| **known == Some(target)) {
                *known = None;
            } else if class.shape == Shape::Plain {
                // In a subclass of a container these are the items, which its shape has told.
                self.visitor.pointer(Field::element(count), target);
                count += 1;
                return count % 64 != 0 || !self.visitor.has_enough();
            }
            true
        })
    }
}
