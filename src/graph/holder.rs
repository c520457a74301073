//! What tells one shared node from the others of its type.
//!
//! All that two modules hold has one dominator, the top. Were type and dominator all, a leaking table
//! that is imported somewhere would be one group with the runtime's own tables, and might get their name.

use super::storage::{NONE, Storage};
use super::{SCOPES, is_key};
use crate::model::Kind;

/// Containers within containers, at most.
const MOST_STEPS: usize = 6;

/// The nearest variable or field on the shortest route to a node.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Holder {
    /// An id in the graph's names.
    pub(super) name: u32,
    /// The node is not its value, but lies within that.
    pub(super) is_within: bool,
}

/// A link of a list has none, since a list that is held by both ends is still one list.
pub(super) fn holder_of(node: u32, storage: &Storage, arrivals: &[u32]) -> Option<Holder> {
    let mut target = node;
    for step in 0..MOST_STEPS {
        let arrival = Some(arrivals[target as usize]).filter(|&edge| edge != NONE)?;
        let (tag, source) = (storage.tags[arrival as usize], storage.source_of(arrival));
        let is_record = storage.shape(target).kind == Kind::Record;
        if is_record && source != 0 && storage.type_id(source) == storage.type_id(target) {
            return None;
        }
        match tag.name() {
            Some(name) if !is_passage(storage.names.text(name)) => {
                return Some(Holder { name, is_within: step > 0 });
            }
            None if tag.field().number().is_some() => return None,
            _ => target = source,
        }
    }
    None
}

/// Whether an edge of this name only leads into a container, or through a pointer.
fn is_passage(name: &str) -> bool {
    is_key(name) || ["[]", "*", "?"].contains(&name) || SCOPES.contains(&name)
}
