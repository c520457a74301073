//! The loop that takes objects from the work list and counts them.
//!
//! A small heap object with no rule on it takes a short, inlined path.
//! Everything else is out of line.

mod arrays;
mod edges;
mod filter;
mod slow_path;
mod texts;

use std::sync::Arc;
use std::time::Instant;

use arrays::Run;
use hashbrown::HashMap;

use super::extents::{Extents, LARGE};
use super::marks::{Grid, Marks};
use super::options::{Options, Statics};
use super::pending::{Pending, Reference};
use super::recorder::Recorder;
use super::root::Root;
use super::rules::{Judge, Verdict, Verdicts};
use super::scratch::Scratch;
use super::size_so_far::SizeSoFar;
use crate::memory::{Address, Memory, StaticTable};
use crate::model::{Fault, GapReason, Header, Runtime, TypeHint};

/// How much work passes between two looks at the clock, in objects.
const CLOCK_INTERVAL: u64 = 1024;

pub(super) struct Traversal<'w, R, T> {
    runtime: &'w R,
    memory: &'w Memory,
    statics: Arc<StaticTable>,
    options: &'w Options,
    pub(super) marks: Marks,
    pub(super) so_far: SizeSoFar,
    pub(super) recorder: T,
    pending: Pending,
    /// Kept apart, so that the short path need not ask where an object lies.
    pending_in_images: Vec<Reference>,
    /// The unscanned rests of long arrays.
    runs: Vec<Run>,
    /// Those that a log cannot take until their owner's edges are all in.
    buffers: Vec<(Reference, Header, bool)>,
    /// What each buffer was first said to be. Nothing in the buffer itself can tell.
    buffer_sizes: HashMap<Address, u64>,
    /// Pointers to marked objects, each with the different hint that came first.
    disagreements: Vec<(Reference, TypeHint)>,
    extents: Extents,
    verdicts: Verdicts,
    pub(super) scratch: Scratch,
    /// The object whose pointers are being visited.
    source: Address,
    source_hint: TypeHint,
    /// The count of objects at which the short path closes: the checkpoint, or 0.
    short_path_end: u64,
    /// The count of objects at which the budgets are checked next.
    checkpoint: u64,
    objects_allowed: u64,
    pub(super) deadline: Option<Instant>,
    work_since_clock: u64,
    /// Off while the roots of a retained size's owners are marked.
    applies_rules: bool,
    /// Whether the statics that are being visited were reached through statics alone.
    is_among_static_roots: bool,
    is_stopped: bool,
    pub(super) stopped_by: Option<GapReason>,
}

impl<'w, R: Runtime, T: Recorder> Traversal<'w, R, T> {
    pub(super) fn new(
        runtime: &'w R,
        memory: &'w Memory,
        statics: Arc<StaticTable>,
        options: &'w Options,
        recorder: T,
    ) -> Self {
        Self {
            runtime,
            memory,
            statics,
            options,
            marks: Marks::new(Grid::new(
                runtime.alignment(),
                if R::HAS_HINTS { runtime.common_hint_count() } else { 0 },
            )),
            so_far: SizeSoFar::default(),
            recorder,
            pending: Pending::default(),
            pending_in_images: Vec::new(),
            runs: Vec::new(),
            buffers: Vec::new(),
            buffer_sizes: HashMap::new(),
            disagreements: Vec::new(),
            extents: Extents::default(),
            verdicts: Verdicts::default(),
            scratch: Scratch::new(options.max_scratch_bytes),
            source: Address::default(),
            source_hint: TypeHint::NONE,
            short_path_end: 0,
            checkpoint: 0,
            objects_allowed: options.max_objects.unwrap_or(u64::MAX),
            deadline: options.max_time.and_then(|time| Instant::now().checked_add(time)),
            work_since_clock: 0,
            applies_rules: true,
            is_among_static_roots: false,
            is_stopped: false,
            stopped_by: None,
        }
    }

    /// Counts all that `roots` reach and is not yet marked.
    pub(super) fn count<'r>(&mut self, cache: &mut R::Cache, roots: impl Iterator<Item = Root<'r>>) {
        for root in roots {
            self.add_root(root);
        }
        if !self.enters_statics() {
            self.enter_static_roots(cache);
        }
        (self.checkpoint, self.short_path_end) = (0, 0);
        while self.drain(cache) && (self.visit_in_image(cache) || self.resume_run()) {}
        if self.applies_rules {
            self.finish_buffers();
        }
    }

    /// Different hints are no gap if they make the same object. To ask that while a runtime
    /// is giving pointers would spoil its cache.
    fn settle_disagreements(&mut self, cache: &mut R::Cache) {
        while let Some((at, first_hint)) = self.disagreements.pop().filter(|_| !self.is_stopped) {
            if self.runtime.hinted_header(cache, self.memory, at.target, first_hint) != self.header(cache, at)
            {
                self.so_far.gap(GapReason::Overlap.into(), at);
            }
            self.spend_time(1, at);
        }
    }

    /// Marks all that `roots` keep alive, by any route, and counts none of it.
    pub(super) fn exclude<'r>(&mut self, cache: &mut R::Cache, roots: impl Iterator<Item = Root<'r>>) {
        self.applies_rules = false;
        self.count(cache, roots);
        self.applies_rules = true;
        self.objects_allowed -= self.so_far.totals.objects;
        self.so_far.restart();
    }

    /// As [`exclude`](Self::exclude), where counts of references have named every owner. So it keeps to
    /// the rules, and what it cannot read is no gap.
    pub(super) fn exclude_held<'r>(&mut self, cache: &mut R::Cache, held: impl Iterator<Item = Root<'r>>) {
        self.count(cache, held);
        self.objects_allowed -= self.so_far.totals.objects;
        self.so_far.restart();
        if !self.is_stopped {
            self.so_far.forget_omissions();
        }
    }

    /// Empties the work list. Returns whether the walk may go on.
    #[inline(never)]
    fn drain(&mut self, cache: &mut R::Cache) -> bool {
        let (runtime, memory) = (self.runtime, self.memory);
        while let Some(address) = self.pending.take::<R>() {
            let hint = self.pending.last_taken().link.target_hint;
            match runtime.hinted_header(cache, memory, address, hint) {
                Ok(header)
                    if header.bytes < LARGE
                        && !header.is_static()
                        && self.so_far.totals.objects < self.short_path_end =>
                {
                    if let Err(reason) = self.recorder.node(address, &header, &mut self.scratch) {
                        self.stop(reason, self.pending.last_taken());
                        return false;
                    }
                    self.so_far.count_heap(&header);
                    self.enter(address, hint);
                    if let Err(fault) = runtime.pointers(cache, memory, address, self) {
                        self.so_far.gap(fault, self.pending.last_taken());
                    }
                }
                Ok(header) if !R::HAS_HINTS && self.passes_to_base(cache, header) => {}
                _ => {
                    self.visit_last_taken(cache);
                    if self.is_stopped {
                        return false;
                    }
                }
            }
        }
        self.settle_disagreements(cache);
        !self.is_stopped
    }

    #[inline(always)]
    fn enter(&mut self, source: Address, hint: TypeHint) {
        self.source = source;
        if R::HAS_HINTS {
            self.source_hint = hint;
        }
    }

    fn header(&self, cache: &mut R::Cache, at: Reference) -> Result<Header, Fault> {
        self.runtime.hinted_header(cache, self.memory, at.target, at.link.target_hint)
    }

    /// Decodes the header again, so that the short path can keep it in registers.
    #[cold]
    #[inline(never)]
    fn visit_last_taken(&mut self, cache: &mut R::Cache) {
        self.settle_disagreements(cache);
        let at = self.pending.last_taken();
        let header = self.header(cache, at);
        self.visit_slowly(cache, at, header);
    }

    /// Visits one object that lies in a loaded image, if any is pending.
    fn visit_in_image(&mut self, cache: &mut R::Cache) -> bool {
        let Some(at) = self.pending_in_images.pop() else { return false };
        let header = self.header(cache, at);
        self.visit_slowly(cache, at, header.map(Header::into_static));
        true
    }

    /// Visits the statics that the roots reach through statics alone. They go
    /// first, or a route through the heap could mark one without entering it.
    fn enter_static_roots(&mut self, cache: &mut R::Cache) {
        let mut on_heap = Vec::new();
        self.is_among_static_roots = true;
        while !self.is_stopped {
            if self.pending.take::<R>().is_none() {
                if self.visit_in_image(cache) || self.resume_run() { continue } else { break }
            }
            let at = self.pending.last_taken();
            match self.header(cache, at) {
                Ok(header) if !header.is_static() && header.base().is_none() => {
                    let outcome = self.scratch.push(&mut on_heap, at);
                    self.stop_on_error(outcome, at);
                }
                header => self.visit_slowly(cache, at, header),
            }
        }
        self.is_among_static_roots = false;
        for at in on_heap {
            let outcome = self.pending.add::<R>(at, &mut self.scratch);
            self.stop_on_error(outcome, at);
        }
    }

    /// Checks the budgets before one more object is counted.
    fn pass_checkpoint(&mut self) -> Result<(), GapReason> {
        let objects = self.so_far.totals.objects;
        if objects >= self.checkpoint {
            if objects >= self.objects_allowed {
                return Err(GapReason::ObjectBudget);
            }
            self.check_clock()?;
            self.checkpoint = self.objects_allowed.min(objects + CLOCK_INTERVAL);
            self.short_path_end =
                if self.needs_names() || self.takes_excerpts() { 0 } else { self.checkpoint };
        }
        Ok(())
    }

    /// Accounts for work that the count of objects does not show.
    fn spend_time(&mut self, work: u64, at: Reference) {
        self.work_since_clock = self.work_since_clock.saturating_add(work);
        if self.work_since_clock >= CLOCK_INTERVAL {
            let outcome = self.check_clock();
            self.stop_on_error(outcome, at);
        }
    }

    fn check_clock(&mut self) -> Result<(), GapReason> {
        self.work_since_clock = 0;
        match self.deadline {
            Some(deadline) if Instant::now() >= deadline => Err(GapReason::TimeBudget),
            _ => Ok(()),
        }
    }

    fn verdict(&mut self, header: &Header) -> Result<Verdict, GapReason> {
        if !self.needs_names() {
            return Ok(Verdict::default());
        }
        self.judge().on_type(header.type_key, &mut self.verdicts, &mut self.scratch)
    }

    fn judge(&self) -> Judge<'w, R> {
        Judge { rules: &self.options.rules, runtime: self.runtime, memory: self.memory }
    }

    fn needs_names(&self) -> bool {
        self.applies_rules && self.options.rules.need_names() || self.takes_labels()
    }

    #[inline(always)]
    fn policy(&self) -> Statics {
        if self.applies_rules { self.options.statics } else { Statics::EnterAndFollowCode }
    }

    fn enters_statics(&self) -> bool {
        self.is_among_static_roots || self.policy() != Statics::Stop
    }

    #[inline(always)]
    fn stop_on_error(&mut self, outcome: Result<(), GapReason>, at: Reference) {
        if let Err(reason) = outcome {
            self.stop(reason, at);
        }
    }

    #[cold]
    pub(super) fn stop(&mut self, reason: GapReason, at: Reference) {
        if !self.is_stopped {
            (self.is_stopped, self.stopped_by) = (true, Some(reason));
            self.short_path_end = 0;
            self.so_far.last_gap(reason, at);
        }
    }
}
