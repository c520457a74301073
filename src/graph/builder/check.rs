//! The invariants of a graph. Every analysis relies on them, and none checks them again.

use crate::graph::fallible::OutOfMemory;
use crate::graph::storage::{NONE, Storage};

/// Why a graph could not be made.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum BuildError {
    /// The allocator had no more memory, or the graph no more ids.
    #[error("out of memory")]
    OutOfMemory,
    /// Its parts do not fit together.
    #[error("{0}")]
    Invalid(&'static str),
}

impl From<OutOfMemory> for BuildError {
    fn from(_: OutOfMemory) -> Self {
        Self::OutOfMemory
    }
}

/// Unlike `all` it never stops early, so that the compiler can take many values at a time.
fn each<T: Copy>(values: &[T], holds: impl Fn(T) -> bool) -> bool {
    values.iter().fold(true, |so_far, &value| so_far & holds(value))
}

pub(super) fn check(storage: &Storage) -> Result<(), BuildError> {
    let require = |holds: bool, problem| if holds { Ok(()) } else { Err(BuildError::Invalid(problem)) };
    let Storage { shape_ids, texts, labels, first_edges, targets, tags, claims, shapes, types, .. } = storage;
    let (nodes, names) = (storage.node_count(), storage.names.count() as u32);
    // Id 0 is node 0, or its shape, and nothing else may have it.
    let is_from_1_below = |count: u32| move |id: u32| id.wrapping_sub(1) < count - 1;

    require(
        types.iter().flat_map(|found| found.names()).all(|name| name < names),
        "a type's name is out of range",
    )?;
    require(
        shapes[1..].iter().all(|shape| (shape.type_id as usize) < types.len()),
        "a shape's type is out of range",
    )?;
    require(each(&shape_ids[1..], is_from_1_below(shapes.len() as u32)), "a node's shape is out of range")?;
    for column in [texts, labels] {
        let is_in_range = column.len() <= nodes as usize && each(column, |name| name == NONE || name < names);
        require(is_in_range, "a node's text or label is out of range")?;
    }
    let starts = first_edges.iter().zip(&first_edges[1..]);
    require(
        starts.fold(true, |so_far, (start, end)| so_far & (start <= end)),
        "the edges of two nodes overlap",
    )?;
    require(each(targets, is_from_1_below(nodes)), "an edge's target is out of range")?;
    require(each(tags, |tag| !tag.is_named_beyond(names)), "an edge's name is out of range")?;
    require(claims.is_empty() || claims.len() == targets.len(), "not each edge has one claim")?;
    require(
        !storage.properties.root_is_whole_heap || targets[..storage.edges(0).len()] == [1],
        "node 1 is not the only root",
    )?;
    require(storage.origins.fits(nodes, names), "an allocation stack is out of range")
}
