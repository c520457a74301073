use std::cmp::Reverse;

use super::Type;
use super::dominators::Dominators;
use super::fallible::{OutOfMemory, collected, filled};
use super::storage::{NONE, Storage};
use crate::model::Location;

/// All heap objects of one type.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CensusRow<'g> {
    type_name: &'g str,
    own_type: &'g Type,
    count: u64,
    bytes: u64,
    spare_bytes: u64,
    external_bytes: u64,
    retained_bytes: u64,
}

impl<'g> CensusRow<'g> {
    /// The type's name.
    pub fn type_name(&self) -> &'g str {
        self.type_name
    }

    /// Where they come from, if known. Each place has a row of its own.
    pub fn location(&self) -> Option<&'g Location> {
        self.own_type.location.as_ref()
    }

    pub(crate) fn type_record(&self) -> &'g Type {
        self.own_type
    }

    /// How many there are.
    pub fn count(&self) -> u64 {
        self.count
    }

    /// Their own bytes.
    pub fn bytes(&self) -> u64 {
        self.bytes
    }

    /// The part of their bytes that is unused capacity.
    pub fn spare_bytes(&self) -> u64 {
        self.spare_bytes
    }

    /// The bytes outside the heap that they own.
    pub fn external_bytes(&self) -> u64 {
        self.external_bytes
    }

    /// The bytes that one or another of them retains, each byte once.
    pub fn retained_bytes(&self) -> u64 {
        self.retained_bytes
    }
}

pub(super) fn take<'g>(
    storage: &'g Storage,
    dominators: &Dominators,
) -> Result<Vec<CensusRow<'g>>, OutOfMemory> {
    let mut rows = collected(storage.types.iter().map(|found| CensusRow {
        type_name: storage.names.text(found.name),
        own_type: found,
        count: 0,
        bytes: 0,
        spare_bytes: 0,
        external_bytes: 0,
        retained_bytes: 0,
    }))?;
    // For each type, its outermost object on the current path of the dominator tree.
    let mut outermost = filled(NONE, rows.len())?;
    tour(storage, &dominators.immediate, |node, is_entering| {
        let shape = storage.shape(node);
        if !shape.is_on_heap() {
            return;
        }
        let (row, outermost) = (&mut rows[shape.type_id as usize], &mut outermost[shape.type_id as usize]);
        if is_entering {
            row.count += 1;
            row.bytes = row.bytes.saturating_add(shape.bytes);
            row.spare_bytes = row.spare_bytes.saturating_add(shape.spare_bytes);
            row.external_bytes = row.external_bytes.saturating_add(shape.external_bytes);
            if *outermost == NONE {
                *outermost = node;
                row.retained_bytes = row.retained_bytes.saturating_add(dominators.retained[node as usize]);
            }
        } else if *outermost == node {
            *outermost = NONE;
        }
    })?;
    rows.retain(|row| row.count > 0);
    // A stable sort would allocate. Where a type lies in its list settles ties instead.
    rows.sort_unstable_by_key(|row| {
        (Reverse(row.bytes), row.type_name, row.location(), &raw const *row.own_type)
    });
    Ok(rows)
}

/// Calls `visit` on entering and on leaving each node below the top of a tree.
fn tour(storage: &Storage, parents: &[u32], mut visit: impl FnMut(u32, bool)) -> Result<(), OutOfMemory> {
    let (mut next_child, mut sibling) = (storage.per_node(NONE)?, storage.per_node(NONE)?);
    for node in (1..storage.node_count()).rev() {
        sibling[node as usize] = std::mem::replace(&mut next_child[parents[node as usize] as usize], node);
    }
    let mut node = 0;
    loop {
        match next_child[node as usize] {
            NONE if node == 0 => return Ok(()),
            NONE => {
                visit(node, false);
                node = parents[node as usize];
            }
            child => {
                next_child[node as usize] = sibling[child as usize];
                visit(child, true);
                node = child;
            }
        }
    }
}
