//! Gives each node a type. An object's is its name; a string's name is only its text.

use heapwalk::__analyzer::{NONE, Type};
use heapwalk::Kind;

use super::meta::Meta;
use super::records::Records;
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

pub(super) fn assign(records: &mut Records, meta: &Meta) {
    let classes: Vec<_> =
        meta.node_types.iter().map(|name| if meta.is_v8 { of_v8(name) } else { of_julia(name) }).collect();
    let (storage, mut shapes) = (&mut records.storage, Shapes::default());
    let (types, sizes) = (std::mem::take(&mut records.types), std::mem::take(&mut records.sizes));
    storage.shape_ids.reserve_exact(types.len());
    for (node, (sort, bytes)) in (1..).zip(types.into_iter().zip(sizes)) {
        let (class, own) = (&classes[sort as usize], storage.texts[node]);
        match class.name.as_deref().filter(|_| meta.is_v8 || is_julia_text(storage.names.text(own), bytes)) {
            Some(name) => shapes.push(storage, u64::from(sort) << 32 | u64::from(NONE), bytes, |storage| {
                (Type::named(storage.names.intern(name)), class.kind)
            }),
            None => {
                storage.texts[node] = NONE;
                let kind = if class.kind == Kind::Internal { class.kind } else { Kind::Record };
                shapes.push(storage, (kind as u64) << 32 | u64::from(own), bytes, |storage| {
                    let name = Some(storage.names.text(own))
                        .filter(|name| !name.is_empty())
                        .unwrap_or(if node == 1 { "(root)" } else { "(anonymous)" })
                        .to_owned();
                    (Type::named(storage.names.intern(&name)), kind)
                });
            }
        }
    }
}
