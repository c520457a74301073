//! Files of heaps and profiles, told apart by their content.

mod heapwalk_file;
mod moar;
mod profiles;
mod shapes;
mod v8;

use std::io::IsTerminal;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Context, Result, bail};
use heapwalk::Graph;
use heapwalk::snapshot::Process;
use heapwalk::toolkit::stacks::CallTree;
use heapwalk::toolkit::text::Counted;
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
pub(crate) use profiles::folded_line;

use crate::input::Input;

const PERF_MAGIC: &[u8] = b"PERFILE2";

/// The groups of nodes that are not objects.
pub(crate) const FRAMES: &str = "frames";
pub(crate) const TYPE_OBJECTS: &str = "type objects";
pub(crate) const TYPE_TABLES: &str = "type tables";
pub(crate) const ROOTS: &str = "roots";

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

trait Reader {
    /// How many snapshots are whole.
    fn count(&self) -> usize;
    fn cut_off_at(&self) -> Option<u64>;
    fn summary(&mut self, index: usize) -> Result<Option<Summary>>;
    fn load(&mut self, index: usize) -> Result<Graph>;

    /// Only our own format keeps gaps.
    fn has_gaps(&self, _index: usize) -> bool {
        false
    }

    /// Or knows this.
    fn is_at_exit(&self, _index: usize) -> bool {
        false
    }

    /// Or this.
    fn process(&self, _index: usize) -> Option<Process> {
        None
    }
}

/// A series of snapshots, of which it keeps none in memory.
pub(crate) struct HeapFile {
    pub(crate) path: PathBuf,
    /// Whether it ends too early, so that snapshots may be lost.
    pub(crate) is_cut: bool,
    reader: Box<dyn Reader>,
    progress: ProgressBar,
}

pub(crate) enum Opened {
    Heaps(HeapFile),
    /// As the file has it, with its names demangled.
    Profile(Box<CallTree>),
}

pub(crate) fn open(path: &Path, warn: &mut dyn FnMut(String)) -> Result<Opened> {
    let style = ProgressStyle::with_template("{wide_bar} {bytes} of {total_bytes}")?;
    let progress = ProgressBar::hidden().with_style(style);
    let input = reading(path, &progress, || Ok(Input::open(path, progress.clone())?))?;
    let is_packing_cut = input.shared_is_cut();
    match reading(path, &progress, || recognise(input))? {
        Recognised::Heaps(reader) => {
            HeapFile::new(path, reader, is_packing_cut.get(), progress, warn).map(Opened::Heaps)
        }
        Recognised::Profile(profile, warnings) => {
            warnings.iter().for_each(|warning| warn(format!("{}: {warning}", path.display())));
            Ok(Opened::Profile(profile))
        }
    }
}

impl HeapFile {
    fn new(
        path: &Path,
        reader: Box<dyn Reader>,
        is_packing_cut: bool,
        progress: ProgressBar,
        warn: &mut dyn FnMut(String),
    ) -> Result<Self> {
        match (reader.count(), reader.cut_off_at()) {
            (0, Some(offset)) => {
                bail!("{}: cut off at offset {offset}, before a whole snapshot", path.display())
            }
            (0, None) => bail!("{}: it has no snapshot", path.display()),
            (count, Some(offset)) => {
                let whole = Counted(count as u64, "whole snapshot");
                warn(format!("{}: cut off at offset {offset}; reading its {whole}", path.display()));
            }
            (_, None) if is_packing_cut => {
                warn(format!("{}: its compression is cut off; reading what there is", path.display()))
            }
            (_, None) => {}
        }
        let is_cut = is_packing_cut || reader.cut_off_at().is_some();
        Ok(Self { path: path.to_owned(), is_cut, reader, progress })
    }

    pub(crate) fn count(&self) -> usize {
        self.reader.count()
    }

    pub(crate) fn has_gaps(&self, index: usize) -> bool {
        self.reader.has_gaps(index)
    }

    pub(crate) fn is_at_exit(&self, index: usize) -> bool {
        self.reader.is_at_exit(index)
    }

    pub(crate) fn process(&self, index: usize) -> Option<Process> {
        self.reader.process(index)
    }

    /// `None` if only loading can tell.
    pub(crate) fn summary(&mut self, index: usize) -> Result<Option<Summary>> {
        reading(&self.path, &self.progress, || self.reader.summary(index))
    }

    pub(crate) fn load(&mut self, index: usize) -> Result<Graph> {
        reading(&self.path, &self.progress, || self.reader.load(index))
    }
}

/// Shows progress meanwhile, and names the file in an error.
fn reading<T>(path: &Path, progress: &ProgressBar, work: impl FnOnce() -> Result<T>) -> Result<T> {
    if std::io::stderr().is_terminal() {
        progress.reset();
        progress.set_draw_target(ProgressDrawTarget::stderr());
    }
    let outcome = work();
    progress.finish_and_clear();
    outcome.with_context(|| path.display().to_string())
}

enum Recognised {
    Heaps(Box<dyn Reader>),
    /// With its warnings.
    Profile(Box<CallTree>, Vec<String>),
}

fn recognise(mut input: Input) -> Result<Recognised> {
    Ok(Recognised::Heaps(match &input.start(256)?[..] {
        [] if input.is_cut() => bail!("it is cut off before anything can be decompressed"),
        [] => bail!("it is empty"),
        start if start.starts_with(b"\x89heap") => Box::new(heapwalk_file::HeapwalkFile::open(input)?),
        start if start.starts_with(moar::MAGIC) => Box::new(moar::Moar::open(input)?),
        start if start.starts_with(PERF_MAGIC) => {
            bail!("it is perf's own recording; give the text of `perf script`")
        }
        [0xff, 0xfe, ..] | [0xfe, 0xff, ..] => bail!("it is text in UTF-16; save it as UTF-8"),
        start if v8::surely_begins(start) => Box::new(v8::V8(input)),
        start => match profiles::read(&mut input)? {
            Some((profile, warnings)) => return Ok(Recognised::Profile(Box::new(profile), warnings)),
            None if v8::may_begin(start) => Box::new(v8::V8(input)),
            None => bail!(
                "it is no .heapwalk, .mvmheap (version 2 or 3) or .heapsnapshot file, and no profile from {}",
                profiles::SOURCES
            ),
        },
    }))
}
