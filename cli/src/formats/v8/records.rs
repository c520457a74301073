//! The three arrays, read into columns that a graph can take over. They may come in any order.

use heapwalk::toolkit::build::{EdgeTag, Names};
use heapwalk::{Address, Field};

use super::json::Json;
use super::meta::{EdgeSort, Meta};
use crate::input::limits;
use crate::input::{Problem, Result};

/// The file's node 0 is the graph's node 1.
#[derive(Default)]
pub(super) struct Nodes {
    pub(super) ids: Vec<Address>,
    pub(super) first_edges: Vec<u32>,
    pub(super) descriptions: Descriptions,
    /// How many edges they claim, with the one to the root.
    edge_count: u64,
}

/// For each node, what decides its shape once the strings are known.
#[derive(Default)]
pub(super) struct Descriptions {
    /// Indexes into the header's list.
    pub(super) types: Vec<u32>,
    pub(super) names: Vec<u32>,
    pub(super) sizes: Vec<u64>,
}

/// The first is not the file's: it leads to the root.
pub(super) struct Edges {
    pub(super) targets: Vec<u32>,
    pub(super) tags: Vec<EdgeTag>,
    /// The indexes of the edges of that type.
    pub(super) shortcuts: Vec<u32>,
    /// And of the elements whose index the file does not know.
    pub(super) without_index: Vec<u32>,
}

pub(super) struct Records {
    pub(super) nodes: Nodes,
    pub(super) edges: Edges,
    pub(super) names: Names,
    /// Where the nodes, the edges and the strings begin.
    offsets: [Option<u64>; 3],
}

/// Gives `each` the records of an array, of which there may be `most`.
fn read(
    json: &mut Json<'_>,
    stride: usize,
    most: u64,
    mut each: impl FnMut(&[u64]) -> Option<()>,
) -> Result<()> {
    let (mut count, mut left_over) = (0, 0);
    json.numbers(|numbers, offset| {
        for record in numbers.chunks_exact(stride) {
            if count == most {
                return Err(Problem::Damaged(offset, format!("the array has more than {most} records")));
            }
            each(record).ok_or_else(|| {
                Problem::Damaged(
                    offset,
                    format!("record {count}, which soon follows, has a field out of range: {record:?}"),
                )
            })?;
            count += 1;
        }
        left_over = numbers.len() % stride;
        numbers.drain(..numbers.len() - left_over);
        Ok(())
    })?;
    if left_over == 0 { Ok(()) } else { json.0.damaged("the array ends within a record") }
}

fn below(value: u64, limit: u64) -> Option<u32> {
    (value < limit).then_some(value as u32)
}

impl Records {
    pub(super) fn new() -> Self {
        Self {
            nodes: Nodes { edge_count: 1, ..Nodes::default() },
            edges: Edges {
                targets: vec![1],
                tags: vec![EdgeTag::new(Field::default(), false)],
                shortcuts: Vec::new(),
                without_index: Vec::new(),
            },
            names: Names::default(),
            offsets: [None; 3],
        }
    }

    fn begin(&mut self, array: usize, json: &Json<'_>) -> Result<()> {
        self.offsets[array]
            .replace(json.0.offset())
            .map_or(Ok(()), |_| json.0.damaged("this key comes twice"))
    }

    pub(super) fn read_nodes(&mut self, json: &mut Json<'_>, meta: &Meta) -> Result<()> {
        self.begin(0, json)?;
        let nodes = &mut self.nodes;
        read(json, meta.node_stride, meta.node_count.unwrap_or(limits::NODES), |record| {
            let [sort, name, id, bytes, edge_count] = meta.node_fields.map(|place| record[place]);
            nodes.descriptions.types.push(below(sort, meta.node_types.len() as u64)?);
            nodes.descriptions.names.push(below(name, limits::NAMES)?);
            nodes.descriptions.sizes.push(bytes);
            nodes.ids.push(Address::new(id));
            nodes.first_edges.push(nodes.edge_count as u32);
            nodes.edge_count = below(nodes.edge_count.saturating_add(edge_count), limits::EDGES + 2)?.into();
            Some(())
        })
    }

    pub(super) fn read_edges(&mut self, json: &mut Json<'_>, meta: &Meta) -> Result<()> {
        self.begin(1, json)?;
        // Dividing by a constant is many times cheaper.
        let divide = |place: u64| match meta.node_stride as u64 {
            6 => place / 6,
            7 => place / 7,
            stride => place / stride,
        };
        read(json, meta.edge_stride, meta.edge_count.unwrap_or(limits::EDGES), |record| {
            let [sort, name, place] = meta.edge_fields.map(|place| record[place]);
            let sort = *meta.edge_sorts.get(usize::try_from(sort).ok()?)?;
            if sort == EdgeSort::Shortcut {
                self.edges.shortcuts.push(self.edges.targets.len() as u32);
            }
            let tag = match sort {
                // Julia writes this where it does not know the index.
                EdgeSort::Element if name == u64::MAX => {
                    self.edges.without_index.push(self.edges.tags.len() as u32);
                    EdgeTag::new(Field::default(), false)
                }
                EdgeSort::Element => EdgeTag::new(Field::element(name), false),
                EdgeSort::Numbered => {
                    EdgeTag::new(Field::numbered(name.try_into().unwrap_or(u32::MAX)), false)
                }
                _ => {
                    EdgeTag::new(Field::default(), sort == EdgeSort::Weak).named(below(name, limits::NAMES)?)
                }
            };
            self.edges.tags.push(tag);
            let target = Some(divide(place)).filter(|target| target * meta.node_stride as u64 == place)?;
            self.edges.targets.push(below(target, limits::NODES)? + 1);
            Some(())
        })
    }

    pub(super) fn read_strings(&mut self, json: &mut Json<'_>) -> Result<()> {
        self.begin(2, json)?;
        let (names, mut text) = (&mut self.names, Vec::new());
        json.sequence(*b"[]", |json| {
            json.string(&mut text)?;
            let id = names
                .try_push(
                    std::str::from_utf8(&text)
                        .map_or_else(|_| String::from_utf8_lossy(&text), Into::into)
                        .as_ref(),
                )
                .map_err(|error| Problem::Other(error.into()))?;
            limits::check(id.into(), limits::NAMES, "strings", json.0.offset()).map(drop)
        })
    }

    /// What only all three arrays together can show.
    pub(super) fn check(&self, meta: &Meta) -> Result<()> {
        let [Some(at_nodes), Some(at_edges), Some(_)] = self.offsets else {
            return Err(Problem::Damaged(0, "it lacks `nodes`, `edges` or `strings`".into()));
        };
        let (Edges { targets, tags, .. }, names) = (&self.edges, &self.names);
        let (nodes, edges, claimed) =
            (self.nodes.ids.len() as u64, targets.len() as u64 - 1, self.nodes.edge_count - 1);
        let wrong = |offset, what: String| Err(Problem::Damaged(offset, what));
        if nodes == 0 || meta.node_count.is_some_and(|count| count != nodes) {
            return wrong(
                at_nodes,
                format!("there are {nodes} nodes, and the header says {}", meta.node_count.unwrap_or(0)),
            );
        }
        if edges != claimed || meta.edge_count.is_some_and(|count| count != edges) {
            return wrong(
                at_edges,
                format!("there are {edges} edges, and the nodes or the header say otherwise"),
            );
        }
        let is_unknown = |name: u32| name as usize >= names.count();
        if let Some(node) = self.nodes.descriptions.names.iter().position(|&name| is_unknown(name)) {
            return wrong(at_nodes, format!("node {node} has a name that is not among the strings"));
        }
        let is_wrong = |(&target, tag): (&u32, &EdgeTag)| {
            u64::from(target) > nodes || tag.name().is_some_and(is_unknown)
        };
        if let Some(edge) = targets.iter().zip(tags).skip(1).position(is_wrong) {
            return wrong(at_edges, format!("edge {edge} has a target or a name that is not there"));
        }
        Ok(())
    }
}
