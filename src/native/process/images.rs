//! The program and its libraries. They are found without the loader, whose lock another thread may have.

use std::ops::Range;
use std::path::PathBuf;

use object::read::elf::{FileHeader, ProgramHeader};
use object::{LittleEndian, elf};

use super::{Mapping, Memory};
use crate::native::debug::FileId;

/// The name of the preloaded library's file must have this in it.
pub const PRELOADED_NAME: &str = "heapwalk-malloc";

/// The shared library to preload. Its file must have [`PRELOADED_NAME`] in its name.
#[cfg(feature = "toolkit")]
pub static LIBRARY: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/preload.so"));

#[derive(Clone, Debug)]
pub(in crate::native) struct Image {
    pub(in crate::native) path: PathBuf,
    pub(in crate::native) range: Range<u64>,
    /// What the loader added to the file's addresses.
    pub(in crate::native) shift: u64,
    /// Where its variables are.
    pub(in crate::native) writable: Vec<Range<u64>>,
    pub(super) first_page: Vec<u8>,
    /// `None` until it has been looked for.
    pub(super) file: Option<Option<FileId>>,
}

/// The kernel's own library, in which a thread asks for the time.
const VDSO: &str = "[vdso]";

impl Image {
    /// The file of an image that is on no disk. A stack that ends in one could not be unwound without it.
    pub(super) fn copy(&self, memory: &mut Memory) -> Option<&'static [u8]> {
        #[cfg(feature = "toolkit")]
        if self.is_ours() {
            return Some(LIBRARY).filter(|library| library.starts_with(&self.first_page));
        }
        let header = elf::FileHeader64::<LittleEndian>::parse(&*self.first_page)
            .ok()
            .filter(|_| self.path.as_os_str() == VDSO)?;
        let sections = u64::from(header.e_shnum(LittleEndian)) * u64::from(header.e_shentsize(LittleEndian));
        let mut bytes = vec![0; (header.e_shoff(LittleEndian) + sections) as usize];
        memory.read(self.range.start, &mut bytes).then(|| &*bytes.leak())
    }

    /// Whether it is the library that keeps the registry.
    pub(in crate::native) fn is_ours(&self) -> bool {
        self.path.file_name().is_some_and(|name| name.to_string_lossy().contains(PRELOADED_NAME))
    }
}

pub(super) fn among(mappings: &[Mapping], memory: &mut Memory) -> Vec<Image> {
    let mut images: Vec<Image> = Vec::new();
    for (index, first) in mappings.iter().enumerate() {
        // A file that is mapped only to be read, as we map them, has no code.
        let is_loaded =
            || mappings[index..].iter().take_while(|next| next.name == first.name).any(|next| next.is_code);
        let is_new = images.last().is_none_or(|last| last.range.end <= first.range.start);
        if first.offset == 0
            && first.is_readable
            && (first.name.is_absolute() || first.name.as_os_str() == VDSO)
            && is_new
            && is_loaded()
        {
            images.extend(image(first, &mappings[index..], memory));
        }
    }
    images
}

fn image(first: &Mapping, rest: &[Mapping], memory: &mut Memory) -> Option<Image> {
    // A file's first segment may be shorter than a page, and a debugger may have written to its code.
    let mut first_page = vec![0; 1024];
    memory.read(first.range.start, &mut first_page).then_some(())?;
    let header = elf::FileHeader64::<LittleEndian>::parse(&*first_page).ok()?;
    let headers = header.program_headers(LittleEndian, &*first_page).ok()?;
    let loaded = Vec::from_iter(headers.iter().filter(|header| header.p_type(LittleEndian) == elf::PT_LOAD));
    let shift = first.range.start.wrapping_sub(loaded.first()?.p_vaddr(LittleEndian) & !0xfff);
    let range_of = |header: &elf::ProgramHeader64<LittleEndian>| {
        let start = header.p_vaddr(LittleEndian).wrapping_add(shift);
        start..start.saturating_add(header.p_memsz(LittleEndian))
    };
    let having = |flag| {
        loaded
            .iter()
            .filter(move |header| header.p_flags(LittleEndian) & flag != 0)
            .map(|header| range_of(header))
    };
    let code = having(elf::PF_X).next()?.start;
    rest.iter().find(|mapping| mapping.range.contains(&code)).filter(|mapping| mapping.is_code)?;
    let (range, writable) = (first.range.start..range_of(loaded.last()?).end, having(elf::PF_W).collect());
    Some(Image { path: first.name.clone(), range, shift, writable, first_page, file: None })
}
