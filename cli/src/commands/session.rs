//! The files that questions are about, with the one snapshot that stays in memory between them.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use heapwalk::Graph;

use super::arguments::Heap;
use crate::queries::Exclusions;
use crate::subject::{Files, View, Weighed};

pub(crate) struct Session {
    pub(super) files: Files,
    loaded: Option<Loaded>,
}

struct Loaded {
    /// As the question named it, and as it turned out.
    wanted: Option<usize>,
    index: usize,
    exclusions: Exclusions,
    graph: Graph,
}

impl Session {
    pub(crate) fn open(paths: &[PathBuf]) -> Result<Self> {
        Ok(Self { files: Files::open(paths)?, loaded: None })
    }

    /// For a question that loads snapshots itself. The one in memory makes room for them.
    pub(crate) fn files(&mut self) -> &mut Files {
        self.loaded = None;
        &mut self.files
    }

    /// For a question that needs no snapshot in memory.
    pub(crate) fn files_and_loaded(&mut self) -> (&mut Files, Option<(usize, &Graph)>) {
        (&mut self.files, self.loaded.as_ref().map(|loaded| (loaded.index, &loaded.graph)))
    }

    pub(super) fn graph(&mut self, heap: &Heap) -> Result<&Graph> {
        self.graph_of(heap.snapshot, &heap.exclusions)
    }

    pub(crate) fn graph_of(&mut self, wanted: Option<usize>, exclusions: &Exclusions) -> Result<&Graph> {
        let loaded = match self.loaded.take().filter(|old| wanted == old.wanted || wanted == Some(old.index))
        {
            Some(loaded) => loaded,
            None => {
                let timeline = self.files.timeline()?;
                let index = timeline.choose_whole(wanted)?;
                Loaded { wanted, index, exclusions: Exclusions::default(), graph: timeline.load(index)? }
            }
        };
        let loaded = self.loaded.insert(loaded);
        if loaded.exclusions != *exclusions {
            exclusions.apply(&mut loaded.graph)?;
            loaded.exclusions = exclusions.clone();
        }
        Ok(&loaded.graph)
    }

    /// For a question that a profile can answer too.
    pub(super) fn stacks(&mut self, heap: &Heap, view: &View) -> Result<Weighed> {
        if self.files.are_heaps() {
            return view.of_heap(self.graph(heap)?);
        }
        ensure!(heap.exclusions.is_empty(), "a profile has no nodes or edges to exclude");
        self.files.one(heap.snapshot, view)
    }
}
