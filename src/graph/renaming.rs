//! Gives the nodes and edges of a finished graph better names than its walk could.

use std::ops::Range;

use hashbrown::HashMap;

use super::fallible::{OutOfMemory, TryMap, TryVec, copied};
use super::storage::{Storage, next_id};
use super::{EdgeTag, Graph, Shape, Type};
use crate::memory::Address;
use crate::model::Location;

/// Nodes and edges go by their numbers. Node 0 has the roots. No size changes.
pub(crate) struct Renaming<'g> {
    storage: &'g mut Storage,
    types: HashMap<Type, u32>,
    /// By a node's old shape and its new type.
    shapes: HashMap<(u32, u32), u32>,
}

impl Graph {
    pub(crate) fn renaming(&mut self) -> Renaming<'_> {
        // An edge may become a last resort.
        (self.dominators, self.routes) = Default::default();
        Renaming { storage: &mut self.storage, types: HashMap::new(), shapes: HashMap::new() }
    }
}

impl Renaming<'_> {
    pub(crate) fn set_stacks_are_sampled(&mut self) {
        self.storage.properties.stacks_are_sampled = true;
    }

    pub(crate) fn address(&self, node: u32) -> Address {
        self.storage.addresses[node as usize]
    }

    pub(crate) fn bytes(&self, node: u32) -> u64 {
        self.storage.shape(node).bytes
    }

    pub(crate) fn edges(&self, node: u32) -> Range<u32> {
        self.storage.edges(node)
    }

    pub(crate) fn target(&self, edge: u32) -> u32 {
        self.storage.targets[edge as usize]
    }

    pub(crate) fn tag(&self, edge: u32) -> EdgeTag {
        self.storage.tags[edge as usize]
    }

    pub(crate) fn set_tag(&mut self, edge: u32, tag: EdgeTag) {
        self.storage.tags[edge as usize] = tag;
    }

    /// The edge's number or index, until it has a name.
    pub(crate) fn position(&self, edge: u32) -> Option<u32> {
        Some(self.tag(edge)).filter(|tag| tag.name().is_none()).map(|tag| tag.field().value())
    }

    pub(crate) fn edge_name(&self, edge: u32) -> Option<&str> {
        self.tag(edge).name().map(|name| self.storage.names.text(name))
    }

    pub(crate) fn add_name(&mut self, text: &str) -> Result<u32, OutOfMemory> {
        self.storage.names.try_intern(text)
    }

    pub(crate) fn add_type(&mut self, name: &str, location: Option<Location>) -> Result<u32, OutOfMemory> {
        let new = Type { location, ..Type::named(self.add_name(name)?) };
        let types = &mut self.storage.types;
        let copy =
            new.location.as_ref().map(|at| copied(at.file()).map(|file| Location::new(file, at.line())));
        let key = Type { location: copy.transpose()?, ..Type::named(new.name) };
        self.types.get_or_make(key, || {
            types.try_push(new)?;
            next_id(types.len() - 1)
        })
    }

    pub(crate) fn set_type(&mut self, node: u32, type_id: u32) -> Result<(), OutOfMemory> {
        let (old, shapes) = (self.storage.shape_ids[node as usize], &mut self.storage.shapes);
        let new = self.shapes.get_or_make((old, type_id), || {
            let shape = Shape { type_id, ..shapes[old as usize] };
            shapes.to_mut().try_push(shape)?;
            next_id(shapes.len() - 1)
        })?;
        self.storage.shape_ids.to_mut()[node as usize] = new;
        Ok(())
    }
}
