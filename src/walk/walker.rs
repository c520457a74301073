use std::ops::Range;
use std::time::Duration;

use super::allowance::Allowance;
use super::options::{Options, Statics};
use super::recorder::{Log, TotalsOnly};
use super::stacks::give_stacks;
use super::traversal::Traversal;
use super::{Recording, Root};
use crate::graph::{Graph, LONGEST_EXCERPT};
use crate::memory::{Address, Source, StaticRanges};
use crate::model::{Runtime, Size};

/// Measures the heap of one [`Runtime`], under one set of options.
///
/// Every method is safe to call with any address. The answers are exact if
/// nothing moves or changes the objects during the call. Nothing is kept from
/// one call to the next, and threads may share a walker.
#[derive(Clone, Debug)]
pub struct Walker<R> {
    pub(super) runtime: R,
    pub(super) source: Source,
    pub(super) statics: StaticRanges,
    pub(super) options: Options,
}

impl<R: Runtime> Walker<R> {
    /// A walker of this process, to which the images now loaded are static.
    /// Making one may wait for the loader's lock, though never in a forked child. Using it takes none.
    pub fn new(runtime: R) -> Self {
        Self::with_source(runtime, Source::guarded())
    }

    /// As [`new`](Self::new), with another way to read memory.
    pub fn with_source(runtime: R, source: Source) -> Self {
        let statics = StaticRanges::empty();
        if source.is_this_process() {
            statics.reload_images();
        }
        Self { runtime, source, statics, options: Options::default() }
    }

    /// The runtime that it decodes with.
    pub fn runtime(&self) -> &R {
        &self.runtime
    }

    /// The runtime, to change its own settings.
    pub fn runtime_mut(&mut self) -> &mut R {
        &mut self.runtime
    }

    pub(crate) fn source(&self) -> &Source {
        &self.source
    }

    /// Its registry of static memory, which its clones share.
    pub fn static_ranges(&self) -> &StaticRanges {
        &self.statics
    }

    /// The size of all that `roots` reach. What several reach counts once.
    pub fn measure<'r>(&self, roots: impl IntoIterator<Item = impl Into<Root<'r>>>) -> Size {
        let (memory, mut cache) = (self.source.open(), R::Cache::default());
        let mut traversal =
            Traversal::new(&self.runtime, &memory, self.statics.table(), &self.options, TotalsOnly);
        traversal.count(&mut cache, roots.into_iter().map(Into::into));
        traversal.so_far.close(&self.runtime, &mut cache, &memory)
    }

    /// The part of a capture that needs the heap held still.
    pub(crate) fn record<'r>(&self, roots: impl Iterator<Item = Root<'r>>) -> (Recording, Allowance) {
        let (memory, mut cache) = (self.source.open(), R::Cache::default());
        let mut traversal =
            Traversal::new(&self.runtime, &memory, self.statics.table(), &self.options, Log::default());
        traversal.count(&mut cache, roots);
        let recording = Recording {
            ranges: traversal.so_far.ranges(),
            externals: traversal.so_far.sized_externals(),
            size: traversal.so_far.close(&self.runtime, &mut cache, &memory),
            log: traversal.recorder,
            marks: traversal.marks,
        };
        let scratch = self.options.max_scratch_bytes.map(|_| traversal.scratch);
        (recording, Allowance { deadline: traversal.deadline, scratch })
    }

    /// The rest of a capture: numbers the nodes and asks the runtime for names.
    pub(crate) fn graph_of(&self, recording: Recording) -> Graph {
        let memory = self.source.open();
        let mut graph = recording.into_graph(&self.runtime, &memory);
        if self.runtime.has_allocation_stacks() {
            give_stacks(&mut graph, &self.runtime, &memory);
        }
        graph
    }

    #[cfg(feature = "track")]
    pub(crate) fn has_budget(&self) -> bool {
        self.options.max_time.is_some() || self.options.max_scratch_bytes.is_some()
    }

    #[cfg(feature = "track")]
    pub(crate) fn reads_this_process(&self) -> bool {
        self.source.is_this_process()
    }
}

/// Options. No skip rule applies to a root itself. A budget that runs out ends
/// the walk with one gap; by default there is none.
impl<R> Walker<R> {
    /// Reads memory another way from now on. The static ranges stay.
    pub fn set_source(&mut self, source: Source) -> &mut Self {
        self.source = source;
        self
    }

    /// Sets what happens at a static object.
    pub fn set_statics(&mut self, policy: Statics) -> &mut Self {
        self.options.statics = policy;
        self
    }

    /// Sets whether weak pointers are followed. By default they are skipped.
    pub fn set_follow_weak(&mut self, follow: bool) -> &mut Self {
        self.options.follows_weak = follow;
        self
    }

    /// Makes a capture copy so many bytes, at most 1,024, from each object of
    /// [`Kind::Bytes`](crate::Kind::Bytes) on the heap, as its [text](crate::Node::text). By
    /// default a graph, and so a snapshot, holds none of the program's data.
    pub fn set_excerpt_bytes(&mut self, bytes: usize) -> &mut Self {
        self.options.excerpt_bytes = bytes.min(LONGEST_EXCERPT);
        self
    }

    /// Skips the object at `address`, without reading it.
    pub fn skip_address(&mut self, address: Address) -> &mut Self {
        self.skip_range(address..address.plus(1))
    }

    /// Skips every object that begins in `range`, without reading it.
    pub fn skip_range(&mut self, range: Range<Address>) -> &mut Self {
        self.options.rules.ranges.insert(range).expect("there is memory for a skip rule");
        self
    }

    /// Skips every object of a type. Leading modules may be left off its name:
    /// `Bin` and `Internal.Bin` both match `Data.Map.Internal.Bin`.
    pub fn skip_type(&mut self, type_name: impl Into<String>) -> &mut Self {
        self.options.rules.types.push(type_name.into());
        self
    }

    /// Skips one field of a type, by its name or its number. What it points at
    /// still counts if another route leads there.
    pub fn skip_field(&mut self, type_name: impl Into<String>, field: impl Into<String>) -> &mut Self {
        self.options.rules.fields.push((type_name.into(), field.into()));
        self
    }

    /// Limits how many heap objects a walk visits.
    pub fn set_max_objects(&mut self, count: Option<u64>) -> &mut Self {
        self.options.max_objects = count;
        self
    }

    /// Limits how long a walk holds the heap still. The clock is read about
    /// once in a thousand objects.
    pub fn set_max_time(&mut self, time: Option<Duration>) -> &mut Self {
        self.options.max_time = time;
        self
    }

    /// Limits the memory that a walk allocates in proportion to the heap. For a
    /// capture that includes the graph, but not its later analysis.
    pub fn set_max_scratch_bytes(&mut self, bytes: Option<usize>) -> &mut Self {
        self.options.max_scratch_bytes = bytes;
        self
    }
}
