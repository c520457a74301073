use std::fmt;

use super::fallible::{OutOfMemory, TryVec};
use super::node::EdgeLabel;
use super::storage::NONE;
use super::{Edge, Labelled, Node};
use crate::model::{Grouped, Inert};

/// A run is folded if it has so many rounds, of up to so many edges each.
const FEWEST_ROUNDS: usize = 4;
const LONGEST_ROUND: usize = 4;
/// A path has at most so many steps on each side of one that stands for its middle.
const AT_EACH_END: usize = 1000;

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

/// One edge of a [`Path`], or a long run of edges with one label to nodes of one
/// type. Where each link of a list takes several edges, each of those is a step.
/// Beyond a thousand steps from each end, the middle of a path is one [mixed](Self::is_mixed) step.
#[derive(Clone, Copy, Debug)]
pub struct Step<'g> {
    edge: Edge<'g>,
    count: u64,
    takes_turns: bool,
    is_mixed: bool,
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

    /// Whether the edges that it stands for have other labels and types too.
    pub fn is_mixed(&self) -> bool {
        self.is_mixed
    }
}

/// Leaves [`AT_EACH_END`] steps on each side of one.
fn fold_middle(steps: &mut Vec<Step<'_>>) {
    let middle = AT_EACH_END..steps.len().saturating_sub(AT_EACH_END);
    if middle.len() > 1 {
        let count = steps[middle.clone()].iter().map(Step::count).sum();
        steps[middle.start] = Step { count, takes_turns: false, is_mixed: true, ..steps[middle.start] };
        steps.drain(middle.start + 1..middle.end);
    }
}

impl<'g> Path<'g> {
    pub(super) fn to(end: Node<'g>) -> Result<Self, OutOfMemory> {
        let (graph, arrivals) = (end.graph, &end.graph.try_routes()?.arrivals);
        let edge = |index| Edge { graph, index };
        // Both lists run from the end to the root.
        let (mut edges, mut steps) = (Vec::new(), Vec::new());
        let mut node = end.id;
        while arrivals[node as usize] != NONE {
            edges.try_push(arrivals[node as usize])?;
            node = graph.storage.source_of(arrivals[node as usize]);
        }
        let look = |&index: &u32| (edge(index).own_tag(), edge(index).target().shape().type_id);
        let mut rest = &edges[..];
        while !rest.is_empty() {
            // The edge to a root is in no run.
            let rounds_of = |length: usize| {
                let rounds = rest[..rest.len() - 1].chunks_exact(length);
                (
                    length,
                    rounds
                        .take_while(|round| round.iter().map(look).eq(rest[..length].iter().map(look)))
                        .count(),
                )
            };
            let (length, rounds) = (1..=LONGEST_ROUND)
                .map(rounds_of)
                .find(|&(_, rounds)| rounds >= FEWEST_ROUNDS)
                .unwrap_or((1, 1));
            for &index in &rest[..length] {
                let (count, takes_turns) = (rounds as u64, length > 1);
                steps.try_push(Step { edge: edge(index), count, takes_turns, is_mixed: false })?;
            }
            if steps.len() > 4 * AT_EACH_END {
                fold_middle(&mut steps);
            }
            rest = &rest[length * rounds..];
        }
        fold_middle(&mut steps);
        steps.reverse();
        Ok(Self(steps))
    }

    /// That to the edge's source, and then the edge.
    pub(super) fn through(edge: Edge<'g>) -> Result<Self, OutOfMemory> {
        let mut path = edge.source().map_or(Ok(Self(Vec::new())), Self::to)?;
        path.0.try_push(Step { edge, count: 1, takes_turns: false, is_mixed: false }).map(|()| path)
    }

    /// How many more there would be if no step were mixed.
    fn folded_steps(&self) -> u64 {
        self.0.iter().filter(|step| step.is_mixed).map(|step| step.count - 1).sum()
    }

    /// Its steps, the one to the root first. There are none if nothing reaches the node.
    pub fn steps(&self) -> &[Step<'g>] {
        &self.0
    }
}

impl fmt::Display for Step<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (edge, node) = (self.edge, self.edge.target());
        let title = Inert(Labelled(node.type_name(), node.label().unwrap_or_default()));
        write!(f, "{} {} {title}", Inert(EdgeLabel(edge)), if edge.is_weak() { "~>" } else { "->" })?;
        if let Some(location) = node.location() {
            write!(f, " at {location}")?;
        }
        if self.is_mixed {
            write!(f, " (after {} other steps)", Grouped(self.count - 1))?;
        } else if self.count > 1 {
            write!(f, " ({} times{})", Grouped(self.count), if self.takes_turns { ", in turn" } else { "" })?;
        }
        Ok(())
    }
}

impl fmt::Display for Path<'_> {
    /// Leaves out the middle of a path too long to read.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const SHOWN: usize = 20;
        let hidden = SHOWN..self.0.len().saturating_sub(SHOWN);
        for (index, step) in self.0.iter().enumerate() {
            let separator = if index == 0 { "" } else { "\n" };
            if hidden.len() < 2 || !hidden.contains(&index) {
                write!(f, "{separator}{step}")?;
            } else if index == hidden.start {
                write!(f, "\n... {} more steps", Grouped(hidden.len() as u64 + self.folded_steps()))?;
            }
        }
        Ok(())
    }
}
