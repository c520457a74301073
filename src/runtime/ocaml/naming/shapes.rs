//! Carries a shape from a block to all that its fields hold.

use super::Description;
use super::clues::Block;
use super::description::Case;
use crate::graph::fallible::{OutOfMemory, TryVec, all_collected, filled};
use crate::graph::{EdgeTag, Renaming};
use crate::model::Field;

/// A constructor, with the ids that its names have in the graph.
struct Known<'d> {
    case: &'d Case,
    type_id: u32,
    field_names: Vec<u32>,
}

pub(super) struct Shapes<'d> {
    cases: Vec<Known<'d>>,
    blocks: &'d [Block],
    is_named: Vec<bool>,
    /// Nodes, each with the shape that it should have.
    pending: Vec<(u32, u32)>,
}

pub(super) fn field_count(graph: &Renaming<'_>, node: u32) -> u64 {
    (graph.bytes(node) / 8).saturating_sub(1)
}

impl<'d> Shapes<'d> {
    pub(super) fn new(
        description: &'d Description,
        blocks: &'d [Block],
        graph: &mut Renaming<'_>,
    ) -> Result<Self, OutOfMemory> {
        let cases = all_collected(description.cases.iter().map(|case| {
            let field_names = all_collected(case.fields.iter().map(|(name, _)| graph.add_name(name)))?;
            Ok(Known { case, type_id: graph.add_type(&case.type_name, None)?, field_names })
        }))?;
        Ok(Self { cases, blocks, is_named: filled(false, blocks.len())?, pending: Vec::new() })
    }

    pub(super) fn is_named(&self, node: u32) -> bool {
        self.is_named[node as usize]
    }

    /// A block keeps the first name that it gets. One that does not fit its shape gets none.
    pub(super) fn apply(
        &mut self,
        graph: &mut Renaming<'_>,
        node: u32,
        shape: u32,
    ) -> Result<(), OutOfMemory> {
        self.pending.try_push((node, shape))?;
        while let Some((node, shape)) = self.pending.pop() {
            let Some(block) = self.blocks.get(node as usize).filter(|_| !self.is_named(node)) else {
                continue;
            };
            let first = self.cases.partition_point(|known| known.case.shape < shape);
            let mut own = self.cases[first..].iter().take_while(|known| known.case.shape == shape);
            let Some(known) = own.find(|known| known.case.fits(block.tag, field_count(graph, node))) else {
                continue;
            };
            self.is_named[node as usize] = true;
            graph.set_type(node, known.type_id)?;
            for edge in graph.edges(node) {
                let Some(position) = graph.position(edge) else { continue };
                let (index, tag) = match known.case.is_array() {
                    true => (0, EdgeTag::new(Field::element(position.into()), false)),
                    false => (position as usize, graph.tag(edge).named(known.field_names[position as usize])),
                };
                graph.set_tag(edge, tag);
                if let (_, shape @ 1..) = known.case.fields[index] {
                    self.pending.try_push((graph.target(edge), shape))?;
                }
            }
        }
        Ok(())
    }
}
