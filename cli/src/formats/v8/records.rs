//! The three arrays, read straight into a graph's columns. They may come in any order.

use heapwalk::__analyzer::{Label, NONE, Storage};
use heapwalk::{Address, Field};

use super::json::Json;
use super::meta::{EdgeSort, Meta};
use crate::input::limits;
use crate::input::{Problem, Result};

pub(super) struct Records {
    /// Each node's text is its name, until the classes are known.
    pub(super) storage: Storage,
    /// For each node of the file, the index of its type, and its size.
    pub(super) types: Vec<u32>,
    pub(super) sizes: Vec<u64>,
    /// The indexes of the edges of that type.
    pub(super) shortcuts: Vec<u32>,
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
        let mut storage = Storage::for_import();
        storage.texts.push(NONE);
        Self { storage, types: Vec::new(), sizes: Vec::new(), shortcuts: Vec::new(), offsets: [None; 3] }
    }

    fn begin(&mut self, array: usize, json: &Json<'_>) -> Result<()> {
        self.offsets[array]
            .replace(json.0.offset())
            .map_or(Ok(()), |_| json.0.damaged("this key comes twice"))
    }

    pub(super) fn read_nodes(&mut self, json: &mut Json<'_>, meta: &Meta) -> Result<()> {
        self.begin(0, json)?;
        let mut edges = 1u64;
        read(json, meta.node_stride, meta.node_count.unwrap_or(limits::NODES), |record| {
            let [sort, name, id, bytes, edge_count] = meta.node_fields.map(|place| record[place]);
            edges = edges.saturating_add(edge_count);
            self.types.push(below(sort, meta.node_types.len() as u64)?);
            self.sizes.push(bytes);
            self.storage.texts.push(below(name, limits::NAMES)?);
            self.storage.addresses.push(Address::new(id));
            self.storage.first_edges.push(below(edges, limits::EDGES + 2)?);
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
                self.shortcuts.push(self.storage.targets.len() as u32);
            }
            self.storage.labels.push(match sort {
                EdgeSort::Element => Label::new(Field::element(name), false),
                EdgeSort::Numbered => Label::new(Field::numbered(name.try_into().unwrap_or(u32::MAX)), false),
                _ => Label::new(Field::default(), sort == EdgeSort::Weak).named(below(name, limits::NAMES)?),
            });
            let target = Some(divide(place)).filter(|target| target * meta.node_stride as u64 == place)?;
            self.storage.targets.push(below(target, limits::NODES)? + 1);
            Some(())
        })
    }

    pub(super) fn read_strings(&mut self, json: &mut Json<'_>) -> Result<()> {
        self.begin(2, json)?;
        let (names, mut text) = (&mut self.storage.names, Vec::new());
        json.sequence(*b"[]", |json| {
            json.string(&mut text)?;
            let id = names.push(
                std::str::from_utf8(&text)
                    .map_or_else(|_| String::from_utf8_lossy(&text), Into::into)
                    .as_ref(),
            );
            limits::check(id.into(), limits::NAMES, "strings", json.0.offset()).map(drop)
        })
    }

    /// What only all three arrays together can show.
    pub(super) fn check(&mut self, meta: &Meta) -> Result<()> {
        let [Some(at_nodes), Some(at_edges), Some(_)] = self.offsets else {
            return Err(Problem::Damaged(0, "it lacks `nodes`, `edges` or `strings`".into()));
        };
        let Storage { addresses, texts, first_edges, targets, labels, names, .. } = &mut self.storage;
        let (nodes, edges, claimed) =
            (self.types.len() as u64, targets.len() as u64 - 1, u64::from(first_edges[addresses.len()]) - 1);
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
        if let Some(node) = texts[1..].iter().position(|&name| is_unknown(name)) {
            return wrong(at_nodes, format!("node {node} has a name that is not among the strings"));
        }
        let is_wrong = |(&target, label): (&u32, &Label)| {
            u64::from(target) > nodes || label.name().is_some_and(is_unknown)
        };
        if let Some(edge) = targets.iter().zip(labels.iter()).skip(1).position(is_wrong) {
            return wrong(at_edges, format!("edge {edge} has a target or a name that is not there"));
        }
        Ok(())
    }
}
