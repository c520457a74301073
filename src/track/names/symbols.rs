//! The functions, files and lines in one ELF file, with its debug information wherever that lies.

use std::fs::{self, File};
use std::ops::Range;
use std::path::{Path, PathBuf};

use addr2line::Loader;
use object::{Object, ObjectSegment, ObjectSymbol, ReadCache, SymbolKind};

use super::SourceFrame;

/// Those of a program or a library.
#[allow(missing_debug_implementations)] // The loader has none.
pub struct Symbols {
    loader: Loader,
    /// Ranges of the file, each with the address that it was linked for.
    segments: Vec<(Range<u64>, u64)>,
    /// In order. Outside them the nearest symbol is another function's.
    functions: Vec<Range<u64>>,
}

impl Symbols {
    /// `None` if it cannot be read.
    pub fn of_file(path: &Path) -> Option<Self> {
        let data = ReadCache::new(File::open(path).ok()?);
        let file = object::File::parse(&data).ok()?;
        let segments = Vec::from_iter(file.segments().map(|segment| {
            let (start, length) = segment.file_range();
            (start..start.saturating_add(length), segment.address())
        }));
        let debug_path = separate_debug_file(&file, path).unwrap_or_else(|| path.to_owned());
        let data = ReadCache::new(File::open(&debug_path).ok()?);
        let file = object::File::parse(&data).ok()?;
        let symbols = file.symbols().chain(file.dynamic_symbols());
        let mut functions = Vec::from_iter(
            (symbols.filter(|symbol| symbol.kind() == SymbolKind::Text && symbol.size() > 0))
                .map(|symbol| symbol.address()..symbol.address().saturating_add(symbol.size())),
        );
        functions.sort_unstable_by_key(|function| (function.start, function.end));
        let loader = Loader::new_with_sup(&debug_path, shared_debug_file(&file, &debug_path)).ok()?;
        Some(Self { loader, segments, functions })
    }

    /// The calls that the instruction at this offset of the file lies in, the innermost first.
    pub fn frames(&self, offset: u64) -> Option<Vec<SourceFrame>> {
        let (range, start) = self.segments.iter().find(|(range, _)| range.contains(&offset))?;
        let address = start.wrapping_add(offset - range.start);
        let before = self.functions.partition_point(|function| function.start <= address);
        let is_in_function = self.functions[..before].last().is_some_and(|found| found.contains(&address));
        let symbol = self.loader.find_symbol(address).filter(|_| is_in_function).map(str::as_bytes);
        let demangled = |name: Option<&[u8]>| {
            name.map_or(String::new(), |name| format!("{:#}", backtrace::SymbolName::new(name)))
        };

        let (mut frames, mut calls) = (Vec::new(), self.loader.find_frames(address).ok());
        while let Some(call) = calls.as_mut().and_then(|calls| calls.next().ok()?) {
            let (file, line) = call.location.map_or((None, None), |at| (at.file, at.line));
            frames.push(SourceFrame {
                function: demangled(call.function.map(|function| function.name.slice()).or(symbol)),
                file: file.unwrap_or_default().to_owned(),
                line: line.unwrap_or(0),
            });
        }
        if frames.is_empty() && symbol.is_some() {
            frames.push(SourceFrame { function: demangled(symbol), file: String::new(), line: 0 });
        }
        Some(frames)
    }
}

const DEBUG_FOLDER: &str = "/usr/lib/debug";

fn by_build_id(id: &[u8]) -> Option<PathBuf> {
    let (first, rest) = id.split_first()?;
    let rest = String::from_iter(rest.iter().map(|byte| format!("{byte:02x}")));
    Some(PathBuf::from(format!("{DEBUG_FOLDER}/.build-id/{first:02x}/{rest}.debug")))
        .filter(|path| path.is_file())
}

/// It looks where gdb does.
fn separate_debug_file<'d>(file: &impl Object<'d>, path: &Path) -> Option<PathBuf> {
    file.build_id().ok().flatten().and_then(by_build_id).or_else(|| {
        let name = std::str::from_utf8(file.gnu_debuglink().ok()??.0).ok()?;
        let folder = path.parent()?;
        let mirrored = Path::new(DEBUG_FOLDER).join(folder.strip_prefix("/").ok()?);
        let candidates = [folder, &folder.join(".debug"), &mirrored].map(|folder| folder.join(name));
        candidates.into_iter().find(|candidate| candidate != path && candidate.is_file())
    })
}

/// The file into which `dwz` has moved what several have in common.
fn shared_debug_file<'d>(file: &impl Object<'d>, path: &Path) -> Option<PathBuf> {
    let (name, id) = file.gnu_debugaltlink().ok()??;
    let named = fs::canonicalize(path).ok()?.parent()?.join(std::str::from_utf8(name).ok()?);
    Some(named).filter(|named| named.is_file()).or_else(|| by_build_id(id))
}
