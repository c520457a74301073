//! The snapshots of several files, as one series.

use anyhow::Result;
use heapwalk::{Graph, Leaks};

use crate::formats::{HeapFile, Summary};

/// Of a longer series, so many are compared, evenly spaced.
const MOST_COMPARED: usize = 8;

pub(crate) struct Timeline {
    pub(crate) files: Vec<HeapFile>,
    /// A file's index, and a snapshot's within it.
    snapshots: Vec<(usize, usize)>,
    /// Those that only loading could give.
    summaries: Vec<Option<Summary>>,
}

impl Timeline {
    pub(crate) fn new(files: Vec<HeapFile>) -> Self {
        let snapshots: Vec<_> = (0..)
            .zip(&files)
            .flat_map(|(place, file)| (0..file.count()).map(move |index| (place, index)))
            .collect();
        Self { files, summaries: vec![None; snapshots.len()], snapshots }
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

    pub(crate) fn load(&mut self, index: usize) -> Result<Graph> {
        let (file, within) = self.snapshots[index];
        let graph = self.files[file].load(within)?;
        self.summaries[index] = Some(Summary::of(&graph));
        Ok(graph)
    }

    pub(crate) fn summary(&mut self, index: usize) -> Result<Summary> {
        let (file, within) = self.snapshots[index];
        match self.files[file].summary(within)?.or_else(|| self.summaries[index].clone()) {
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

    /// Tallies snapshots from `first` up to `last`, which the caller loads.
    pub(crate) fn leaks_before(&mut self, first: usize, last: usize) -> Result<Leaks> {
        let (mut leaks, steps) = (Leaks::default(), (last - first).min(MOST_COMPARED - 1));
        for step in 0..steps {
            leaks.add(&self.load(first + step * (last - first) / steps)?);
        }
        Ok(leaks)
    }

    /// The first and the last snapshot to compare.
    pub(crate) fn span(&self, first: Option<usize>, last: Option<usize>) -> Result<(usize, usize)> {
        anyhow::ensure!(
            self.count() > 1,
            "there is only one snapshot, and this needs two: give a series, or several files"
        );
        let (first, last) = (self.choose(first.or(Some(0)))?, self.choose(last)?);
        anyhow::ensure!(first < last, "snapshot {first} does not come before snapshot {last}");
        Ok((first, last))
    }
}
