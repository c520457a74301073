//! The snapshots of several files, as one series.

use anyhow::Result;
use heapwalk::Graph;
use heapwalk::snapshot::Process;
use heapwalk::toolkit::inspect::GraphParts;

use super::gaps::{Gaps, shortfall};
use crate::formats::{HeapFile, Summary};
use crate::output::warn;

pub(crate) struct Timeline {
    files: Vec<HeapFile>,
    snapshots: Vec<Snapshot>,
    /// The snapshot that was last read only for its gaps. It is often the next to be wanted.
    looked_at: Option<(usize, Box<Graph>)>,
}

#[derive(Default)]
struct Snapshot {
    file: usize,
    index_in_file: usize,
    /// These are known once it has been read.
    summary: Option<Summary>,
    gaps: Option<Gaps>,
}

impl Timeline {
    pub(crate) fn new(files: Vec<HeapFile>) -> Self {
        let snapshots = files.iter().enumerate().flat_map(|(file, heaps)| {
            (0..heaps.count()).map(move |index_in_file| Snapshot {
                file,
                index_in_file,
                ..Snapshot::default()
            })
        });
        Self { snapshots: snapshots.collect(), files, looked_at: None }
    }

    pub(crate) fn count(&self) -> usize {
        self.snapshots.len()
    }

    /// By default the last.
    pub(crate) fn choose(&self, index: Option<usize>) -> Result<usize> {
        let last = self.count() - 1;
        anyhow::ensure!(
            index.is_none_or(|index| index <= last),
            "there is no snapshot {}; they run from 0 to {last}",
            index.unwrap_or(0)
        );
        Ok(index.unwrap_or(last))
    }

    pub(crate) fn chosen_or_all(&self, index: Option<usize>) -> Result<std::ops::RangeInclusive<usize>> {
        Ok(index.unwrap_or(0)..=self.choose(index)?)
    }

    /// Warns if it is incomplete.
    pub(crate) fn load(&mut self, index: usize) -> Result<Graph> {
        let graph = self.read(index)?;
        if let Some(shortfall) = shortfall(graph.size()) {
            let Snapshot { file, index_in_file, .. } = self.snapshots[index];
            let name = self.files[file].path.display();
            warn(format_args!("{name}: snapshot {index_in_file} is incomplete; {shortfall}"));
        }
        Ok(graph)
    }

    fn read(&mut self, index: usize) -> Result<Graph> {
        if let Some((_, graph)) = self.looked_at.take().filter(|&(looked_at, _)| looked_at == index) {
            return Ok(*graph);
        }
        let snapshot = &mut self.snapshots[index];
        let mut graph = self.files[snapshot.file].load(snapshot.index_in_file)?;
        graph.retain_external_bytes();
        (snapshot.summary, snapshot.gaps) = (Some(Summary::of(&graph)), Some(Gaps::of(graph.size())));
        Ok(graph)
    }

    /// Reads the snapshot only if its file says that it has some.
    pub(super) fn gaps(&mut self, index: usize) -> Result<Gaps> {
        let Snapshot { file, index_in_file, ref gaps, .. } = self.snapshots[index];
        if gaps.is_none() && self.files[file].has_gaps(index_in_file) {
            self.looked_at = Some((index, Box::new(self.read(index)?)));
        }
        Ok(self.snapshots[index].gaps.clone().unwrap_or_default())
    }

    /// Whether it was taken as the program exited.
    pub(crate) fn is_at_exit(&self, index: usize) -> bool {
        let Snapshot { file, index_in_file, .. } = self.snapshots[index];
        self.files[file].is_at_exit(index_in_file)
    }

    pub(crate) fn process(&self, index: usize) -> Option<Process> {
        let Snapshot { file, index_in_file, .. } = self.snapshots[index];
        self.files[file].process(index_in_file)
    }

    pub(super) fn has_several_files(&self) -> bool {
        self.files.len() > 1
    }

    /// Whether it is the last whole snapshot of a file that is cut off.
    pub(super) fn is_cut_after(&self, index: usize) -> bool {
        let Snapshot { file, index_in_file, .. } = self.snapshots[index];
        self.files[file].is_cut && index_in_file + 1 == self.files[file].count()
    }

    pub(crate) fn summary(&mut self, index: usize) -> Result<Summary> {
        let Snapshot { file, index_in_file, ref summary, .. } = self.snapshots[index];
        match self.files[file].summary(index_in_file)?.or_else(|| summary.clone()) {
            Some(summary) => Ok(summary),
            None => self.load(index).map(|graph| Summary::of(&graph)),
        }
    }

    pub(crate) fn summaries(
        &mut self,
        indexes: impl IntoIterator<Item = usize>,
    ) -> Result<Vec<(usize, Summary)>> {
        indexes.into_iter().map(|index| Ok((index, self.summary(index)?))).collect()
    }
}
