//! Names for a graph, where a walk knows only tags and sizes.
//!
//! While the heap is still, [`Clues`] notes the few words of it that the graph lacks. The rest
//! comes later, and reads only the graph.

mod clues;
mod containers;
mod description;
mod functions;
mod shapes;
mod sites;

pub use clues::Clues;
pub use description::{Description, Value};
use functions::as_in_source;
pub use functions::{Code, CodeNamer};
use hashbrown::HashMap;
use shapes::Shapes;

use crate::graph::fallible::{OutOfMemory, TryMap, TryVec, shown};
use crate::graph::{EdgeTag, Graph, Renaming};
use crate::model::{Field, GapReason};

/// What a root is called if its caller gave it no name.
const UNNAMED_ROOT: &str = "root";

impl Clues {
    /// Names the graph of the same trace. If memory runs out for that, the graph has a gap.
    pub fn name(self, graph: &mut Graph, name_code: &mut CodeNamer<'_>) {
        // A graph that could not be built has no nodes, and says so already.
        let is_built = graph.nodes().len() + 1 >= self.blocks.len();
        if is_built && self.outcome.and_then(|()| self.try_name(graph, name_code)).is_err() {
            graph.add_gap(GapReason::OutOfMemory);
        }
    }

    fn try_name(&self, graph: &mut Graph, name_code: &mut CodeNamer<'_>) -> Result<(), OutOfMemory> {
        let mut renaming = graph.renaming();
        let values = self.described_nodes(&renaming)?;
        let mut shapes = Shapes::new(&self.description, &self.blocks, &mut renaming)?;
        for &(node, value) in &values {
            if value.is_module {
                name_module(&mut renaming, node, &value.name)?;
            }
            shapes.apply(&mut renaming, node, value.shape)?;
        }
        containers::recognise(&self.blocks, &mut renaming, &mut shapes)?;
        self.name_edges_to_values(&mut renaming, &values)?;
        functions::name_closures(self, &mut renaming, name_code)?;
        functions::name_frames(self, &mut renaming, name_code)?;
        sites::give_stacks(graph, &self.description, &values)
    }

    /// In the order of the description.
    fn described_nodes(&self, graph: &Renaming<'_>) -> Result<Vec<(u32, &Value)>, OutOfMemory> {
        let (mut nodes, mut described) = (HashMap::new(), Vec::new());
        for value in &self.description.values {
            nodes.with_room()?.insert(value.address, None);
        }
        for node in (1..self.blocks.len() as u32).take_while(|_| !self.description.values.is_empty()) {
            if let Some(found) = nodes.get_mut(&graph.address(node)) {
                *found = Some(node);
            }
        }
        for value in &self.description.values {
            nodes[&value.address].map_or(Ok(()), |node| described.try_push((node, value)))?;
        }
        Ok(described)
    }

    /// A value's own name stands where there would be only a number. The runtime's roots, whose
    /// names are in angle brackets, explain only what no module and no root of the caller does.
    fn name_edges_to_values(
        &self,
        graph: &mut Renaming<'_>,
        values: &[(u32, &Value)],
    ) -> Result<(), OutOfMemory> {
        let (mut names, mut modules) = (HashMap::new(), HashMap::new());
        for (node, value) in values.iter().filter(|(_, value)| !value.name.is_empty()) {
            match value.is_module {
                true => modules.get_or_make(*node, || graph.add_name(&as_in_source(&value.name)?))?,
                false => names.get_or_make(*node, || graph.add_name(&value.name))?,
            };
        }
        for edge in graph.edges(0) {
            let own_name = graph.edge_name(edge).unwrap_or_default();
            let is_of_runtime = self.description.is_of_whole_heap && own_name.starts_with('<');
            let better = names.get(&graph.target(edge)).filter(|_| is_of_runtime || own_name == UNNAMED_ROOT);
            let better = better.or(modules.get(&graph.target(edge)));
            let tag = better.map_or(graph.tag(edge), |&name| graph.tag(edge).named(name));
            graph.set_tag(edge, if is_of_runtime { tag.into_bookkeeping() } else { tag });
        }
        for node in (1..self.blocks.len() as u32).take_while(|_| !names.is_empty()) {
            for edge in graph.edges(node) {
                let tag = graph.tag(edge);
                let is_numbered = tag.name().is_none() && tag.field().number().is_some();
                if let Some(&name) = names.get(&graph.target(edge)).filter(|_| is_numbered) {
                    graph.set_tag(edge, tag.named(name));
                }
            }
        }
        Ok(())
    }
}

/// A long one passed for an array.
fn name_module(graph: &mut Renaming<'_>, node: u32, name: &str) -> Result<(), OutOfMemory> {
    let own_type = graph.add_type(&shown(format_args!("module {}", as_in_source(name)?))?, None)?;
    for edge in graph.edges(node) {
        if let Some(number) = graph.position(edge) {
            graph.set_tag(edge, EdgeTag::new(Field::numbered(number), graph.tag(edge).is_weak()));
        }
    }
    graph.set_type(node, own_type)
}
