//! Finds the mistakes in a table that would otherwise be wrong numbers.

use std::fmt;

use hashbrown::HashSet;

use super::row::Form;
use super::{Builder, Number, Role, Row, Type};
use crate::memory::WORD;

/// What is wrong with a table, and where.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TableError {
    type_name: Option<String>,
    row: Option<(usize, String)>,
    problem: String,
}

impl TableError {
    /// The type at fault, unless it is the table as a whole.
    pub fn type_name(&self) -> Option<&str> {
        self.type_name.as_deref()
    }

    /// The index of the row at fault, if it is one.
    pub fn row(&self) -> Option<usize> {
        self.row.as_ref().map(|&(index, _)| index)
    }
}

impl fmt::Display for TableError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.type_name {
            Some(name) => write!(f, "type `{name}`")?,
            None => f.write_str("the table")?,
        }
        self.row.iter().try_for_each(|(index, name)| write!(f, ", row {index} (`{name}`)"))?;
        write!(f, ": {}", self.problem)
    }
}

impl std::error::Error for TableError {}

/// A hint and a type's key have 15 bits for it.
const MOST_TYPES: usize = (1 << 15) - 1;

type Outcome = Result<(), String>;

fn require(holds: bool, problem: impl fmt::Display) -> Outcome {
    if holds { Ok(()) } else { Err(problem.to_string()) }
}

fn numbers<'n>(mut all: impl Iterator<Item = (&'static str, &'n Number)>) -> Outcome {
    all.try_for_each(|(name, number)| number.check().map_err(|problem| format!("`{name}` {problem}")))
}

pub(super) fn table(table: &Builder) -> Result<(), TableError> {
    whole(table).map_err(|problem| TableError { type_name: None, row: None, problem })?;
    let mut names = HashSet::new();
    let all_names: HashSet<_> = table.types.iter().map(|found| found.name.as_str()).collect();
    for (index, found) in table.types.iter().enumerate() {
        let error = |row, problem| TableError { type_name: Some(found.name.clone()), row, problem };
        require(names.insert(&found.name), "an earlier type has this name")
            .and_then(|()| size(found))
            .and_then(|()| base(found, table))
            .and_then(|()| tags(found, table, &table.types[..index]))
            .map_err(|problem| error(None, problem))?;
        for (index, each) in found.rows.iter().enumerate() {
            row(each, &all_names, table.tag.is_none() && table.types.len() > 1)
                .and_then(|()| within(each, found))
                .map_err(|problem| error(Some((index, each.name.clone())), problem))?;
        }
    }
    Ok(())
}

fn whole(Builder { words, tag, types }: &Builder) -> Outcome {
    require((1..=MOST_TYPES).contains(&types.len()), format_args!("it needs from 1 to {MOST_TYPES} types"))?;
    let alignment = words.alignment;
    require(
        alignment.is_power_of_two() && alignment <= 4096,
        format_args!("the alignment {alignment} is no power of two up to 4096"),
    )?;
    for (mask, value) in [words.pointers].into_iter().chain(words.immediates) {
        require(
            value & !mask == 0,
            format_args!("no word has the value {value:#x} under the mask {mask:#x}"),
        )?;
    }
    let is_never_pointer = |(mask, value)| mask & !words.pointers.0 == 0 && words.pointers.1 & mask == value;
    require(!words.immediates.is_some_and(is_never_pointer), "every pointer is an immediate too")?;
    require(
        tag.is_none() || types.iter().any(|found| found.tags.is_some()),
        "it has a tag, and no type has a value for it",
    )?;
    numbers(tag.iter().map(|tag| ("tag", tag)))
}

fn size(found: &Type) -> Outcome {
    require(!found.name.is_empty(), "it has no name")?;
    numbers(found.numbers())?;
    require(found.granule > 0, "its granule is 0")?;
    let is_sized = found.bytes.is_some() || found.is_c_string || found.describe.is_some();
    if found.interior.is_some() {
        let has_more = is_sized || !found.rows.is_empty() || found.list_pointers.is_some();
        return require(!has_more, "an interior type has no size, rows or callbacks");
    }
    require(is_sized, "it has no size: give it bytes or a callback, or make it a C string")?;
    require(found.bytes.is_none() || !found.is_c_string, "a C string cannot have `bytes` too")?;
    let (extent, is_fixed) = found.certain_extent();
    require(!is_fixed || extent.end > 0, "its size leaves nothing after its address")
}

fn base(found: &Type, table: &Builder) -> Outcome {
    let Some(name) = &found.base else {
        return require(
            found.interior.is_none() || table.tag.is_some(),
            "it is interior, and with no tag it must name its base",
        );
    };
    require(found.interior.is_some(), "only an interior type has a base")?;
    require(
        table.types.iter().any(|other| other.name == *name),
        format_args!("its base `{name}` is no type of the table"),
    )
}

fn tags(found: &Type, table: &Builder, earlier: &[Type]) -> Outcome {
    let is_conditional = |found: &Type| found.when.is_some() || found.unless.is_some();
    let Some(tags) = &found.tags else {
        return require(
            !is_conditional(found),
            "`when` and `unless` choose among types with tags, and it has none",
        );
    };
    require(table.tag.is_some(), "it has tags, and the table does not say where a tag is")?;
    require(!tags.is_empty(), "its range of tags is empty")?;
    let greatest = table.tag.filter(|tag| tag.equals.is_none()).map_or(1, |tag| tag.greatest());
    require(
        i128::from(*tags.start()) <= greatest,
        format_args!("the table's tag is unsigned, and never as great as {:#x}", tags.start()),
    )?;
    let covers = |other: &&Type| {
        let covering = other.tags.as_ref().filter(|_| !is_conditional(other));
        covering.is_some_and(|other| other.contains(tags.start()) && other.contains(tags.end()))
    };
    earlier
        .iter()
        .find(covers)
        .map_or(Ok(()), |other| Err(format!("`{}` comes first and has all its tags", other.name)))
}

fn row(row: &Row, type_names: &HashSet<&str>, needs_target: bool) -> Outcome {
    require(!row.name.is_empty(), "it has no name")?;
    numbers(row.numbers())?;
    let has_run = matches!(row.form, Form::Run | Form::Buffer) && row.count.is_some();
    let has_pointers = has_run || row.form == Form::Pointer;
    match row.form {
        Form::Run => require(has_run, "a run needs a count")?,
        Form::Buffer => require(has_run || row.bytes.is_some(), "a buffer needs bytes, a count or both")?,
        _ => {}
    }
    for (name, is_given, is_used) in [
        ("bytes", row.bytes.is_some(), matches!(row.form, Form::Buffer | Form::External)),
        ("count", row.count.is_some(), has_run),
        ("start", row.start.is_some(), has_run),
        ("stride", row.stride.is_some(), has_run),
        ("target", row.target.is_some(), has_pointers),
        ("role", row.role != Role::Strong, has_pointers),
    ] {
        require(is_used || !is_given, format_args!("`{name}` means nothing in such a row"))?;
    }
    require(row.stride.is_none_or(|stride| stride >= WORD as u64), "its stride is less than a pointer")?;
    require(row.pointer.is_none_or(|pointer| pointer.width.is_some()), "its pointer is a constant")?;
    let is_followed = has_pointers && row.role != Role::Borrowed;
    require(
        !needs_target || !is_followed || row.target.is_some(),
        "it needs a target, as the table has several types and no tag",
    )?;
    let unknown = row.target.as_deref().filter(|name| !type_names.contains(name));
    unknown.map_or(Ok(()), |name| Err(format!("its target `{name}` is no type of the table")))
}

/// Before an object there may be an allocator's header, but after it nothing is certain.
fn within(row: &Row, owner: &Type) -> Outcome {
    let (extent, true) = owner.certain_extent() else { return Ok(()) };
    let fits = |name: &str, end: i128| {
        let problem = format!("`{name}` ends at offset {end}, and the object at {}", extent.end);
        require(end <= extent.end.into(), problem)
    };
    for (name, number) in row.numbers() {
        number.extent().iter().try_for_each(|read| fits(name, read.end.into()))?;
    }
    let start = row.start.map_or(Some(0), |start| start.as_constant());
    match (row.form, start, row.count.and_then(|count| count.as_constant())) {
        (Form::Run, Some(start), Some(count @ 1..)) => {
            let last = i128::from(count - 1) * i128::from(row.stride.unwrap_or(WORD as u64));
            fits("count", last.saturating_add(i128::from(start) + WORD as i128))
        }
        _ => Ok(()),
    }
}
