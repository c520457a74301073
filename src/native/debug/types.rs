//! Types, without their typedefs and qualifiers.

use std::sync::Arc;

use gimli::{AttributeValue, Operation};
use hashbrown::{HashMap, HashSet};

use super::{DebugInformation, Entry, classes};

/// Only damaged information nests typedefs, pointers or arrays deeper.
const DEEPEST: usize = 32;

/// Each unit has its own copy of a type, and so its own id for it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(in crate::native) struct TypeId(u32);

impl TypeId {
    pub(in crate::native) const VOID: Self = Self(0);

    pub(in crate::native) fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Debug, Default)]
pub(in crate::native) struct Type {
    /// With its scopes.
    pub(in crate::native) name: String,
    pub(in crate::native) bytes: u64,
    /// 0 if the source does not ask for any.
    pub(in crate::native) alignment: u64,
    /// 95 for Rust 1.95. `None` for other languages.
    pub(in crate::native) rust_version: Option<u32>,
    pub(in crate::native) form: Form,
}

#[derive(Clone, Debug, Default)]
pub(in crate::native) enum Form {
    /// `void`, or a struct that is defined nowhere.
    #[default]
    Unknown,
    Function,
    Integer,
    Float,
    Pointer {
        target: TypeId,
        is_reference: bool,
    },
    /// With no count, it goes on to the end of its block.
    Array {
        element: TypeId,
        count: Option<u64>,
    },
    Record(Record),
}

/// A struct, class, union or Rust enum.
#[derive(Clone, Debug, Default)]
pub(in crate::native) struct Record {
    pub(in crate::native) is_union: bool,
    /// In the order of the source. Base classes have no name.
    pub(in crate::native) members: Vec<Member>,
    pub(in crate::native) parameters: Vec<(&'static str, TypeId)>,
    pub(in crate::native) variants: Option<Variants>,
}

#[derive(Clone, Copy, Debug)]
pub(in crate::native) struct Member {
    pub(in crate::native) name: &'static str,
    pub(in crate::native) offset: Offset,
    pub(in crate::native) type_id: TypeId,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::native) enum Offset {
    Fixed(u64),
    /// That of a virtual base class lies in the vtable, so far before its functions.
    InVtable(u64),
}

#[derive(Clone, Debug)]
pub(in crate::native) struct Variants {
    /// An enum with one possible variant has none.
    pub(in crate::native) tag: Option<Member>,
    /// The one with no value of the tag takes all other values.
    pub(in crate::native) cases: Vec<(Option<u64>, Member)>,
}

impl Type {
    pub(in crate::native) fn record(&self) -> Option<&Record> {
        if let Form::Record(record) = &self.form { Some(record) } else { None }
    }

    /// `alloc::vec::Vec` for any of them.
    pub(in crate::native) fn name_without_arguments(&self) -> &str {
        classes::without_arguments(&self.name)
    }
}

impl Record {
    pub(in crate::native) fn parameter(&self, name: &str) -> Option<TypeId> {
        self.parameters.iter().find(|(own, _)| *own == name).map(|&(_, id)| id)
    }
}

enum Slot {
    /// With the typedef that led to it, in case it has no name of its own.
    Unread(Entry, Option<Entry>),
    Read(Arc<Type>),
}

pub(super) struct Types {
    slots: Vec<Slot>,
    ids: HashMap<Entry, TypeId>,
    /// The names of Rust types that implement `Drop`, and how many files they are from.
    with_destructor: (HashSet<String>, usize),
}

impl Default for Types {
    fn default() -> Self {
        let void = Type { name: "void".to_owned(), ..Type::default() };
        Self {
            slots: vec![Slot::Read(Arc::new(void))],
            ids: HashMap::new(),
            with_destructor: Default::default(),
        }
    }
}

impl DebugInformation {
    pub(super) fn type_at(&mut self, entry: Option<Entry>) -> TypeId {
        let Some(given) = entry else { return TypeId::VOID };
        if let Some(&id) = self.types.ids.get(&given) {
            return id;
        }
        let Some((entry, typedef)) = self.underlying(given) else { return TypeId::VOID };
        let next = TypeId(self.types.slots.len() as u32);
        let id = *self.types.ids.entry(entry).or_insert(next);
        self.types.slots.extend((id == next).then_some(Slot::Unread(entry, typedef)));
        self.types.ids.insert(given, id);
        id
    }

    fn underlying(&self, mut entry: Entry) -> Option<(Entry, Option<Entry>)> {
        let mut typedef = None;
        for _ in 0..DEEPEST {
            match self.units.tag(entry) {
                gimli::DW_TAG_typedef => typedef = Some(entry),
                gimli::DW_TAG_const_type
                | gimli::DW_TAG_volatile_type
                | gimli::DW_TAG_restrict_type
                | gimli::DW_TAG_atomic_type => {}
                _ => {
                    let signed = self.units.own_reference(entry, gimli::DW_AT_signature);
                    return Some((signed.or_else(|| self.definition_of(entry)).unwrap_or(entry), typedef));
                }
            }
            entry = self.units.own_reference(entry, gimli::DW_AT_type)?;
        }
        None
    }

    pub(in crate::native) fn get(&mut self, id: TypeId) -> Arc<Type> {
        self.get_within(id, DEEPEST)
    }

    fn get_within(&mut self, id: TypeId, depth: usize) -> Arc<Type> {
        match self.types.slots[id.index()] {
            Slot::Read(ref found) => found.clone(),
            Slot::Unread(..) if depth == 0 => Arc::default(),
            Slot::Unread(entry, typedef) => {
                let found = Arc::new(self.read_type(entry, typedef, depth - 1));
                self.types.slots[id.index()] = Slot::Read(found.clone());
                found
            }
        }
    }

    /// For a type that the program has but does not describe.
    pub(in crate::native) fn add_type(&mut self, made: Type) -> TypeId {
        self.types.slots.push(Slot::Read(Arc::new(made)));
        TypeId(self.types.slots.len() as u32 - 1)
    }

    fn read_type(&mut self, entry: Entry, typedef: Option<Entry>, depth: usize) -> Type {
        let own_name = self.units.name(entry).map(|_| self.units.qualified_name(entry));
        let mut name = own_name.or_else(|| Some(self.units.name(typedef?)?.to_owned()));
        let mut bytes = self.units.number(entry, gimli::DW_AT_byte_size).unwrap_or(0);
        let form = match self.units.tag(entry) {
            gimli::DW_TAG_base_type => match self.units.own_attribute(entry, gimli::DW_AT_encoding) {
                Some(AttributeValue::Encoding(gimli::DW_ATE_float | gimli::DW_ATE_complex_float)) => {
                    Form::Float
                }
                _ => Form::Integer,
            },
            gimli::DW_TAG_enumeration_type => Form::Integer,
            gimli::DW_TAG_subroutine_type => Form::Function,
            tag @ (gimli::DW_TAG_pointer_type
            | gimli::DW_TAG_reference_type
            | gimli::DW_TAG_rvalue_reference_type) => {
                let target = self.type_of(entry);
                name = name.or_else(|| Some(format!("{}*", self.get_within(target, depth).name)));
                bytes = size_of::<usize>() as u64;
                Form::Pointer { target, is_reference: tag != gimli::DW_TAG_pointer_type }
            }
            gimli::DW_TAG_array_type => {
                let (element, count) = (self.type_of(entry), self.count_of_elements(entry));
                let each = self.get_within(element, depth);
                name = Some(format!(
                    "{}[{}]",
                    each.name,
                    count.map_or(String::new(), |count| count.to_string())
                ));
                bytes = each.bytes.saturating_mul(count.unwrap_or(0));
                Form::Array { element, count }
            }
            gimli::DW_TAG_structure_type | gimli::DW_TAG_class_type | gimli::DW_TAG_union_type
                if self.units.own_attribute(entry, gimli::DW_AT_declaration).is_none() =>
            {
                Form::Record(self.read_record(entry))
            }
            _ => Form::Unknown,
        };
        // A C++ lambda has no name, and lies in its function.
        let in_function =
            self.units.parent(entry).filter(|&scope| self.units.tag(scope) == gimli::DW_TAG_subprogram);
        let name = name.or_else(|| Some(format!("{}::{{lambda}}", self.units.qualified_name(in_function?))));
        let name = name.unwrap_or_else(|| "(anonymous)".to_owned());
        let alignment = self.units.number(entry, gimli::DW_AT_alignment).unwrap_or(0);
        Type { name, bytes, alignment, rust_version: self.unit(entry).rust_version, form }
    }

    /// In all dimensions together. In C, an array of no elements stands for one of any number.
    fn count_of_elements(&self, array: Entry) -> Option<u64> {
        let count = self.units.children(array).into_iter().try_fold(1u64, |product, (range, _)| {
            let bound = || self.units.number(range, gimli::DW_AT_upper_bound)?.checked_add(1);
            product.checked_mul(self.units.number(range, gimli::DW_AT_count).or_else(bound)?)
        });
        count.filter(|&count| count > 0 || self.unit(array).rust_version.is_some())
    }

    fn read_record(&mut self, entry: Entry) -> Record {
        let mut record =
            Record { is_union: self.units.tag(entry) == gimli::DW_TAG_union_type, ..Record::default() };
        for (child, tag) in self.units.children(entry) {
            match tag {
                gimli::DW_TAG_member | gimli::DW_TAG_inheritance => {
                    record.members.extend(self.read_member(child))
                }
                gimli::DW_TAG_template_type_parameter => {
                    record.parameters.push((self.name(child), self.type_of(child)))
                }
                gimli::DW_TAG_variant_part => record.variants = Some(self.read_variants(child)),
                _ => {}
            }
        }
        record
    }

    /// `None` for a static member, and for a bit field.
    fn read_member(&mut self, entry: Entry) -> Option<Member> {
        let has = |name| self.units.own_attribute(entry, name).is_some();
        if has(gimli::DW_AT_declaration) || has(gimli::DW_AT_bit_size) {
            return None;
        }
        let location = self.units.own_attribute(entry, gimli::DW_AT_data_member_location);
        let offset = match location.map(|location| (location.udata_value(), location.exprloc_value())) {
            None => Offset::Fixed(0),
            Some((Some(offset), _)) => Offset::Fixed(offset),
            Some((None, expression)) => {
                let mut operations = expression?.operations(self.unit(entry).parsed.encoding());
                std::iter::from_fn(|| operations.next().ok()?).find_map(|operation| match operation {
                    Operation::PlusConstant { value } => Some(Offset::Fixed(value)),
                    Operation::UnsignedConstant { value } => Some(Offset::InVtable(value)),
                    _ => None,
                })?
            }
        };
        Some(Member { name: self.name(entry), offset, type_id: self.type_of(entry) })
    }

    fn read_variants(&mut self, part: Entry) -> Variants {
        let tag = self.units.own_reference(part, gimli::DW_AT_discr).and_then(|tag| self.read_member(tag));
        let mut cases = Vec::new();
        for (variant, _) in
            self.units.children(part).into_iter().filter(|&(_, tag)| tag == gimli::DW_TAG_variant)
        {
            let value =
                self.units.own_attribute(variant, gimli::DW_AT_discr_value).and_then(|value| match value {
                    AttributeValue::Block(wide) => Some(u64::from_le_bytes(*wide.slice().first_chunk()?)),
                    AttributeValue::Sdata(signed) => Some(signed as u64),
                    _ => value.udata_value(),
                });
            let members =
                self.units.children(variant).into_iter().filter_map(|(member, _)| self.read_member(member));
            cases.extend(members.map(|member| (value, member)));
        }
        Variants { tag, cases }
    }

    /// Whether a Rust type implements `Drop`, and so may own what its fields do not show.
    pub(in crate::native) fn has_destructor(&mut self, found: &Type) -> bool {
        let known_files = std::mem::replace(&mut self.types.with_destructor.1, self.files.len());
        for &function in self.files[known_files..].iter().flat_map(|file| &file.index.destructors) {
            let units = &self.units;
            let parameters = units.children(function).into_iter();
            let of_self = parameters.filter(|&(parameter, _)| units.name(parameter) == Some("self"));
            let targets = of_self.filter_map(|(parameter, _)| {
                units.own_reference(units.reference(parameter, gimli::DW_AT_type)?, gimli::DW_AT_type)
            });
            let names =
                targets.map(|target| classes::without_arguments(&units.qualified_name(target)).to_owned());
            self.types.with_destructor.0.extend(names);
        }
        self.types.with_destructor.0.contains(found.name_without_arguments())
    }
}
