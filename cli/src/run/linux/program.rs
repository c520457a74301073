//! Tells from a program's file whether we can see into it.

use std::ffi::OsStr;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use object::read::elf::{Dyn, ElfFile64, ProgramHeader};
use object::{LittleEndian, Object, ObjectSymbol, ReadCache, elf};

const IN_RUST: &str =
    "in Rust, put `heapwalk::track::Tracker` around it and call `heapwalk::native::capture_process`";
/// The symbols of allocators that are linked into a program.
const OF_ALLOCATORS: &[(&str, &str)] = &[
    ("_rjem_malloc", "jemalloc"),
    ("je_malloc", "jemalloc"),
    ("mi_malloc_aligned", "mimalloc"),
    ("tc_malloc", "tcmalloc"),
    ("malloc", "malloc"),
];

/// Where `exec` would find it.
pub(super) fn path_of(name: &OsStr) -> Option<PathBuf> {
    if name.as_encoded_bytes().contains(&b'/') {
        return Some(name.into());
    }
    let is_program =
        |path: &PathBuf| path.metadata().is_ok_and(|found| found.is_file() && found.mode() & 0o111 != 0);
    std::env::split_paths(&std::env::var_os("PATH")?).map(|folder| folder.join(name)).find(is_program)
}

/// What is no ELF file, such as a script, passes.
pub(super) fn check(path: &Path) -> Result<()> {
    let mode = path.metadata().map_or(0, |found| found.mode());
    ensure!(
        mode & (libc::S_ISUID | libc::S_ISGID) == 0,
        "it is set-uid or set-gid, so the loader preloads nothing; run a copy of it without that bit"
    );
    let Ok(file) = std::fs::File::open(path).map(ReadCache::new) else { return Ok(()) };
    let Ok(kind) = object::FileKind::parse(&file) else { return Ok(()) };
    let parsed = ElfFile64::<LittleEndian, _>::parse(&file)
        .ok()
        .filter(|file| file.architecture() == object::Architecture::X86_64);
    let Some(parsed) = parsed else { bail!("it is no x86-64 program ({kind:?}), and only those can be run") };

    ensure!(
        parsed.section_by_name(".go.buildinfo").is_none(),
        "it is a Go program, with a heap of its own; give heapwalk its pprof heap profile"
    );
    ensure!(
        parsed.elf_program_headers().iter().any(|header| header.p_type(LittleEndian) == elf::PT_INTERP),
        "it is linked statically, so our malloc cannot be preloaded; link it dynamically with glibc (without -static, musl or crt-static)"
    );
    let libraries = libraries_of(&parsed);
    let needs = |name: &str| libraries.iter().any(|library| library.contains(name));
    ensure!(!needs("musl"), "it is linked with musl; build it for glibc");
    let defined = || {
        parsed
            .symbols()
            .chain(parsed.dynamic_symbols())
            .filter(|symbol| symbol.is_definition())
            .filter_map(|symbol| symbol.name().ok())
    };
    ensure!(
        !["libasan", "libtsan", "liblsan"].into_iter().any(needs)
            && !defined().any(|name| name == "__sanitizer_get_allocated_size"),
        "it is built with a sanitizer, which must have malloc to itself; build it without -fsanitize"
    );
    if let Some((_, allocator)) =
        defined().find_map(|name| OF_ALLOCATORS.iter().find(|(symbol, _)| *symbol == name))
    {
        bail!(
            "it has its own {allocator} linked in, whose blocks we cannot see; build it with the system's allocator or a shared jemalloc, or, {IN_RUST}"
        );
    }
    Ok(())
}

fn libraries_of<'f>(file: &ElfFile64<'f, LittleEndian, &'f ReadCache<std::fs::File>>) -> Vec<String> {
    let names = || {
        let (entries, strings) = file.elf_section_table().dynamic(LittleEndian, file.data()).ok()??;
        let strings = file.elf_section_table().strings(LittleEndian, file.data(), strings).ok()?;
        let needed = entries.iter().filter(|entry| entry.tag32(LittleEndian) == Some(elf::DT_NEEDED));
        Some(
            needed
                .filter_map(|entry| {
                    Some(String::from_utf8_lossy(strings.get(entry.val32(LittleEndian)?).ok()?).into_owned())
                })
                .collect(),
        )
    };
    names().unwrap_or_default()
}

/// A line of a process's status, such as `VmRSS`.
pub(super) fn status(process: impl std::fmt::Display, name: &str) -> Option<String> {
    let text = std::fs::read(format!("/proc/{process}/status")).ok()?;
    let text = String::from_utf8_lossy(&text);
    text.lines().find_map(|line| Some(line.strip_prefix(name)?.strip_prefix(':')?.trim().to_owned()))
}

pub(super) fn status_in_bytes(process: impl std::fmt::Display, name: &str) -> Option<u64> {
    Some(status(process, name)?.strip_suffix(" kB")?.parse::<u64>().ok()? << 10)
}

/// What to say if a snapshot explains little of the program's memory.
pub(super) fn advice_on_unseen_memory() -> String {
    format!(
        "the rest is free, or from mmap or an allocator of its own; for such an allocator, build without it, or, {IN_RUST}"
    )
}
