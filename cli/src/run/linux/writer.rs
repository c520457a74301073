//! Turns copies of the program into snapshots, on a thread of its own.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::mpsc::{Sender, channel};
use std::thread::JoinHandle;

use anyhow::{Context, Result};
use heapwalk::GapReason;
use heapwalk::toolkit::files::{Appender, Entry};
use heapwalk::toolkit::native::Inspector;

use super::fork::FrozenCopy;
use super::{Warnings, program};
use crate::output::{number, warn};

/// Below this, memory that is no block is not worth a word.
const MUCH_UNSEEN: u64 = 64 << 20;
/// Types lie deep within each other in some programs.
const STACK_BYTES: usize = 64 << 20;

pub(super) struct Writer {
    /// Each job holds a clone of `pending` until it is done.
    jobs: Sender<(FrozenCopy, Entry<'static>, Arc<()>)>,
    pending: Arc<()>,
    thread: JoinHandle<usize>,
}

impl Writer {
    pub(super) fn start(output: PathBuf, keep: Option<usize>) -> Result<Self> {
        let (jobs, received) = channel();
        let thread = std::thread::Builder::new().stack_size(STACK_BYTES).spawn(move || {
            let (mut inspector, mut warnings, mut written) = (Inspector::default(), Warnings::default(), 0);
            for (copy, entry, _pending) in received {
                match write(&mut inspector, copy, entry, (&output, keep), &mut warnings) {
                    Ok(()) => written += 1,
                    Err(error) => warn(format_args!("a snapshot is lost: {error:#}")),
                }
            }
            written
        })?;
        Ok(Self { jobs, pending: Arc::default(), thread })
    }

    pub(super) fn is_idle(&self) -> bool {
        Arc::strong_count(&self.pending) == 1
    }

    pub(super) fn add(&self, copy: FrozenCopy, entry: Entry<'static>) {
        _ = self.jobs.send((copy, entry, self.pending.clone()));
    }

    /// Returns how many snapshots are in the file, unless the thread panicked.
    pub(super) fn finish(self) -> Option<usize> {
        drop(self.jobs);
        self.thread.join().ok()
    }
}

fn write(
    inspector: &mut Inspector,
    copy: FrozenCopy,
    entry: Entry<'_>,
    (output, keep): (&Path, Option<usize>),
    warnings: &mut Warnings,
) -> Result<()> {
    let resident = program::status_in_bytes(copy.id, "RssAnon").unwrap_or(0);
    let graph = inspector.capture(copy.id as u32, copy.registry, &copy.threads)?;
    drop(copy);
    if graph.size().gap_count(GapReason::NoDebugInformation) > 0 {
        warnings.once(
            "the program has no types in its debug information, so its heap goes by symbols and stacks. For the names of fields, \
             build it with -g, or with `debug = true` in cargo's profile, or install its debug package",
        );
    }
    let seen = graph.size().bytes();
    if resident > MUCH_UNSEEN && seen < resident / 10 && !entry.is_at_exit && warnings.is_first("unseen") {
        warn(format_args!(
            "malloc's blocks are {} of the program's {} bytes; {}",
            number(seen),
            number(resident),
            program::advice_on_unseen_memory()
        ));
    }
    let mut series = Appender::open(output).with_context(|| output.display().to_string())?;
    series
        .append(&graph, Entry { is_disposable: keep.is_some(), ..entry })
        .with_context(|| output.display().to_string())?;
    if let Err(error) = keep.map_or(Ok(()), |most| series.thin(output, most)) {
        warnings.once(&format!("{}: cannot drop older snapshots: {error}", output.display()));
    }
    Ok(())
}
