//! The snapshots of several files, as one series.

use anyhow::Result;
use heapwalk::Graph;
use heapwalk::snapshot::Process;
use heapwalk::toolkit::inspect::GraphParts;

use super::gaps::{Effect, Gaps, shortfall};
use crate::formats::{HeapFile, Marks, Summary};
use crate::output::warn;

/// So many files stay open. Of the others, only the one that was last read does.
pub(super) const ALWAYS_OPEN: usize = 8;

pub(crate) struct Timeline {
    files: Vec<HeapFile>,
    last_read: usize,
    snapshots: Vec<Snapshot>,
    /// The snapshot that was last read only for its gaps. It is often the next to be wanted.
    looked_at: Option<(usize, Box<Graph>)>,
    has_warned_of_steady_gaps: bool,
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
            (0..heaps.marks.len()).map(move |index_in_file| Snapshot {
                file,
                index_in_file,
                ..Snapshot::default()
            })
        });
        Self {
            snapshots: snapshots.collect(),
            files,
            last_read: 0,
            looked_at: None,
            has_warned_of_steady_gaps: false,
        }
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

    /// By default the last that is not damaged.
    pub(crate) fn choose_whole(&mut self, index: Option<usize>) -> Result<usize> {
        let chosen = self.choose(index)?;
        for candidate in (0..=chosen).rev().take_while(|_| index.is_none()) {
            if !self.passes_over(candidate)? {
                return Ok(candidate);
            }
        }
        Ok(chosen)
    }

    /// Whether it is damaged. If so, a warning says that it is left out.
    pub(crate) fn passes_over(&mut self, index: usize) -> Result<bool> {
        let (file, index_in_file) = self.file_of(index);
        let is_damaged = file.is_damaged(index_in_file)?;
        if is_damaged {
            warn(format_args!(
                "{}: snapshot {index_in_file} is damaged, and is left out",
                file.path.display()
            ));
        }
        Ok(is_damaged)
    }

    /// The file to read a snapshot from, and its index there.
    fn file_of(&mut self, index: usize) -> (&mut HeapFile, usize) {
        let Snapshot { file, index_in_file, .. } = self.snapshots[index];
        let before = std::mem::replace(&mut self.last_read, file);
        if before != file && before >= ALWAYS_OPEN {
            self.files[before].close();
        }
        (&mut self.files[file], index_in_file)
    }

    fn marks(&self, index: usize) -> Marks {
        let Snapshot { file, index_in_file, .. } = self.snapshots[index];
        self.files[file].marks[index_in_file]
    }

    /// Warns if it is incomplete. Gaps that every walk has, as in any Python heap, get one warning in all.
    pub(crate) fn load(&mut self, index: usize) -> Result<Graph> {
        let graph = self.read(index)?;
        if let Some(shortfall) = shortfall(graph.size()) {
            let gaps = Gaps::of(graph.size());
            let is_steady =
                [Effect::Fault, Effect::Accident].iter().all(|&effect| gaps.with_effect(effect).is_empty());
            if is_steady && std::mem::replace(&mut self.has_warned_of_steady_gaps, true) {
                return Ok(graph);
            }
            let Snapshot { file, index_in_file, .. } = self.snapshots[index];
            let name = self.files[file].path.display();
            warn(format_args!("{name}: snapshot {index_in_file} is incomplete; {shortfall}"));
        }
        Ok(graph)
    }

    /// With the memory outside its heap, which only its body tells. A damaged one has just its header's figure.
    pub(crate) fn total_bytes(&mut self, index: usize) -> Result<u64> {
        let (file, index_in_file) = self.file_of(index);
        if file.is_damaged(index_in_file)? {
            return Ok(self.summary(index)?.bytes);
        }
        let graph = self.read(index)?;
        Ok(graph.size().bytes().saturating_add(graph.size().external_bytes()))
    }

    fn read(&mut self, index: usize) -> Result<Graph> {
        if let Some((_, graph)) = self.looked_at.take().filter(|&(looked_at, _)| looked_at == index) {
            return Ok(*graph);
        }
        let (file, index_in_file) = self.file_of(index);
        let (mut graph, snapshot) = (file.load(index_in_file)?, &mut self.snapshots[index]);
        graph.retain_external_bytes();
        (snapshot.summary, snapshot.gaps) = (Some(Summary::of(&graph)), Some(Gaps::of(graph.size())));
        Ok(graph)
    }

    /// Decodes the snapshot only if its file says that it has some.
    pub(super) fn gaps(&mut self, index: usize) -> Result<Gaps> {
        if self.snapshots[index].gaps.is_none() {
            let (file, index_in_file) = self.file_of(index);
            if file.is_damaged(index_in_file)? {
                self.snapshots[index].gaps = Some(Gaps::DAMAGED);
            } else if self.marks(index).has_gaps {
                self.looked_at = Some((index, Box::new(self.read(index)?)));
            }
        }
        Ok(self.snapshots[index].gaps.get_or_insert_default().clone())
    }

    /// Whether it was taken as the program exited.
    pub(crate) fn is_at_exit(&self, index: usize) -> bool {
        self.marks(index).is_at_exit
    }

    pub(crate) fn process(&self, index: usize) -> Option<Process> {
        self.marks(index).process
    }

    pub(super) fn has_several_files(&self) -> bool {
        self.files.len() > 1
    }

    /// Whether it is the last whole snapshot of a file that is cut off, or any of a file with holes.
    pub(super) fn may_lack_some_after(&self, index: usize) -> bool {
        let Snapshot { file, index_in_file, .. } = self.snapshots[index];
        let file = &self.files[file];
        file.has_holes || file.is_cut && index_in_file + 1 == file.marks.len()
    }

    pub(crate) fn summary(&mut self, index: usize) -> Result<Summary> {
        let (file, index_in_file) = self.file_of(index);
        match file.summary(index_in_file)?.or_else(|| self.snapshots[index].summary.clone()) {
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
