//! A program or library on the disk, and the other files that hold its debug information.
//!
//! What is opened stays for the life of the process, since it is needed for each snapshot.
#![allow(unsafe_code)]

use std::borrow::Cow;
use std::ffi::OsStr;
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use object::read::elf::{ElfFile64, ProgramHeader};
use object::{LittleEndian, Object, ObjectSection, ObjectSymbol, RelocationFlags, RelocationTarget, elf};

use super::Bytes;

pub(super) type Parsed = ElfFile64<'static, LittleEndian>;

/// Where distributions put debug files, unless this variable lists other folders.
const DEBUG_FOLDER: &str = "/usr/lib/debug";
const DEBUG_FOLDERS_VARIABLE: &str = "HEAPWALK_DEBUG_DIRS";

/// Its addresses are the file's own, before the loader moves them.
pub(in crate::native) struct Elf {
    pub(in crate::native) path: PathBuf,
    pub(super) loaded: Parsed,
    separate: Option<Parsed>,
    /// Sorted by address.
    symbols: Vec<Symbol>,
}

#[derive(Clone, Debug)]
pub(in crate::native) struct Symbol {
    pub(in crate::native) name: &'static str,
    pub(in crate::native) range: Range<u64>,
}

impl Symbol {
    pub(in crate::native) fn demangled(&self) -> Cow<'static, str> {
        addr2line::demangle_auto(self.name.split('@').next().unwrap_or_default().into(), None)
    }
}

/// It is read and not mapped, since a build may rewrite it while we run.
pub(super) fn read(path: &Path) -> Option<Parsed> {
    let bytes =
        std::fs::read(path).ok().filter(|bytes| ElfFile64::<LittleEndian>::parse(&**bytes).is_ok())?;
    Parsed::parse(&*bytes.leak()).ok()
}

/// Empty if it is missing or damaged.
pub(super) fn section(file: &Parsed, name: Option<&str>) -> Bytes {
    let data = name.and_then(|name| file.section_by_name(name)?.uncompressed_data().ok());
    let bytes = match data.unwrap_or_default() {
        Cow::Borrowed(bytes) => bytes,
        Cow::Owned(bytes) => bytes.leak(),
    };
    Bytes::new(bytes, gimli::LittleEndian)
}

fn debug_folders() -> Vec<PathBuf> {
    let chosen = std::env::var_os(DEBUG_FOLDERS_VARIABLE).unwrap_or_else(|| DEBUG_FOLDER.into());
    std::env::split_paths(&chosen).collect()
}

fn paths_by_build_id(id: &[u8]) -> Vec<PathBuf> {
    let Some((first, rest)) = id.split_first() else { return Vec::new() };
    let rest: String = rest.iter().map(|byte| format!("{byte:02x}")).collect();
    debug_folders().iter().map(|folder| folder.join(format!(".build-id/{first:02x}/{rest}.debug"))).collect()
}

fn build_id(file: &Parsed) -> &'static [u8] {
    file.build_id().ok().flatten().unwrap_or_default()
}

/// The places where gdb looks. One from another build is passed over.
fn separate_file(loaded: &Parsed, path: &Path) -> Option<Parsed> {
    let mut paths = paths_by_build_id(build_id(loaded));
    let link = loaded.gnu_debuglink().ok().flatten();
    if let (Some((name, _)), Some(folder)) = (link, path.parent()) {
        let mirrors =
            debug_folders().into_iter().map(|root| root.join(folder.strip_prefix("/").unwrap_or(folder)));
        let folders = [folder.to_owned(), folder.join(".debug")].into_iter().chain(mirrors);
        paths
            .extend(folders.map(|folder| folder.join(OsStr::from_bytes(name))).filter(|other| other != path));
    }
    let has_checksum =
        |file: &Parsed| link.is_some_and(|(_, expected)| crc32fast::hash(file.data()) == expected);
    paths.iter().filter_map(|path| read(path)).find(|file| match build_id(loaded) {
        [] => has_checksum(file),
        id => build_id(file) == id,
    })
}

impl Elf {
    /// `None` unless `source` begins as `in_memory` does.
    pub(super) fn open(source: &Path, path: &Path, in_memory: &[u8]) -> Option<Self> {
        let file = std::fs::File::open(source).ok()?;
        // SAFETY: the loader has mapped this file too, so the program already relies on nobody changing it.
        // One that only has its name is unmapped again after the comparison.
        let mapped = unsafe { memmap2::Mmap::map(&file) }.ok()?;
        if mapped.len() < size_of::<elf::FileHeader64<LittleEndian>>()
            || mapped.iter().zip(in_memory).any(|(one, other)| one != other)
        {
            return None;
        }
        Self::of_bytes(Box::leak(Box::new(mapped)), path)
    }

    pub(super) fn of_bytes(bytes: &'static [u8], path: &Path) -> Option<Self> {
        let loaded = Parsed::parse(bytes).ok()?;
        let separate = if loaded.has_debug_symbols() { None } else { separate_file(&loaded, path) };

        let all =
            separate.iter().flat_map(Parsed::symbols).chain(loaded.symbols()).chain(loaded.dynamic_symbols());
        let placed = all.filter(|symbol| symbol.is_definition() && symbol.size() > 0);
        let mut symbols = Vec::from_iter(placed.filter_map(|symbol| {
            let range = symbol.address()..symbol.address().saturating_add(symbol.size());
            Some(Symbol { name: symbol.name().ok()?, range })
        }));
        // Of several names for one thing, the plainest stays.
        symbols.sort_by_key(|symbol| (symbol.range.start, symbol.name.len(), symbol.name));
        symbols.dedup_by_key(|symbol| symbol.range.start);
        Some(Self { path: path.to_owned(), loaded, separate, symbols })
    }

    pub(super) fn with_debug_information(&self) -> &Parsed {
        self.separate.as_ref().unwrap_or(&self.loaded)
    }

    /// The file into which `dwz` moved what several programs have in common.
    pub(super) fn supplement(&self) -> Option<Parsed> {
        let (name, id) = self.with_debug_information().gnu_debugaltlink().ok()??;
        let named = self.path.with_file_name("").join(OsStr::from_bytes(name));
        let paths = [named].into_iter().chain(paths_by_build_id(id));
        paths.filter_map(|path| read(&path)).find(|file| build_id(file) == id)
    }

    pub(in crate::native) fn symbol_at(&self, address: u64) -> Option<&Symbol> {
        let before = self.symbols.partition_point(|symbol| symbol.range.start <= address).checked_sub(1)?;
        Some(&self.symbols[before]).filter(|symbol| symbol.range.contains(&address))
    }

    /// Where the first values of its thread-locals lie.
    pub(super) fn thread_locals(&self) -> Range<u64> {
        let mut headers = self.loaded.elf_program_headers().iter();
        headers.find(|header| header.p_type(LittleEndian) == elf::PT_TLS).map_or(0..0, |header| {
            let start = header.p_vaddr(LittleEndian);
            start..start.saturating_add(header.p_memsz(LittleEndian))
        })
    }

    /// Where the loader writes the number of a library's own thread-locals.
    pub(in crate::native) fn place_of_module_number(&self) -> Option<u64> {
        let is_own = |target| match target {
            RelocationTarget::Symbol(index) => {
                let symbol = self.loaded.elf_dynamic_symbol_table().symbol(index);
                symbol.is_ok_and(|symbol| symbol.st_shndx.get(LittleEndian) != elf::SHN_UNDEF)
            }
            _ => true,
        };
        let wanted = RelocationFlags::Elf { r_type: elf::R_X86_64_DTPMOD64 };
        let mut relocations = self.loaded.dynamic_relocations()?;
        relocations
            .find(|(_, found)| found.flags() == wanted && is_own(found.target()))
            .map(|(place, _)| place)
    }
}
