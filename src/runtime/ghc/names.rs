//! Names of types and fields.

use super::closure_type::ClosureType;
use super::info::Info;
use super::layout::Layout;
use super::records::Record;
use crate::memory::{Address, Memory};

/// The number of the field that leads to what a closure's code refers to.
pub(super) const CODE_FIELD: u32 = 1 << 24;

const TSO_FIELDS: &[&str] =
    &["stack", "blocked_on", "transaction", "blocked_exceptions", "blocking_queues", "label"];

/// Info tables hold no field names. These constructors are in most long paths.
const CONSTRUCTOR_FIELDS: &[(&str, &[&str])] = &[
    ("GHC.Types.:", &["head", "tail"]),
    ("GHC.Internal.Types.:", &["head", "tail"]),
    ("Data.Map.Internal.Bin", &["key", "value", "left", "right"]),
    ("Data.Set.Internal.Bin", &["element", "left", "right"]),
    ("Data.IntMap.Internal.Bin", &["left", "right"]),
    ("Data.IntMap.Internal.Tip", &["value"]),
];

pub(super) fn of_type(info: &Info, layout: &Layout, memory: &Memory) -> String {
    let name = match info.closure_type {
        ClosureType::Constr => constructor(info.address, layout, memory),
        ClosureType::Prim => layout
            .named_infos
            .iter()
            .find(|(address, _)| *address == info.address)
            .map(|(_, name)| memory.text(name)),
        _ => None,
    };
    name.unwrap_or_else(|| memory.text(info.closure_type.name()))
}

pub(super) fn of_field(info: &Info, number: u32, layout: &Layout, memory: &Memory) -> Option<&'static str> {
    use ClosureType::*;
    let fields: &[&str] = match info.closure_type {
        _ if number == CODE_FIELD => return Some("code"),
        FunStatic => return Some("code"),
        Constr => {
            let name = constructor(info.address, layout, memory)?;
            let is_match = |(known, fields): &&(&str, &[&str])| {
                *known == name && fields.len() == info.pointer_count as usize
            };
            CONSTRUCTOR_FIELDS.iter().find(is_match)?.1
        }
        Selector => &["selectee"],
        Ap | Pap | ApStack => &["function"],
        Ind | IndStatic | Blackhole => &["indirectee"],
        BlockingQueue => &["link", "blackhole", "owner", "queue"],
        MVar => &["first_waiter", "last_waiter", "value"],
        TVar => &["value", "watchers"],
        MutVar => &["value"],
        Weak => &["c_finalizers", "key", "value", "finalizer"],
        Bco => &["instructions", "literals", "pointers"],
        Tso => TSO_FIELDS,
        TrecChunk => &["previous"],
        _ => &[],
    };
    fields.get(number as usize).copied()
}

/// Two versions of a package can be in one program, so here the unit must match too.
pub(super) fn of_record_field<'r>(
    info: &Info,
    number: u32,
    records: &'r [Record],
    layout: &Layout,
    memory: &Memory,
) -> Option<&'r str> {
    if records.is_empty() || info.closure_type != ClosureType::Constr {
        return None;
    }
    let constructor = constructor_with_unit(info.address, layout, memory)?;
    records.iter().find(|record| record.constructor == constructor)?.field_of(number, info.pointer_count)
}

pub(super) fn is_foreign_pointer(info: Address, layout: &Layout, memory: &Memory) -> bool {
    constructor(info, layout, memory).is_some_and(|name| {
        matches!(name.as_str(), "GHC.ForeignPtr.PlainForeignPtr" | "GHC.Internal.ForeignPtr.PlainForeignPtr")
    })
}

/// `Module.Constructor`. The unit is left off, because it changes with each
/// version of a package.
fn constructor(info: Address, layout: &Layout, memory: &Memory) -> Option<String> {
    let text = constructor_with_unit(info, layout, memory)?;
    Some(memory.text(text.split_once(':').map_or(&*text, |(_, name)| name))).filter(|name| !name.is_empty())
}

fn constructor_with_unit(info: Address, layout: &Layout, memory: &Memory) -> Option<String> {
    memory.c_string(layout.info.constructor_name.follow(memory, info).ok()??)
}
