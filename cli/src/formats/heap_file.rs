//! A file of snapshots, whatever its format.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Result, bail, ensure};
use heapwalk::Graph;
use heapwalk::snapshot::Process;
use heapwalk::toolkit::text::Counted;
use indicatif::ProgressBar;

use super::{Opened, reading};

#[derive(Clone, Debug, Default)]
pub(crate) struct Summary {
    pub(crate) time: Option<SystemTime>,
    pub(crate) process: Option<Process>,
    pub(crate) name: Option<String>,
    pub(crate) resident_bytes: Option<u64>,
    pub(crate) unreached_bytes: Option<u64>,
    pub(crate) is_at_exit: bool,
    pub(crate) bytes: u64,
    pub(crate) objects: u64,
    pub(crate) references: u64,
    /// What only some formats count.
    pub(crate) more: Vec<(&'static str, u64)>,
}

impl Summary {
    pub(crate) fn of(graph: &Graph) -> Self {
        let size = graph.size();
        Self {
            bytes: size.bytes(),
            objects: size.objects(),
            references: graph.reference_count(),
            ..Self::default()
        }
    }
}

/// What is known of a snapshot before it is read. Only our own format tells any of it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Marks {
    pub(crate) time: Option<SystemTime>,
    pub(crate) process: Option<Process>,
    pub(crate) has_gaps: bool,
    pub(crate) is_at_exit: bool,
}

pub(super) trait Reader {
    /// How many snapshots are whole.
    fn count(&self) -> usize;
    fn cut_off_at(&self) -> Option<u64>;
    fn summary(&mut self, index: usize) -> Result<Option<Summary>>;
    fn load(&mut self, index: usize) -> Result<Graph>;

    fn marks(&self, _index: usize) -> Marks {
        Marks::default()
    }

    /// Where bytes that are no snapshot were passed over.
    fn damaged_at(&self) -> &[u64] {
        &[]
    }

    /// Whether a snapshot fails its checksum, if it has one.
    fn is_damaged(&mut self, _index: usize) -> Result<bool> {
        Ok(false)
    }
}

/// A series of snapshots, of which it keeps none in memory.
pub(crate) struct HeapFile {
    pub(crate) path: PathBuf,
    /// Whether it ends too early, so that snapshots may be lost.
    pub(crate) is_cut: bool,
    /// Whether snapshots may be lost before its last.
    pub(crate) has_holes: bool,
    /// One for each snapshot.
    pub(crate) marks: Vec<Marks>,
    /// A stream cannot be opened again.
    pub(super) is_stream: bool,
    /// `None` while it is closed.
    reader: Option<Box<dyn Reader>>,
    progress: ProgressBar,
}

impl HeapFile {
    pub(super) fn new(
        path: &Path,
        reader: Box<dyn Reader>,
        is_packing_cut: bool,
        progress: ProgressBar,
        warn: &mut dyn FnMut(String),
    ) -> Result<Self> {
        let (name, whole) = (path.display(), Counted(reader.count() as u64, "whole snapshot"));
        match (reader.count(), reader.damaged_at(), reader.cut_off_at()) {
            (0, [offset, ..], _) => bail!("{name}: damaged at offset {offset}, and no snapshot is whole"),
            (0, [], Some(offset)) => bail!("{name}: cut off at offset {offset}, before a whole snapshot"),
            (0, [], None) => bail!("{name}: it has no snapshot"),
            (_, [offset, ..], _) => warn(format!("{name}: damaged at offset {offset}; reading its {whole}")),
            (_, [], Some(offset)) => warn(format!("{name}: cut off at offset {offset}; reading its {whole}")),
            _ if is_packing_cut => warn(format!("{name}: its compression is cut off; reading what there is")),
            _ => {}
        }
        Ok(Self {
            path: path.to_owned(),
            is_cut: is_packing_cut || reader.cut_off_at().is_some(),
            has_holes: reader.damaged_at().iter().any(|&offset| Some(offset) != reader.cut_off_at()),
            marks: (0..reader.count()).map(|index| reader.marks(index)).collect(),
            is_stream: false,
            reader: Some(reader),
            progress,
        })
    }

    /// Gives back its descriptor and its buffers. It opens again when it is next read.
    pub(crate) fn close(&mut self) {
        self.reader.take_if(|_| !self.is_stream);
    }

    fn read<T>(&mut self, work: impl FnOnce(&mut dyn Reader) -> Result<T>) -> Result<T> {
        let reader = match &mut self.reader {
            Some(reader) => reader,
            closed => {
                let changed = || format!("{}: it has changed since it was first read", self.path.display());
                let Opened::Heaps(again) = super::open(&self.path, &mut drop)? else { bail!(changed()) };
                ensure!(again.marks.starts_with(&self.marks), changed());
                self.progress = again.progress;
                closed.insert(again.reader.expect("it was just opened"))
            }
        };
        reading(&self.path, &self.progress, || work(&mut **reader))
    }

    /// `None` if only loading can tell.
    pub(crate) fn summary(&mut self, index: usize) -> Result<Option<Summary>> {
        self.read(|reader| reader.summary(index))
    }

    pub(crate) fn is_damaged(&mut self, index: usize) -> Result<bool> {
        self.read(|reader| reader.is_damaged(index))
    }

    pub(crate) fn load(&mut self, index: usize) -> Result<Graph> {
        self.read(|reader| reader.load(index))
    }
}
