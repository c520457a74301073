use std::fmt;

use super::storage::Storage;
use super::{Edge, Node};
use crate::model::Grouped;

pub(super) fn arrivals(storage: &Storage) -> Vec<u32> {
    storage.breadth_first(storage.explaining_edges())
}

/// The way from a root to a node. It is shown a step to a line:
///
/// ```text
/// globals -> Table
/// [3] -> Cell
/// next -> Cell (999 times)
/// value -> String
/// ```
#[derive(Clone, Debug)]
pub struct Path<'g>(Vec<Step<'g>>);

/// One edge of a [`Path`], or a run of edges with one label to nodes of one type.
#[derive(Clone, Copy, Debug)]
pub struct Step<'g> {
    edge: Edge<'g>,
    count: u64,
}

impl<'g> Step<'g> {
    /// The edge, or the last of the run.
    pub fn edge(&self) -> Edge<'g> {
        self.edge
    }

    /// How many edges it stands for.
    pub fn count(&self) -> u64 {
        self.count
    }

    fn is_like(&self, edge: Edge<'_>) -> bool {
        self.edge.raw_label() == edge.raw_label()
            && self.edge.target().shape().type_id == edge.target().shape().type_id
    }
}

impl<'g> Path<'g> {
    pub(super) fn to(end: Node<'g>) -> Self {
        let arrivals = end.graph.arrivals();
        let mut steps: Vec<Step<'g>> = Vec::new();
        let mut next = Some(end);
        while let Some(node) = next {
            let edge = Edge { graph: end.graph, index: arrivals[node.id as usize] };
            next = edge.source();
            match steps.last_mut() {
                Some(run) if next.is_some() && run.is_like(edge) => run.count += 1,
                _ => {
                    steps.try_reserve(1).expect("out of memory for a path");
                    steps.push(Step { edge, count: 1 });
                }
            }
        }
        steps.reverse();
        Self(steps)
    }

    /// Its steps, the one to the root first.
    pub fn steps(&self) -> &[Step<'g>] {
        &self.0
    }
}

impl fmt::Display for Step<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (edge, node) = (self.edge, self.edge.target());
        write!(f, "{} {} {}", edge.label(), if edge.is_weak() { "~>" } else { "->" }, node.type_name())?;
        if let Some(location) = node.location() {
            write!(f, " at {location}")?;
        }
        if self.count > 1 {
            write!(f, " ({} times)", Grouped(self.count))?;
        }
        Ok(())
    }
}

impl fmt::Display for Path<'_> {
    /// Leaves out the middle of a path too long to read.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const AT_EACH_END: usize = 20;
        let hidden = AT_EACH_END..self.0.len().saturating_sub(AT_EACH_END);
        for (index, step) in self.0.iter().enumerate() {
            let separator = if index == 0 { "" } else { "\n" };
            if hidden.len() < 2 || !hidden.contains(&index) {
                write!(f, "{separator}{step}")?;
            } else if index == hidden.start {
                write!(f, "\n... {} more steps", Grouped(hidden.len() as u64))?;
            }
        }
        Ok(())
    }
}
