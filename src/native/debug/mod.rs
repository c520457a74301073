//! What the program's files say of it: symbols, types, variables, frames and lines.
//!
//! A file is indexed once, when a process is first seen to have loaded it. A type is
//! read when a pointer first leads to it. Whatever cannot be read is treated as absent.

mod classes;
mod crates;
mod elf;
mod entries;
mod frames;
mod index;
mod lines;
mod locals;
mod types;

use std::path::{Path, PathBuf};
use std::sync::Arc;

pub(super) use elf::Elf;
pub(super) use entries::Entry;
use entries::{Unit, Units};
pub(super) use frames::{Frame, Registers};
use hashbrown::{HashMap, HashSet};
use index::Index;
pub(super) use index::Storage;
pub(super) use lines::Call;
pub(super) use locals::Value;
pub(super) use types::{Form, Member, Offset, Record, Type, TypeId, Variants};

type Bytes = gimli::EndianSlice<'static, gimli::LittleEndian>;
type Dwarf = gimli::Dwarf<Bytes>;

/// The number of a program or library that has been opened.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct FileId(usize);

struct File {
    elf: Elf,
    dwarf: Arc<Dwarf>,
    index: Index,
    lines: Option<addr2line::Context<Bytes>>,
}

#[derive(Default)]
pub(super) struct DebugInformation {
    files: Vec<File>,
    /// By path and first page, which has the build id.
    opened: HashMap<(PathBuf, Vec<u8>), Option<FileId>>,
    units: Units,
    types: types::Types,
    dependencies: HashSet<String>,
    classes: HashMap<(FileId, u64), Option<TypeId>>,
}

impl DebugInformation {
    /// The file whose first page is `in_memory`. If `path` has been replaced, it may still be `program`.
    /// `copy` gives the bytes of one that is on no disk.
    pub(super) fn open(
        &mut self,
        path: &Path,
        program: &Path,
        in_memory: &[u8],
        copy: impl FnOnce() -> Option<&'static [u8]>,
    ) -> Option<FileId> {
        let key = (path.to_owned(), in_memory.to_vec());
        if let Some(&known) = self.opened.get(&key) {
            return known;
        }
        let elf = [path, program].into_iter().find_map(|file| Elf::open(file, path, in_memory));
        let elf = elf.or_else(|| Elf::of_bytes(copy()?, path));
        let id = elf.map(|elf| {
            let (dwarf, units) = self.units.add_all(&elf);
            self.dependencies.extend(crates::dependencies(&self.units, units.clone()));
            let index = Index::of(&mut self.units, units, elf.thread_locals());
            self.files.push(File { elf, dwarf, index, lines: None });
            FileId(self.files.len() - 1)
        });
        self.opened.insert(key, id);
        id
    }

    pub(super) fn elf(&self, file: FileId) -> &Elf {
        &self.files[file.0].elf
    }

    /// Whether any variable or vtable has a type. Line tables alone give none.
    pub(super) fn has_types(&self, file: FileId) -> bool {
        self.files[file.0].index.has_types
    }

    pub(super) fn statics(&self, file: FileId) -> Vec<(Entry, Storage)> {
        self.files[file.0].index.statics.clone()
    }

    /// The type behind a Rust trait object with this vtable.
    pub(super) fn type_of_vtable(&mut self, file: FileId, address: u64) -> Option<TypeId> {
        let variable = *self.files[file.0].index.vtables.get(&address)?;
        let table = self.units.reference(variable, gimli::DW_AT_type)?;
        Some(self.type_at(self.units.reference(table, gimli::DW_AT_containing_type)))
    }

    /// The functions whose code has this address. There are several where the linker merged equal ones.
    pub(super) fn functions_at(&self, file: FileId, address: u64) -> Vec<Entry> {
        let functions = &self.files[file.0].index.functions;
        let before = &functions[..functions.partition_point(|function| function.0.start <= address)];
        let start = before.last().map(|function| function.0.start);
        let nearest = before.iter().rev().take_while(|function| Some(function.0.start) == start);
        nearest.filter(|function| function.0.contains(&address)).map(|function| function.1).collect()
    }

    /// Whether a type or function, given with its scopes, is from a crate that cargo fetched.
    pub(super) fn is_of_dependency(&self, name: &str) -> bool {
        name.split_once("::").is_some_and(|(first, _)| self.dependencies.contains(first))
    }

    pub(super) fn name(&self, entry: Entry) -> &'static str {
        self.units.name(entry).unwrap_or_default()
    }

    pub(super) fn qualified_name(&self, entry: Entry) -> String {
        self.units.qualified_name(entry)
    }

    pub(super) fn linkage_name(&self, entry: Entry) -> Option<&'static str> {
        self.units.text(entry, gimli::DW_AT_linkage_name)
    }

    /// That of a variable.
    pub(super) fn type_of(&mut self, entry: Entry) -> TypeId {
        self.type_at(self.units.reference(entry, gimli::DW_AT_type))
    }

    /// A type parameter of a function, or of the class that it is a member of.
    pub(super) fn parameter_of_function(&mut self, function: Entry, name: &str) -> Option<TypeId> {
        let declaration = self.units.declaration(function);
        let owners = self.units.with_origins(function).chain(self.units.parent(declaration));
        let found = owners
            .flat_map(|owner| self.units.children(owner))
            .find(|&(child, tag)| tag == gimli::DW_TAG_template_type_parameter && self.name(child) == name)?;
        Some(self.type_of(found.0))
    }

    fn unit(&self, entry: Entry) -> &Unit {
        self.units.get(entry.unit)
    }
}
