//! The walker of any runtime, behind one trait.

use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use heapwalk::ghc::Ghc;
use heapwalk::ocaml::Clues;
use heapwalk::toolkit::checks::{Limit, check_retained, check_size};
use heapwalk::{
    Address, CountingRuntime, Graph, Root, Runtime, Size, Source, StaticRanges, Statics, Trace, Tree, Walker,
};

use crate::boundary::{Result, bad_argument};
use crate::callbacks::{Context, Label};
use crate::haskell_names::Naming;
use crate::ocaml;
use crate::packages::Locator;

/// A runtime that C can make a walker of. Each says which of these settings it has.
pub trait RuntimeForC: Runtime + Clone + Send + Sync + 'static {
    /// Whether its values describe themselves, so that a field can be a label.
    const HAS_FIELD_TEXTS: bool;

    fn set_for_ocaml(&mut self, _setting: ocaml::Setting) -> Result<()> {
        Err(bad_argument("this is only for a walker of OCaml"))
    }

    fn clues(_walker: &Walker<Self>, _trace: &Trace) -> Option<Clues> {
        None
    }

    fn set_paused(&mut self, _is_paused: bool) -> Result<()> {
        Err(bad_argument("this is only for a walker of GHC"))
    }

    fn set_locator(&mut self, _locator: Locator) -> Result<()> {
        Err(bad_argument("this is only for a walker of GHC"))
    }

    fn as_ghc(&mut self) -> Result<&mut Ghc> {
        Err(bad_argument("this is only for a walker of GHC"))
    }

    fn counting(_walker: &Walker<Self>) -> Option<&dyn CountingWalker> {
        None
    }
}

/// The walker of a runtime that counts references.
pub trait CountingWalker {
    fn retained_by_counts(&self, value: Root<'_>) -> Size;
    fn capture_heap(&self) -> Graph;
}

impl<R: CountingRuntime> CountingWalker for Walker<R> {
    fn retained_by_counts(&self, value: Root<'_>) -> Size {
        self.retained_by_counts(value)
    }

    fn capture_heap(&self) -> Graph {
        self.capture_heap()
    }
}

/// What a setter of the C library does.
#[derive(Debug)]
pub enum Change<'a> {
    Statics(Statics),
    FollowWeak(bool),
    MaxObjects(Option<u64>),
    MaxTime(Option<Duration>),
    MaxScratchBytes(Option<usize>),
    Source(Source),
    ExcerptBytes(usize),
    SkipRange(Range<Address>),
    SkipType { type_name: &'a str },
    SkipField { type_name: &'a str, field: &'a str },
    LabelWith { type_name: &'a str, label: Label, context: Context },
    LabelField { type_name: &'a str, name: &'a str, number: u32 },
    HaskellNames(Naming<'a>),
    Ocaml(ocaml::Setting),
    Paused(bool),
    Locator(Locator),
}

impl Change<'_> {
    /// More than the memory that it adds to a walker.
    pub fn most_bytes(&self) -> usize {
        const FOR_A_RULE: usize = 512;
        match self {
            Self::SkipRange(_) => FOR_A_RULE,
            Self::HaskellNames(naming) => naming.most_bytes(),
            Self::SkipType { type_name } | Self::LabelWith { type_name, .. } => FOR_A_RULE + type_name.len(),
            Self::SkipField { type_name, field: name } | Self::LabelField { type_name, name, .. } => {
                FOR_A_RULE + type_name.len() + name.len()
            }
            _ => 0,
        }
    }
}

/// All that a capture takes from the heap.
pub type Traced = (Trace, Option<Clues>);

/// Each method is a whole walk, so the loop within is compiled for its runtime.
pub trait AnyWalker: Send + Sync {
    fn measure(&self, roots: &[Root<'_>]) -> Size;
    fn retained(&self, value: Root<'_>, other_roots: &[Root<'_>]) -> Size;
    fn trace(&self, roots: &[Root<'_>]) -> Traced;
    fn finish(&self, traced: Traced) -> Graph;
    fn tree(&self, value: Root<'_>, max_depth: usize, max_branches: usize) -> Tree;
    /// Of the retained size, if there are other roots.
    fn check<'r>(
        &self,
        value: Root<'r>,
        other_roots: Option<Vec<Root<'r>>>,
        name: &str,
        limit: Limit,
    ) -> Checked;
    fn counting(&self) -> Result<&dyn CountingWalker>;
    fn static_ranges(&self) -> &StaticRanges;
    fn copy(&self) -> Arc<dyn AnyWalker>;
    fn change(&mut self, change: Change<'_>) -> Result<()>;

    fn capture(&self, roots: &[Root<'_>]) -> Graph {
        self.finish(self.trace(roots))
    }
}

pub type Checked = std::result::Result<(), String>;

impl<R: RuntimeForC> AnyWalker for Walker<R> {
    fn measure(&self, roots: &[Root<'_>]) -> Size {
        self.measure(roots.iter().copied())
    }

    fn retained(&self, value: Root<'_>, other_roots: &[Root<'_>]) -> Size {
        self.retained(value, other_roots.iter().copied())
    }

    fn trace(&self, roots: &[Root<'_>]) -> Traced {
        let trace = self.trace(roots.iter().copied());
        let clues = R::clues(self, &trace);
        (trace, clues)
    }

    fn finish(&self, (trace, clues): Traced) -> Graph {
        let mut graph = self.finish(trace);
        clues.into_iter().for_each(|clues| ocaml::name(&mut graph, clues));
        graph
    }

    fn tree(&self, value: Root<'_>, max_depth: usize, max_branches: usize) -> Tree {
        self.tree(value, max_depth, max_branches)
    }

    fn check<'r>(
        &self,
        value: Root<'r>,
        other_roots: Option<Vec<Root<'r>>>,
        name: &str,
        limit: Limit,
    ) -> Checked {
        match other_roots {
            None => check_size(&self.value_at(value), name, limit, None),
            Some(others) => check_retained(&self.value_at(value).besides(others), name, limit, None),
        }
    }

    fn counting(&self) -> Result<&dyn CountingWalker> {
        R::counting(self).ok_or_else(|| bad_argument("this is only for a walker of CPython"))
    }

    fn static_ranges(&self) -> &StaticRanges {
        self.static_ranges()
    }

    fn copy(&self) -> Arc<dyn AnyWalker> {
        Arc::new(self.clone())
    }

    fn change(&mut self, change: Change<'_>) -> Result<()> {
        match change {
            Change::Statics(policy) => self.set_statics(policy),
            Change::FollowWeak(follow) => self.set_follow_weak(follow),
            Change::MaxObjects(count) => self.set_max_objects(count),
            Change::MaxTime(time) => self.set_max_time(time),
            Change::MaxScratchBytes(bytes) => self.set_max_scratch_bytes(bytes),
            Change::Source(source) => self.set_source(source),
            Change::ExcerptBytes(bytes) => self.set_excerpt_bytes(bytes),
            Change::SkipRange(range) => self.skip_range(range),
            Change::SkipType { type_name } => self.skip_type(type_name),
            Change::SkipField { type_name, field } => self.skip_field(type_name, field),
            Change::LabelWith { type_name, label, context } => {
                self.label_with(type_name, move |memory, object| context.label(label, memory, object))
            }
            Change::LabelField { .. } if !R::HAS_FIELD_TEXTS => {
                return Err(bad_argument("a table's labels need a callback"));
            }
            Change::LabelField { type_name, name, number } => self.label_field(type_name, name, number),
            Change::HaskellNames(naming) => return self.runtime_mut().as_ghc().map(|ghc| naming.apply(ghc)),
            Change::Ocaml(setting) => return self.runtime_mut().set_for_ocaml(setting),
            Change::Paused(is_paused) => return self.runtime_mut().set_paused(is_paused),
            Change::Locator(locator) => return self.runtime_mut().set_locator(locator),
        };
        Ok(())
    }
}
