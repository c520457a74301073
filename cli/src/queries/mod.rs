//! The questions, for the command line and the shell alike.

mod caveats;
mod diff;
mod figures;
mod find;
mod leaks;
mod neighbours;
mod nodes;
mod origins;
pub(crate) mod skips;
pub(crate) mod stacks;
mod summary;
mod totals;
mod waste;

use anyhow::{Result, anyhow};
pub(crate) use caveats::{caveats, comparison_json, with_caveats};
pub(crate) use diff::diff;
pub(crate) use find::{Filter, count, find};
use heapwalk::Graph;
use heapwalk::toolkit::build::Type;
use heapwalk::toolkit::inspect::GraphParts;
use heapwalk::toolkit::text::Counted;
pub(crate) use leaks::{Circumstances, Finding, Grown, GrownLines, Sifted};
pub(crate) use neighbours::{Exclusions, path, retainers, show};
pub(crate) use nodes::{merged, type_json};
pub(crate) use summary::summary;
pub(crate) use totals::{Order, top};
pub(crate) use waste::waste;

use crate::formats::{FRAMES, TYPE_OBJECTS, TYPE_TABLES};

/// A part of a long list.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Page {
    pub(crate) skip: usize,
    pub(crate) limit: usize,
}

impl Page {
    pub(crate) const ALL: Self = Self { skip: 0, limit: usize::MAX };
    pub(crate) const ROWS: usize = 15;
    pub(crate) const SUSPECTS: usize = 3;

    /// A program that asks gets all, unless it says otherwise.
    pub(crate) fn first(limit: Option<usize>, for_people: usize, is_json: bool) -> Self {
        Self { skip: 0, limit: limit.unwrap_or(if is_json { usize::MAX } else { for_people }) }
    }

    fn of<T>(self, all: &[T]) -> &[T] {
        &all[self.skip.min(all.len())..self.end().min(all.len())]
    }

    pub(crate) fn end(self) -> usize {
        self.skip.saturating_add(self.limit)
    }

    /// A last line, if the list goes on.
    fn rest(self, count: usize) -> String {
        match count.saturating_sub(self.end()) {
            0 => String::new(),
            rest => format!("... and {}\n", Counted(rest as u64, "more row")),
        }
    }
}

/// MoarVM's heaps have more than objects.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum Group {
    #[default]
    Objects,
    Frames,
    #[value(alias = "stables")]
    TypeTables,
    TypeObjects,
}

impl Group {
    fn name(self) -> Option<&'static str> {
        [None, Some(FRAMES), Some(TYPE_TABLES), Some(TYPE_OBJECTS)][self as usize]
    }

    fn has(self, found: &Type, graph: &Graph) -> bool {
        text(graph, found.group) == self.name()
    }

    fn must_be_in(self, graph: &Graph) -> Result<()> {
        let missing = self.name().filter(|_| !graph.types().iter().any(|found| self.has(found, graph)));
        missing.map_or(Ok(()), |name| Err(anyhow!("this heap has no {name}")))
    }
}

fn text(graph: &Graph, id: Option<u32>) -> Option<&str> {
    id.map(|id| graph.names().text(id))
}
