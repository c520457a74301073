//! A process as it is seen from outside: its memory, its loaded files, its blocks and its threads.

mod blocks;
mod cache;
mod excerpts;
mod images;
mod maps;
mod memory;
mod registry;

use std::io;
use std::path::PathBuf;

pub(super) use blocks::Blocks;
pub(super) use images::Image;
#[cfg(feature = "toolkit")]
pub use images::{LIBRARY, PRELOADED_NAME};
pub(super) use maps::{Mapping, mappings};
pub(super) use memory::Memory;
pub(super) use registry::Registry;

use super::debug::{DebugInformation, FileId, Registers};

pub(super) const PAGE: u64 = 4096;
/// Below this lie null, and the addresses that Rust gives to what has no bytes.
pub(super) const LOWEST_ADDRESS: u64 = 1 << 16;
pub(super) const HIGHEST_ADDRESS: u64 = 1 << 48;

pub(super) struct Process {
    /// Its folder in `/proc`.
    folder: PathBuf,
    pub(super) memory: Memory,
    /// Both are sorted.
    pub(super) mappings: Vec<Mapping>,
    pub(super) images: Vec<Image>,
}

/// One thread, at the moment of a snapshot.
#[derive(Clone, Debug, Default)]
pub struct Thread {
    pub(super) registers: Registers,
    /// Where its control block is, and so its thread-locals.
    pub(super) pointer: Option<u64>,
    pub(super) name: String,
}

impl Thread {
    /// The registers are in DWARF's order: rax, rdx, rcx, rbx, rsi, rdi, rbp, rsp, r8 to r15, rip.
    pub fn new(name: String, registers: [Option<u64>; 17], thread_pointer: Option<u64>) -> Self {
        Self { registers: Registers(registers), pointer: thread_pointer, name }
    }
}

impl Process {
    /// This one, which goes on while it is read.
    pub(super) fn own() -> io::Result<Self> {
        Self::new("/proc/thread-self".into(), Memory::own())
    }

    /// One that has been stopped.
    pub(super) fn other(id: u32) -> io::Result<Self> {
        let folder = PathBuf::from(format!("/proc/{id}"));
        let memory = Memory::other(&folder)?;
        Self::new(folder, memory)
    }

    fn new(folder: PathBuf, mut memory: Memory) -> io::Result<Self> {
        let mappings = mappings(&folder)?;
        Ok(Self { images: images::among(&mappings, &mut memory), folder, memory, mappings })
    }

    /// What was read of a process that has died meanwhile is worth nothing.
    pub(super) fn is_alive(&self) -> bool {
        mappings(&self.folder).is_ok_and(|mappings| !mappings.is_empty())
    }

    pub(super) fn mapping_at(&self, address: u64) -> Option<&Mapping> {
        let after = self.mappings.partition_point(|mapping| mapping.range.end <= address);
        self.mappings.get(after).filter(|mapping| mapping.range.contains(&address))
    }

    /// The index of the program or library that has this address.
    pub(super) fn image_at(&self, address: u64) -> Option<usize> {
        let after = self.images.partition_point(|image| image.range.end <= address);
        self.images.get(after).filter(|image| image.range.contains(&address)).map(|_| after)
    }

    /// The index of the program itself.
    pub(super) fn program(&self) -> Option<usize> {
        let path = std::fs::read_link(self.folder.join("exe")).ok()?;
        self.images.iter().position(|image| image.path == path)
    }

    /// Opens the file of an image, if that has not been tried.
    pub(super) fn file_of(&mut self, index: usize, debug: &mut DebugInformation) -> Option<FileId> {
        let image = &self.images[index];
        if let Some(known) = image.file {
            return known;
        }
        let copy = || image.copy(&mut self.memory);
        let file = debug.open(&image.path, &self.folder.join("exe"), &image.first_page, copy);
        *self.images[index].file.insert(file)
    }

    /// The file that has an address, and the address in the file's own terms.
    pub(super) fn locate(&mut self, address: u64, debug: &mut DebugInformation) -> Option<(FileId, u64)> {
        let image = self.image_at(address)?;
        Some((self.file_of(image, debug)?, address.wrapping_sub(self.images[image].shift)))
    }
}
