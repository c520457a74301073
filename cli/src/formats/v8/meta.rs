//! The header, which says what the numbers of a file mean.

use serde_json::Value;

/// What an edge's type says about it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum EdgeSort {
    Element,
    Numbered,
    Named,
    Shortcut,
    Weak,
}

pub(super) struct Meta {
    pub(super) node_count: Option<u64>,
    pub(super) edge_count: Option<u64>,
    pub(super) node_stride: usize,
    /// Where a node has its type, name, id, size and number of edges.
    pub(super) node_fields: [usize; 5],
    pub(super) node_types: Vec<String>,
    pub(super) edge_stride: usize,
    /// Where an edge has its type, label and target.
    pub(super) edge_fields: [usize; 3],
    pub(super) edge_sorts: Vec<EdgeSort>,
    /// Julia borrows the format, with types of its own.
    pub(super) is_v8: bool,
}

fn texts(list: &Value, what: &str) -> Result<Vec<String>, String> {
    let texts =
        list.as_array().and_then(|list| list.iter().map(|text| text.as_str().map(str::to_owned)).collect());
    texts.ok_or_else(|| format!("the header has no list of `{what}`"))
}

fn places<const N: usize>(fields: &[String], names: [&str; N]) -> Result<[usize; N], String> {
    let places = names.map(|name| fields.iter().position(|field| field == name));
    match places.iter().position(Option::is_none) {
        Some(missing) => Err(format!("the header has no field `{}`", names[missing])),
        None => Ok(places.map(Option::unwrap_or_default)),
    }
}

impl Meta {
    pub(super) fn parse(json: &[u8]) -> Result<Self, String> {
        let header: Value = serde_json::from_str(&String::from_utf8_lossy(json))
            .map_err(|error| format!("in the header, {error}"))?;
        let meta = &header["meta"];
        let (of_nodes, of_edges) =
            (texts(&meta["node_fields"], "node_fields")?, texts(&meta["edge_fields"], "edge_fields")?);
        let node_fields = places(&of_nodes, ["type", "name", "id", "self_size", "edge_count"])?;
        let edge_fields = places(&of_edges, ["type", "name_or_index", "to_node"])?;
        let node_types = texts(&meta["node_types"][node_fields[0]], "node_types")?;
        let is_julia = node_types.iter().any(|name| name.starts_with("jl_"));
        let sort = |name: &String| match name.as_str() {
            "element" => EdgeSort::Element,
            "hidden" if !is_julia => EdgeSort::Numbered,
            "shortcut" => EdgeSort::Shortcut,
            "weak" => EdgeSort::Weak,
            _ => EdgeSort::Named,
        };
        Ok(Self {
            node_count: header["node_count"].as_u64(),
            edge_count: header["edge_count"].as_u64(),
            node_stride: of_nodes.len(),
            node_fields,
            edge_stride: of_edges.len(),
            edge_fields,
            edge_sorts: texts(&meta["edge_types"][edge_fields[0]], "edge_types")?.iter().map(sort).collect(),
            node_types,
            is_v8: !is_julia,
        })
    }
}
