//! Another process, into which our `malloc` was preloaded.

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;

use object::{Object, ObjectSymbol};

use super::layout::Layouts;
use super::process::{Blocks, Process, Registry, mappings};
pub use super::process::{LIBRARY, PRELOADED_NAME, Thread};
use super::scan::{self, Stacks};
use crate::graph::Graph;

/// The words of the registry through which a program and `heapwalk run` talk. `cbits/registry.h` describes them.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub enum Word {
    Moving = 40,
    DeadlineFlag = 48,
    IsExiting = 56,
}

/// The preloaded library in a running process. It holds until that calls `exec`.
#[derive(Debug)]
pub struct Preloaded {
    memory: File,
    registry: u64,
    system_call: u64,
}

impl Preloaded {
    /// `None` if the process has not loaded [`LIBRARY`], or not yet. `folder` is that of any of its threads in `/proc`.
    pub fn find(folder: &std::path::Path) -> io::Result<Option<Self>> {
        let is_ours = |name: &std::path::Path| name.to_string_lossy().contains(PRELOADED_NAME);
        let Some(start) = mappings(folder)?
            .iter()
            .find(|mapping| is_ours(&mapping.name))
            .map(|mapping| mapping.range.start)
        else {
            return Ok(None);
        };
        let file = object::File::parse(LIBRARY).map_err(io::Error::other)?;
        let address_of = |name| Some(start + file.symbol_by_name(name)?.address());
        let (Some(registry), Some(system_call)) =
            (address_of("heapwalk_blocks"), address_of("heapwalk_system_call"))
        else {
            return Err(io::Error::other("the preloaded library was built without its symbols"));
        };
        let memory = File::options().read(true).write(true).open(folder.join("mem"))?;
        let found = Self { memory, registry, system_call };
        // The loader may still be at work. The second word is set by the first allocation.
        Ok(found
            .read(8)
            .is_ok_and(|leaves| leaves != 0)
            .then_some(found)
            .filter(|found| found.read(0).is_ok_and(|version| version == 1)))
    }

    fn read(&self, offset: u64) -> io::Result<u64> {
        let mut word = [0; 8];
        self.memory.read_exact_at(&mut word, self.registry + offset).map(|()| u64::from_le_bytes(word))
    }

    /// Reads one of its words.
    pub fn get(&self, word: Word) -> io::Result<u64> {
        self.read(word as u64)
    }

    /// Writes one of its words.
    pub fn set(&self, word: Word, value: u64) -> io::Result<()> {
        self.memory.write_all_at(&value.to_le_bytes(), self.registry + word as u64)
    }

    /// Whether a stopped thread is in a wait that the library makes again, should it return 0 too early.
    pub fn keeps_deadline(&self, thread_pointer: u64) -> bool {
        let mut flag = [0];
        let offset = self.get(Word::DeadlineFlag).ok().filter(|&offset| offset != 0);
        let place = offset.map(|offset| thread_pointer.wrapping_add(offset));
        place.is_some_and(|place| self.memory.read_exact_at(&mut flag, place).is_ok()) && flag == [1]
    }

    /// The address of an instruction that makes a system call.
    pub fn system_call(&self) -> u64 {
        self.system_call
    }

    /// The address of its registry, for [`Inspector::capture`].
    pub fn registry(&self) -> u64 {
        self.registry
    }
}

/// Makes graphs of processes. It keeps what it has read of their files.
#[derive(Default)]
pub struct Inspector(Layouts);

impl std::fmt::Debug for Inspector {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Inspector").finish_non_exhaustive()
    }
}

impl Inspector {
    /// The process must stand still. `threads` are those of the process that it is a copy of.
    pub fn capture(&mut self, id: u32, registry: u64, threads: &[Thread]) -> io::Result<Graph> {
        let mut process = Process::other(id)?;
        let registry = Registry::at(registry, &mut process.memory)
            .ok_or_else(|| io::Error::other("its registry of blocks cannot be read"))?;
        let blocks = Blocks::all(registry, &mut process.memory)?;
        let stacks = Stacks::after(&blocks, &mut process.memory)?;
        let graph = scan::graph_of_process(&mut self.0, &mut process, threads, blocks, stacks)?;
        if process.is_alive() {
            Ok(graph)
        } else {
            Err(io::Error::other("its copy was killed, perhaps for lack of memory"))
        }
    }
}
