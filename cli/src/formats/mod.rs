//! Files of heaps and profiles, told apart by their content.

mod heap_file;
mod heapwalk_file;
mod moar;
mod profiles;
mod shapes;
mod v8;

use std::io::IsTerminal;
use std::path::Path;

use anyhow::{Context, Result, bail};
use heap_file::Reader;
pub(crate) use heap_file::{HeapFile, Marks, Summary};
use heapwalk::toolkit::stacks::CallTree;
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
pub(crate) use profiles::folded_line;

use crate::input::Input;

/// So many bytes tell the format of a heap.
const START: u64 = 256;
const PERF_MAGIC: &[u8] = b"PERFILE2";

/// The groups of nodes that are not objects.
pub(crate) const FRAMES: &str = "frames";
pub(crate) const TYPE_OBJECTS: &str = "type objects";
pub(crate) const TYPE_TABLES: &str = "type tables";
pub(crate) const ROOTS: &str = "roots";

pub(crate) enum Opened {
    Heaps(HeapFile),
    /// As the file has it, with its names demangled.
    Profile(Box<CallTree>),
}

pub(crate) fn open(path: &Path, warn: &mut dyn FnMut(String)) -> Result<Opened> {
    let style = ProgressStyle::with_template("{wide_bar} {bytes} of {total_bytes}")?;
    let progress = ProgressBar::hidden().with_style(style);
    let input = reading(path, &progress, || Ok(Input::open(path, progress.clone())?))?;
    let (is_packing_cut, is_stream) = (input.shared_is_cut(), input.is_stream());
    match reading(path, &progress, || recognise(input, path))? {
        Recognised::Heaps(reader) => {
            let mut file = HeapFile::new(path, reader, is_packing_cut.get(), progress, warn)?;
            file.is_stream = is_stream;
            Ok(Opened::Heaps(file))
        }
        Recognised::Profile(read) => {
            let about = |text| format!("{}: {text}", path.display());
            read.notes.iter().map(about).for_each(crate::output::warn);
            read.warnings.iter().map(about).for_each(warn);
            Ok(Opened::Profile(Box::new(read.profile)))
        }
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
    Profile(Box<profiles::Reading>),
}

fn recognise(mut input: Input, path: &Path) -> Result<Recognised> {
    let heaps = |reader: Box<dyn Reader>| Ok(Recognised::Heaps(reader));
    let profile = |read| Ok(Recognised::Profile(Box::new(read)));
    match &input.start(START)?[..] {
        [] if input.is_cut() => bail!("it is cut off before anything can be decompressed"),
        [] => bail!("it is empty"),
        start if start.starts_with(b"\x89heap") => {
            return heaps(Box::new(heapwalk_file::HeapwalkFile::open(input)?));
        }
        start if start.starts_with(moar::MAGIC) => return heaps(Box::new(moar::Moar::open(input)?)),
        start if start.starts_with(PERF_MAGIC) => {
            bail!("it is perf's own recording; give the text of `perf script`")
        }
        _ => {}
    }
    if let Some(read) = profiles::read_binary(&mut input)? {
        return profile(read);
    }
    input.read_as_text()?;
    let start = input.start(START)?;
    let read = if v8::surely_begins(&start) { None } else { profiles::read_text(&mut input, path)? };
    match read {
        Some(read) => profile(read),
        None if v8::may_begin(&start) => heaps(Box::new(v8::V8(input))),
        None => bail!(
            "it is no .heapwalk, .mvmheap (version 2 or 3) or .heapsnapshot file, and no profile from {}",
            profiles::SOURCES
        ),
    }
}
