use std::time::Duration;

use super::breakdown::{Breakdown, Rows};
use super::deferred::boxed;
use super::limits::Limits;
use super::sharing::Counting;
use super::value_graph::{InnerAddress, ValueGraph};
use super::{Visit, Walk};
use crate::graph::{Graph, GraphBuilder};
use crate::model::{GapReason, Size};

/// Measures Rust values with options. With none it is as [`measure`](crate::measure).
///
/// ```
/// use std::{sync::Mutex, time::Duration};
///
/// #[derive(heapwalk::Walk)]
/// struct App { name: String, queue: Mutex<Vec<u8>> }
///
/// let app = App { name: "shop".into(), queue: Mutex::new(vec![0; 100]) };
/// let mut walker = heapwalk::ValueWalker::new();
/// walker.set_lock_wait(Some(Duration::from_millis(50))).set_max_objects(Some(1_000_000));
///
/// assert_eq!(walker.measure(&app).bytes(), 104);
/// assert_eq!(walker.breakdown(&app, 1).field("queue").unwrap().bytes(), 100);
/// ```
#[derive(Clone, Debug, Default)]
pub struct ValueWalker {
    pub(super) lock_wait: Option<Duration>,
    pub(super) max_objects: Option<u64>,
    pub(super) max_time: Option<Duration>,
    pub(super) max_scratch_bytes: Option<usize>,
}

/// Options. A budget that runs out ends the walk with one gap. Any budget makes a walk slower.
impl ValueWalker {
    /// It waits for no lock, and has no budget.
    pub fn new() -> Self {
        Self::default()
    }

    /// Lets a walk wait so long for locks that are held, all of them together. Then each is a gap.
    ///
    /// The thread sleeps between tries, and keeps the locks that lead to this one. It joins no
    /// queue, so a lock that always passes straight from one holder to the next stays a gap.
    pub fn set_lock_wait(&mut self, time: Option<Duration>) -> &mut Self {
        self.lock_wait = time;
        self
    }

    /// Limits how many heap objects a walk counts.
    pub fn set_max_objects(&mut self, count: Option<u64>) -> &mut Self {
        self.max_objects = count;
        self
    }

    /// Limits how long a walk takes, waits included. The clock is read once in some hundred objects,
    /// but not while the nodes of one B-tree are counted, nor within a `#[walk(native)]` field.
    pub fn set_max_time(&mut self, time: Option<Duration>) -> &mut Self {
        self.max_time = time;
        self
    }

    /// Limits the memory that a walk allocates. It is looked at after each object, so a
    /// table that doubles can pass the limit once. For a capture it includes the graph.
    pub fn set_max_scratch_bytes(&mut self, bytes: Option<usize>) -> &mut Self {
        self.max_scratch_bytes = bytes;
        self
    }
}

impl ValueWalker {
    /// As [`measure`](crate::measure).
    pub fn measure<T: Walk + ?Sized>(&self, value: &T) -> Size {
        self.run(value, Counting::Once, |_| {}, |_| {})
    }

    /// As [`retained`](crate::retained).
    pub fn retained<T: Walk + ?Sized>(&self, value: &T) -> Size {
        self.run(value, Counting::IfAllOwnersAreFound, |_| {}, |_| {})
    }

    /// The size of a value and of its fields, `depth` names down, in one walk that builds no graph.
    /// A field whose type [owns nothing](Walk::owns_nothing) is not listed.
    pub fn breakdown<T: Walk + ?Sized>(&self, value: &T, depth: usize) -> Breakdown {
        let mut rows = None;
        let begin = |visit: &mut Visit<'_>| {
            visit.rows = Rows::new(depth).ok().and_then(|rows| boxed(rows).ok());
            visit.is_observed = visit.rows.as_ref().is_some_and(|rows| rows.wants_names());
        };
        let size = self.run(value, Counting::Once, begin, |visit| rows = visit.rows.take());
        Breakdown::new(size, rows)
    }

    /// The graph of what `measure` counts. It can come with what finds the blocks of its nodes.
    pub(crate) fn graph_of<T: Walk + ?Sized>(
        &self,
        value: &T,
        excerpt_bytes: usize,
        wants_inner_addresses: bool,
    ) -> (Graph, Vec<InnerAddress>) {
        let mut graph = None;
        let begin = |visit: &mut Visit<'_>| {
            visit.graph =
                ValueGraph::new(excerpt_bytes, wants_inner_addresses).ok().and_then(|new| boxed(new).ok());
            if visit.graph.is_some() {
                visit.take_care();
            }
        };
        let size = self.run(value, Counting::Once, begin, |visit| graph = visit.graph.take());
        match graph {
            Some(graph) => graph.into_graph(size),
            None => (GraphBuilder::finish_walk(Err(GapReason::OutOfMemory), size), Vec::new()),
        }
    }

    fn run<T: Walk + ?Sized>(
        &self,
        value: &T,
        counting: Counting,
        begin: impl Fn(&mut Visit<'_>),
        end: impl FnOnce(&mut Visit<'_>),
    ) -> Size {
        let limits = Limits::new(self);
        Visit::run(
            value,
            counting,
            |visit| {
                begin(visit);
                visit.begin_within(&limits);
            },
            |visit| {
                visit.end_within(&limits);
                end(visit);
            },
        )
    }
}
