//! Layout tables, as C declares them.

use std::ffi::c_void;

use heapwalk::table::{Number, Row, Table, Type};

use crate::any_walker::RuntimeForC;
use crate::arguments::{Struct, Structs, Text, check_size};
use crate::boundary::{Error, Out, Result, Status, bad_argument, call_for};
use crate::callbacks::{Context, Describe, FieldName, Pointers};
use crate::codes::{FORMS, Form, KINDS, ROLES, decode};
use crate::walker::Walker;

#[derive(Debug, Default, PartialEq, Eq)]
#[repr(C)]
pub struct CNumber {
    struct_size: usize,
    offset: i64,
    width: u32,
    shift: u32,
    mask: u64,
    times: u64,
    plus: i64,
    is_indirect: bool,
    pointer_offset: i64,
    is_test: bool,
    equals: u64,
}

impl CNumber {
    fn get(&self, name: &str) -> Result<Option<Number>> {
        if *self == Self::default() {
            return Ok(None);
        }
        check_size::<Self>(self.struct_size, name)?;
        let bits = match self.width {
            0 if (self.offset, self.shift, self.mask, self.times) == (0, 0, 0, 0) => Number::constant(0),
            width => Number::at(self.offset, width as usize),
        };
        let number = bits.shift(self.shift).times(self.times.max(1)).plus(self.plus);
        let number = set(number, given(self.mask), Number::mask);
        let number = set(number, self.is_indirect.then_some(self.pointer_offset), Number::through);
        Ok(Some(set(number, self.is_test.then_some(self.equals), Number::equals)))
    }
}

fn given<T: Default + PartialEq>(value: T) -> Option<T> {
    Some(value).filter(|value| *value != T::default())
}

fn set<B, T>(builder: B, value: Option<T>, method: impl FnOnce(B, T) -> B) -> B {
    match value {
        Some(value) => method(builder, value),
        None => builder,
    }
}

#[derive(Debug)]
#[repr(C)]
pub struct CRow<'a> {
    struct_size: usize,
    form: u32,
    name: Text<'a>,
    pointer: CNumber,
    bytes: CNumber,
    start: CNumber,
    count: CNumber,
    stride: usize,
    target: Text<'a>,
    role: u32,
    when: CNumber,
    unless: CNumber,
}

impl CRow<'_> {
    fn convert(&self) -> Result<Row> {
        let name = self.name.required("name")?;
        let mut row = match (decode(FORMS, self.form.into(), "form")?, self.pointer.get("pointer")?) {
            (Form::Pointer, Some(pointer)) => Row::pointer(name, pointer),
            (Form::Buffer, Some(pointer)) => Row::buffer(name, pointer),
            (Form::External, Some(pointer)) => Row::external(name, pointer),
            (Form::Run, None) => Row::run(name),
            (Form::Hidden, None) => Row::hidden(name),
            (_, None) => return Err(bad_argument("it needs a `pointer`")),
            (_, Some(_)) => return Err(bad_argument("`pointer` means nothing in such a row")),
        };
        row = set(row, self.bytes.get("bytes")?, Row::bytes);
        row = set(row, self.start.get("start")?, Row::start);
        row = set(row, self.count.get("count")?, Row::count);
        row = set(row, given(self.stride), Row::stride);
        row = set(row, self.target.optional("target")?, Row::target);
        row = set(row, self.when.get("when")?, Row::when);
        row = set(row, self.unless.get("unless")?, Row::unless);
        Ok(row.role(decode(ROLES, self.role.into(), "role")?))
    }
}

#[derive(Debug)]
#[repr(C)]
pub struct CType<'a> {
    struct_size: usize,
    name: Text<'a>,
    kind: u32,
    first_tag: u64,
    tag_count: u64,
    when: CNumber,
    unless: CNumber,
    bytes: CNumber,
    granule: u64,
    prefix: u16,
    is_c_string: bool,
    interior: CNumber,
    base: Text<'a>,
    static_when: CNumber,
    name_from: CNumber,
    rows: Structs<'a, CRow<'a>>,
    row_count: usize,
    context: *mut c_void,
    describe: Option<Describe>,
    pointers: Option<Pointers>,
    field_name: Option<FieldName>,
}

impl CType<'_> {
    fn convert(&self, index: usize) -> Result<Type> {
        let name = self.name.required(&format!("types[{index}].name"))?;
        let at = |place: String| {
            move |Error(status, problem)| Error::new(status, format_args!("type `{name}`{place}: {problem}"))
        };
        // SAFETY: the header asks for an array of `row_count` rows.
        let rows = unsafe { self.rows.elements(self.row_count, "rows") }.map_err(at(String::new()))?;
        (0..).zip(rows).try_fold(
            self.without_rows(name).map_err(at(String::new()))?,
            |found, (index, row)| {
                let name = row.name.optional("name").ok().flatten().unwrap_or_default();
                Ok(found.row(row.convert().map_err(at(format!(", row {index} (`{name}`)")))?))
            },
        )
    }

    fn without_rows(&self, name: &str) -> Result<Type> {
        if self.first_tag != 0 && self.tag_count == 0 {
            return Err(bad_argument("it has a `first_tag`, and no `tag_count`"));
        }
        let tags =
            given(self.tag_count).map(|count| self.first_tag..=self.first_tag.saturating_add(count - 1));
        let mut found = Type::new(name).prefix(self.prefix).granule(self.granule.max(1));
        found = set(found, self.is_c_string.then_some(()), |found, ()| found.c_string());
        found = set(found, given(decode(KINDS, self.kind.into(), "kind")?), Type::kind);
        found = set(found, tags, Type::tags);
        found = set(found, self.when.get("when")?, Type::when);
        found = set(found, self.unless.get("unless")?, Type::unless);
        found = set(found, self.bytes.get("bytes")?, Type::bytes);
        found = set(found, self.interior.get("interior")?, Type::interior);
        found = set(found, self.base.optional("base")?, Type::base);
        found = set(found, self.static_when.get("static_when")?, Type::static_when);
        found = set(found, self.name_from.get("name_from")?, Type::name_from);
        // SAFETY: only C makes a `CType`, and the header binds it to the rules for callbacks.
        let context = unsafe { Context::new(self.context) };
        found = set(found, self.describe, |found, callback| context.describing(found, callback));
        found = set(found, self.pointers, |found, callback| context.reporting_pointers(found, callback));
        Ok(set(found, self.field_name, |found, callback| context.naming(found, callback)))
    }
}

#[derive(Debug)]
#[repr(C)]
pub struct CTable<'a> {
    struct_size: usize,
    types: Structs<'a, CType<'a>>,
    type_count: usize,
    tag: CNumber,
    alignment: u64,
    pointer_mask: u64,
    pointer_value: u64,
    immediate_mask: u64,
    immediate_value: u64,
    tag_bits: u64,
}

impl RuntimeForC for Table {
    const HAS_FIELD_TEXTS: bool = false;
}

impl CTable<'_> {
    /// More than [`convert`](Self::convert) allocates. What is wrong with the table is left to that.
    fn most_bytes(&self) -> usize {
        let for_one = |name: Text<'_>, target: Text<'_>| (8 << 10) + 16 * (name.length() + target.length());
        // SAFETY: the header asks for arrays of these lengths.
        let types = unsafe { self.types.elements(self.type_count, "types") }.unwrap_or_default();
        let for_type = |found: &CType<'_>| {
            // SAFETY: as above.
            let rows = unsafe { found.rows.elements(found.row_count, "rows") }.unwrap_or_default();
            // A range of tags is cut wherever that of another type begins or ends.
            let for_tags = 16 * (2 * types.len()).min(found.tag_count.try_into().unwrap_or(usize::MAX));
            let for_rows: usize = rows.iter().map(|row| for_one(row.name, row.target)).sum();
            for_one(found.name, found.base) + for_tags + for_rows
        };
        types.iter().map(for_type).sum()
    }

    fn convert(&self) -> Result<Table> {
        let mut table =
            Table::builder().pointers(self.pointer_mask, self.pointer_value).tag_bits(self.tag_bits);
        table = set(table, self.tag.get("tag")?, |table, tag| table.tag(tag));
        table = set(table, given(self.alignment), |table, bytes| table.alignment(bytes));
        let immediates = given((self.immediate_mask, self.immediate_value));
        table = set(table, immediates, |table, (mask, value)| table.immediates(mask, value));
        // SAFETY: the header asks for an array of `type_count` types.
        for (index, found) in unsafe { self.types.elements(self.type_count, "types") }?.iter().enumerate() {
            table = table.with(found.convert(index)?);
        }
        table.build().map_err(|error| bad_argument(&error))
    }
}

#[unsafe(no_mangle)]
pub extern "C" fn heapwalk_table_walker_new(
    table: Struct<'_, CTable<'_>>,
    out: Out<'_, Box<Walker>>,
) -> Status {
    call_for(out, || {
        let table = table.get("table")?;
        Walker::new(table.most_bytes(), || table.convert())
    })
}
