//! One pass over a file's entries, for all that is found by address or by name.

use std::ops::Range;

use gimli::{AttributeValue, Operation};
use hashbrown::HashMap;

use super::entries::{Entry, Unit, Units};
use super::{Bytes, classes};

/// Where a variable lies that is not on a stack.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::native) enum Storage {
    Address(u64),
    /// So far into the file's thread-locals.
    ThreadLocal(u64),
}

#[derive(Default)]
pub(super) struct Index {
    pub(super) has_types: bool,
    /// Sorted by place, and each place once.
    pub(super) statics: Vec<(Entry, Storage)>,
    pub(super) vtables: HashMap<u64, Entry>,
    /// Sorted by start.
    pub(super) functions: Vec<(Range<u64>, Entry)>,
    /// Structs and classes by their names without scopes or arguments.
    pub(super) definitions: HashMap<&'static str, Vec<Entry>>,
    /// The methods of Rust's `impl Drop`.
    pub(super) destructors: Vec<Entry>,
}

/// The attributes that the index needs.
#[derive(Default)]
struct Found {
    name: Option<AttributeValue<Bytes>>,
    is_declaration: bool,
    location: Option<gimli::Expression<Bytes>>,
    has_code: bool,
}

fn storage(unit: &Unit, location: gimli::Expression<Bytes>) -> Option<Storage> {
    let mut operations = location.operations(unit.parsed.encoding());
    let number = match operations.next().ok()?? {
        Operation::Address { address: number } | Operation::UnsignedConstant { value: number } => number,
        Operation::AddressIndex { index } | Operation::ConstantIndex { index } => {
            unit.dwarf.address(&unit.parsed, index).ok()?
        }
        _ => return None,
    };
    match operations.next().ok()? {
        // The linker leaves 0 for what it dropped.
        None => (number != 0).then_some(Storage::Address(number)),
        // Merged globals lie at an offset from one symbol.
        Some(Operation::PlusConstant { value }) if number != 0 => {
            Some(Storage::Address(number.checked_add(value)?))
        }
        Some(Operation::TLS) => Some(Storage::ThreadLocal(number)),
        _ => None,
    }
}

impl Index {
    pub(super) fn of(units: &mut Units, numbers: Range<u32>, thread_locals: Range<u64>) -> Self {
        let mut index = Self::default();
        for number in numbers {
            let mut parents = Vec::new();
            // What came before the damage in a unit is still of use.
            _ = index.add_unit(units, number, &mut parents);
            units.get_mut(number).parents = parents;
        }
        for (_, storage) in &mut index.statics {
            // In split information, gcc gives the address of the variable's first value in place of its offset.
            if let Storage::ThreadLocal(place) = storage {
                if thread_locals.contains(place) && *place >= thread_locals.end - thread_locals.start {
                    *place -= thread_locals.start;
                }
            }
        }
        index.functions.sort_by_key(|(range, entry)| (range.start, *entry));
        index.statics.sort_by_key(|&(entry, storage)| (storage, entry));
        index.statics.dedup_by_key(|&mut (_, storage)| storage);
        index
    }

    fn add_unit(&mut self, units: &Units, number: u32, parents: &mut Vec<(u32, u32)>) -> gimli::Result<()> {
        let unit = units.get(number);
        let mut entries = unit.parsed.entries_raw(None)?;
        // The named scopes that are open, each with its depth.
        let mut scopes: Vec<(isize, u32)> = Vec::new();
        while !entries.is_empty() {
            let (entry, depth) =
                (Entry { unit: number, offset: entries.next_offset().0 as u32 }, entries.next_depth());
            let Some(abbreviation) = entries.read_abbreviation()? else { continue };
            let (tag, attributes) = (abbreviation.tag(), abbreviation.attributes());
            let is_record = matches!(
                tag,
                gimli::DW_TAG_structure_type | gimli::DW_TAG_class_type | gimli::DW_TAG_union_type
            );
            let is_scope = is_record || matches!(tag, gimli::DW_TAG_namespace | gimli::DW_TAG_subprogram);
            if !is_scope && tag != gimli::DW_TAG_variable {
                self.has_types |= tag == gimli::DW_TAG_base_type;
                entries.skip_attributes(attributes)?;
                continue;
            }
            let mut found = Found::default();
            for &specification in attributes {
                let attribute = entries.read_attribute(specification)?;
                match attribute.name() {
                    gimli::DW_AT_name => found.name = Some(attribute.value()),
                    gimli::DW_AT_declaration => found.is_declaration = true,
                    gimli::DW_AT_location => found.location = attribute.exprloc_value(),
                    gimli::DW_AT_low_pc | gimli::DW_AT_ranges => found.has_code = true,
                    _ => {}
                }
            }
            let storage = found.location.and_then(|location| storage(unit, location));
            if !is_scope && storage.is_none() && !found.is_declaration {
                continue;
            }
            while scopes.last().is_some_and(|&(open, _)| open >= depth) {
                scopes.pop();
            }
            parents.extend(scopes.last().map(|&(_, parent)| (entry.offset, parent)));
            scopes.extend(is_scope.then_some((depth, entry.offset)));

            let name = found.name.and_then(|name| unit.dwarf.attr_string(&unit.parsed, name).ok());
            let name = name.map_or(&[][..], |name| name.slice());
            match storage {
                Some(Storage::Address(address)) if name.ends_with(b"{vtable}") => {
                    _ = self.vtables.insert(address, entry)
                }
                Some(storage) => self.statics.push((entry, storage)),
                None if is_record && !found.is_declaration => self.add_definition(units, entry, name),
                None if tag == gimli::DW_TAG_subprogram => {
                    self.add_function(units, entry, name, found.has_code)?
                }
                None => {}
            }
        }
        Ok(())
    }

    fn add_definition(&mut self, units: &Units, entry: Entry, name: &[u8]) {
        // Rust defines a type wherever it uses it, so only a task's has to be found by name.
        if units.get(entry.unit).rust_version.is_none() || name.starts_with(b"Cell<") {
            if let Some(name) = units.name(entry) {
                self.definitions.entry(classes::without_arguments(name)).or_default().push(entry);
            }
        }
    }

    fn add_function(
        &mut self,
        units: &Units,
        entry: Entry,
        name: &[u8],
        has_code: bool,
    ) -> gimli::Result<()> {
        let unit = units.get(entry.unit);
        if unit.rust_version.is_some() && (name == b"drop" || name.starts_with(b"drop<")) {
            self.destructors.push(entry);
        }
        let Some(function) = units.read(entry).filter(|_| has_code) else { return Ok(()) };
        let mut ranges = unit.dwarf.die_ranges(&unit.parsed, &function)?;
        while let Some(range) = ranges.next()? {
            self.functions.extend((range.begin != 0).then_some((range.begin..range.end, entry)));
        }
        Ok(())
    }
}
