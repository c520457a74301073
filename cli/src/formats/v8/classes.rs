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

fn of_julia(name: &str) -> Class {
    match name {
        "String" => Class { name: Some("String".into()), kind: Kind::Bytes },
        "jl_sym_t" => Class { name: Some("Symbol".into()), kind: Kind::Bytes },
        _ => Class { name: None, kind: Kind::Record },
    }
}

/// Julia keeps only 8 bits of a type's index, so any type can pass for a string.
/// But a true one is as long as its text.
fn is_julia_text(text: &str, bytes: u64) -> bool {
    text == "<redacted>" || [0, 8].map(|header| text.len() as u64 + header).contains(&bytes)
}

pub(super) fn add_nodes(
    builder: &mut GraphBuilder,
    ids: Vec<Address>,
    Descriptions { types, names, sizes }: Descriptions,
    meta: &Meta,
) -> Result<(), OutOfMemory> {
    /// No string has this index.
    const OF_CLASS: u64 = u32::MAX as u64;
    let classes: Vec<_> =
        meta.node_types.iter().map(|name| if meta.is_v8 { of_v8(name) } else { of_julia(name) }).collect();
    // Each node's shape takes the place of its type.
    let (mut shape_ids, mut shapes) = (types, Shapes::default());
    for ((node, slot), (own, bytes)) in (1..).zip(&mut shape_ids).zip(names.into_iter().zip(sizes)) {
        let class = &classes[*slot as usize];
        *slot = match class
            .name
            .as_deref()
            .filter(|_| meta.is_v8 || is_julia_text(builder.names().text(own), bytes))
        {
            Some(name) => {
                builder.set_text(node, own)?;
                shapes.id(builder, u64::from(*slot) << 32 | OF_CLASS, bytes, |builder| {
                    Ok((Type::named(builder.add_name(name)?), class.kind))
                })?
            }
            None => {
                let kind = if class.kind == Kind::Internal { class.kind } else { Kind::Record };
                shapes.id(builder, (kind as u64) << 32 | u64::from(own), bytes, |builder| {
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
