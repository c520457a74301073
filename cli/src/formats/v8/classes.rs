//! Gives each node a type. An object's is its name; a string's name is only its text.

use heapwalk::toolkit::build::{GraphBuilder, OutOfMemory, Type};
use heapwalk::{Address, Kind};

use super::meta::Meta;
use super::records::Descriptions;
use crate::formats::shapes::Shapes;

/// What a type of the file says of its nodes.
struct Class {
    /// `None` if each node's name is its type's.
    name: Option<String>,
    kind: Kind,
}

fn of_v8(name: &str) -> Class {
    let (name, kind) = match name {
        "object" | "native" => return Class { name: None, kind: Kind::Record },
        "synthetic" => return Class { name: None, kind: Kind::Internal },
        "hidden" => ("system", Kind::Record),
        "code" => ("compiled code", Kind::Record),
        "closure" => (name, Kind::Function),
        "array" => (name, Kind::Array),
        "string" | "concatenated string" | "sliced string" | "regexp" | "symbol" => (name, Kind::Bytes),
        _ => (name, Kind::Record),
    };
    Class { name: Some(format!("({name})")), kind }
}

/// Julia keeps only 8 bits of a type's index, so every 256th type of its header has the same.
const JULIA_INDEXES: usize = 256;

/// The class of the texts that may have this index.
fn of_julia(types: &[String], index: usize) -> Class {
    let name = types[index..].iter().step_by(JULIA_INDEXES).find_map(|name| match &name[..] {
        "String" => Some("String".to_owned()),
        "jl_sym_t" => Some("Symbol".to_owned()),
        _ => None,
    });
    Class { name, kind: Kind::Bytes }
}

/// Tells a text from an object of another type with its index, whose name is that of its type.
/// A text's length proves little, since it is cut at its first NUL.
fn is_julia_text(types: &[String], index: usize, name: &str, bytes: u64) -> bool {
    // Nodes of Julia's own sorts have names that its header does not list.
    let names_freely = |sort: &str| {
        sort.starts_with("jl_") && sort != "jl_sym_t"
            || sort.starts_with('<')
            || ["object", "synthetic"].contains(&sort)
    };
    name == "<redacted>"
        || [0, 8].map(|header| name.len() as u64 + header).contains(&bytes)
        || !(types[index..].iter().step_by(JULIA_INDEXES)).any(|other| other == name || names_freely(other))
}

pub(super) fn add_nodes(
    builder: &mut GraphBuilder,
    ids: Vec<Address>,
    Descriptions { types, names, sizes }: Descriptions,
    meta: &Meta,
) -> Result<(), OutOfMemory> {
    /// No string has this index.
    const OF_CLASS: u64 = u32::MAX as u64;
    /// A nameless root is not called as other nameless nodes are.
    const OF_ROOT: u64 = 1 << 63;
    let listed = &meta.node_types;
    let class_of = |index: usize| if meta.is_v8 { of_v8(&listed[index]) } else { of_julia(listed, index) };
    let classes = Vec::from_iter((0..listed.len()).map(class_of));
    // Each node's shape takes the place of its type.
    let (mut shape_ids, mut shapes) = (types, Shapes::default());
    for ((node, slot), (own, bytes)) in (1..).zip(&mut shape_ids).zip(names.into_iter().zip(sizes)) {
        let class = &classes[*slot as usize];
        *slot =
            match class.name.as_deref().filter(|_| {
                meta.is_v8 || is_julia_text(listed, *slot as usize, builder.names().text(own), bytes)
            }) {
                Some(name) => {
                    builder.set_text(node, own)?;
                    shapes.id(builder, u64::from(*slot) << 32 | OF_CLASS, bytes, |builder| {
                        Ok((Type::named(builder.add_name(name)?), class.kind))
                    })?
                }
                None => {
                    let kind = if class.kind == Kind::Internal { class.kind } else { Kind::Record };
                    let key = (kind as u64) << 32 | u64::from(own) | if node == 1 { OF_ROOT } else { 0 };
                    shapes.id(builder, key, bytes, |builder| {
                        let name = Some(builder.names().text(own))
                            .filter(|name| !name.is_empty())
                            .unwrap_or(if node == 1 { "(root)" } else { "(anonymous)" })
                            .to_owned();
                        Ok((Type::named(builder.add_name(&name)?), kind))
                    })?
                }
            };
    }
    builder.add_nodes(ids, shape_ids)
}
