//! Captures: the graph of a walk, joined with the tracker's stacks if it has any.

use crate::graph::Graph;
use crate::model::{CountingRuntime, Runtime};
use crate::runtime::ocaml::{Clues, Ocaml};
#[cfg(feature = "track")]
use crate::track::{self, LiveBlocks, LiveBytes};
use crate::value::{ValueWalker, Walk};
use crate::walk::{Recording, Root, Walker};

/// The graph of what [`measure`](crate::measure) counts, with names of types and fields. Its
/// retained sizes know of no owner outside `value`.
///
/// ```
/// let table = vec![String::new(), "x".repeat(1000)];
/// let graph = heapwalk::capture(&table);
/// assert_eq!(graph.largest(1)[0].path().to_string(), "root -> Vec<String>\n* -> Vec<String>\n[1] -> String");
/// ```
pub fn capture<T: Walk + ?Sized>(value: &T) -> Graph {
    capture_with_excerpts(value, 0)
}

/// As [`capture`], and copies so many bytes, at most 1,024, from each `String`,
/// `OsString`, `PathBuf` and `CString`, as its node's [text](crate::Node::text).
///
/// ```
/// let graph = heapwalk::capture_with_excerpts(&String::from("heapwalk"), 4);
/// assert_eq!(graph.nodes().last().unwrap().text(), Some("heap"));
/// ```
pub fn capture_with_excerpts<T: Walk + ?Sized>(value: &T, bytes: usize) -> Graph {
    ValueWalker::new().capture_with_excerpts(value, bytes)
}

impl ValueWalker {
    /// As [`capture`].
    pub fn capture<T: Walk + ?Sized>(&self, value: &T) -> Graph {
        self.capture_with_excerpts(value, 0)
    }

    fn capture_with_excerpts<T: Walk + ?Sized>(&self, value: &T, bytes: usize) -> Graph {
        #[cfg(feature = "track")]
        if track::has_blocks() {
            let before = LiveBytes::now();
            let (mut graph, inner) = self.graph_of(value, bytes, true);
            let blocks = LiveBlocks::of_graph(&graph, &inner);
            track::give_stacks(&mut graph, &inner, blocks, before);
            return graph;
        }
        self.graph_of(value, bytes, false).0
    }
}

/// A finished traversal that is not yet a [`Graph`]. See [`Walker::trace`].
#[derive(Debug)]
#[must_use]
pub struct Trace {
    stage: Stage,
    /// A copy, since the program goes on while the graph is finished.
    #[cfg(feature = "track")]
    blocks: Result<LiveBlocks, crate::GapReason>,
    #[cfg(feature = "track")]
    before: Option<LiveBytes>,
}

#[derive(Debug)]
#[allow(clippy::large_enum_variant, reason = "a box would be one more allocation that can fail")]
enum Stage {
    Recorded(Recording),
    /// The runtime's names could not wait.
    Named(Graph),
}

impl Walker<Ocaml> {
    /// What naming the trace's graph will need, if the runtime has a description. The heap must still be held.
    #[doc(hidden)]
    pub fn clues(&self, trace: &Trace) -> Option<Clues> {
        let Stage::Recorded(recording) = &trace.stage else { return None };
        Clues::gather(self.runtime(), &self.source().open(), recording.objects())
    }
}

impl<R: Runtime> Walker<R> {
    /// The graph of all that `roots` reach.
    pub fn capture<'r>(&self, roots: impl IntoIterator<Item = impl Into<Root<'r>>>) -> Graph {
        self.finish(self.trace(roots))
    }

    /// The part of [`capture`](Self::capture) that needs the heap held still.
    /// Let the collector go on, and then call [`finish`](Self::finish). If the runtime's
    /// [names lie in the heap](Runtime::names_outlive_pause), this does nearly all of the work.
    pub fn trace<'r>(&self, roots: impl IntoIterator<Item = impl Into<Root<'r>>>) -> Trace {
        // Its cost goes by the number of stacks, of which a budget knows nothing.
        #[cfg(feature = "track")]
        let before = (self.reads_this_process() && !self.has_budget()).then(LiveBytes::now).flatten();
        let (recording, _rest) = self.record(roots.into_iter().map(Into::into));
        Trace {
            #[cfg(feature = "track")]
            before,
            #[cfg(feature = "track")]
            blocks: match self.reads_this_process() {
                true => LiveBlocks::around(recording.addresses(), _rest),
                false => Ok(LiveBlocks::default()),
            },
            stage: match self.runtime().names_outlive_pause() && !self.runtime().has_allocation_stacks() {
                true => Stage::Recorded(recording),
                false => Stage::Named(self.graph_of(recording)),
            },
        }
    }

    /// The rest of [`capture`](Self::capture): numbers the nodes and asks the
    /// runtime for names.
    pub fn finish(&self, trace: Trace) -> Graph {
        #[cfg_attr(not(feature = "track"), expect(unused_mut))]
        let mut graph = match trace.stage {
            Stage::Recorded(recording) => self.graph_of(recording),
            Stage::Named(graph) => graph,
        };
        #[cfg(feature = "track")]
        track::give_stacks(&mut graph, &[], trace.blocks, trace.before);
        graph
    }
}

impl<R: CountingRuntime> Walker<R> {
    /// The graph of the whole heap, from the runtime's [roots](CountingRuntime::roots).
    ///
    /// An object with more references than the heap explains is a root too, named `(held from C)`.
    /// Such a root explains only what no other reaches. Cycles that await collection are left out.
    pub fn capture_heap(&self) -> Graph {
        let roots = self.roots_of_heap();
        let mut graph = self.capture(roots.iter());
        graph.set_of_whole_process();
        roots.gap.into_iter().for_each(|reason| graph.add_gap(reason));
        graph
    }
}
