//! A runtime that uses only the public API, and has lists that own
//! buffers, entries with a stride, strings with no header, and names of types in the heap.
#![cfg(any(target_os = "linux", target_os = "macos", windows))]

use std::cell::Cell;
use std::ffi::CString;

use heapwalk::{
    Address, Buffer, Elements, Fault, Field, GapReason, Header, Kind, Memory, Root, Runtime, SkipReason,
    TypeHint, Visitor, Walker,
};

use crate::toy::exact;

/// An object is its class's name, and the start, length and capacity of its entries.
/// An entry is a C string and an object.
#[derive(Debug)]
struct Dictionaries;

const KEY: TypeHint = TypeHint::numbered(0);
const KEY_TYPE: u64 = 0;
const ENTRIES_TYPE: u64 = 1;
const ENTRY: u64 = 16;

impl Runtime for Dictionaries {
    /// Whether the last header was a key's.
    type Cache = bool;
    const HAS_HINTS: bool = true;

    fn common_hint_count(&self) -> u16 {
        1
    }

    fn hint_for(&self, type_name: &str) -> TypeHint {
        if type_name == "key" { KEY } else { TypeHint::UNKNOWN }
    }

    fn header(&self, _: &mut bool, memory: &Memory, object: Address) -> Result<Header, Fault> {
        Ok(Header::new(Kind::Record, memory.word(object)?, 32))
    }

    fn hinted_header(
        &self,
        is_key: &mut bool,
        memory: &Memory,
        at: Address,
        hint: TypeHint,
    ) -> Result<Header, Fault> {
        *is_key = hint == KEY;
        match hint {
            TypeHint::NONE => self.header(is_key, memory, at),
            KEY => {
                let length = memory.c_string_length(at, 100)?.ok_or(Fault::bad_length(100))?;
                Ok(Header::new(Kind::Bytes, KEY_TYPE, length + 1))
            }
            _ => Err(GapReason::UnknownHeader.into()),
        }
    }

    fn pointers(
        &self,
        is_key: &mut bool,
        memory: &Memory,
        at: Address,
        visitor: &mut impl Visitor,
    ) -> Result<(), Fault> {
        if *is_key {
            return Ok(());
        }
        let [start, length, capacity] = [8, 16, 24].map(|offset| memory.word(at.plus(offset)));
        let (start, length, capacity) = (Address::new(start?), length?, capacity?);
        if length > capacity {
            return Err(Fault::bad_length(length));
        }
        let header = Header::new(Kind::Array, ENTRIES_TYPE, capacity.saturating_mul(ENTRY));
        let column = |offset| Some(Elements::new(start.plus(offset), length).with_stride(ENTRY));
        visitor.buffer(
            Field::numbered(0),
            Buffer::new(start, Some(header), column(0).map(|keys| keys.with_hint(KEY))),
        );
        visitor.buffer(Field::numbered(0), Buffer::new(start, None, column(8)));
        Ok(())
    }

    fn names_outlive_pause(&self) -> bool {
        false
    }

    fn type_name(&self, memory: &Memory, type_key: u64) -> String {
        match type_key {
            KEY_TYPE => memory.text("key"),
            ENTRIES_TYPE => memory.text("entries"),
            class => memory.c_string(Address::new(class)).unwrap_or_default(),
        }
    }

    fn field_name(&self, memory: &Memory, _: u64, _: u32) -> Option<String> {
        Some(memory.text("entries"))
    }
}

fn address<T>(start: *const T) -> u64 {
    Address::from(start).get()
}

/// Gives `test` a dictionary of class `Outer`, with room for 3 entries. Two lead to one that is empty.
fn with_dictionary(test: impl FnOnce(Address, Address, &Cell<[u8; 8]>)) {
    let (class, keys) = (Box::new(Cell::new(*b"Outer\0\0\0")), CString::new("_key").unwrap());
    let (key, odd_key) = (address(keys.as_ptr()), address(keys.as_ptr()) + 1);
    let no_entries = Box::new([0u64; 2]);
    let inner = Box::new([address(c"Inner".as_ptr()), address(no_entries.as_ptr()), 0, 1]);
    let entries = Box::new([key, address(inner.as_ptr()), odd_key, address(inner.as_ptr()), 8, 8]);
    let outer = Box::new([address(class.as_ptr()), address(entries.as_ptr()), 2, 3]);
    test(outer.as_ptr().into(), Address::new(odd_key), &class);
}

#[test]
fn buffers_strides_and_hints_count_as_laid_out() {
    with_dictionary(|outer, odd_key, _| {
        let mut walker = Walker::new(Dictionaries);
        assert_eq!(exact(&walker.measure([outer])), (2 * 32 + 4 * ENTRY + 5 + 4, 6));
        let key = Root::from(odd_key).of_type("key");
        assert_eq!(exact(&walker.retained(outer, [key])), (2 * 32 + 4 * ENTRY + 5, 5));
        let path = walker.capture([outer]).node_at(odd_key).unwrap().path().to_string();
        assert_eq!(path, "root -> Outer\n[1] -> key");
        let size = walker.skip_field("Outer", "entries").measure([outer]);
        assert_eq!((exact(&size), size.skip_count(SkipReason::Rule)), ((32, 1), 2));
    });
}

#[test]
fn names_in_the_heap_are_read_before_it_moves_on() {
    with_dictionary(|outer, _, class| {
        let walker = Walker::new(Dictionaries);
        let trace = walker.trace([outer]);
        class.set(*b"Freed\0\0\0");
        assert_eq!(walker.finish(trace).node_at(outer).unwrap().type_name(), "Outer");
    });
}

#[test]
fn so_are_those_of_a_table() {
    use heapwalk::table::{Number, Table, Type};
    with_dictionary(|outer, _, class| {
        let object = Type::new("object").bytes(32).name_from(Number::at(0, 8));
        let walker = Walker::new(Table::builder().with(object).build().unwrap());
        let trace = walker.trace([outer]);
        class.set(*b"Freed\0\0\0");
        assert_eq!(walker.finish(trace).node_at(outer).unwrap().type_name(), "Outer");
    });
}
