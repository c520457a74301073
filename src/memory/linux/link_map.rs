//! Reads the list of libraries that the loader keeps for debuggers, without its lock.
//! The list may be in the middle of a change, so nothing in it is trusted.

use std::mem::offset_of;
use std::ops::Range;

#[cfg(target_pointer_width = "32")]
use libc::{Elf32_Ehdr as FileHeader, Elf32_Phdr as ProgramHeader};
#[cfg(target_pointer_width = "64")]
use libc::{Elf64_Ehdr as FileHeader, Elf64_Phdr as ProgramHeader};

use crate::memory::{Address, Memory, WORD};

const DT_DEBUG: u64 = 21;
/// More in a row are a ring.
const MOST_LIBRARIES: usize = 1 << 16;
const SMALLEST_PAGE: u64 = 4096;

/// The program headers of one image, and what its addresses were moved by.
#[derive(Clone, Copy)]
struct Image<'m> {
    memory: &'m Memory,
    headers: Address,
    count: u64,
    bias: u64,
}

impl Image<'_> {
    /// Where each part of one sort lies.
    fn parts(self, sort: u32) -> impl Iterator<Item = Range<Address>> {
        (0..self.count).filter_map(move |index| {
            let header = self.headers.plus(index * size_of::<ProgramHeader>() as u64);
            let word = |offset: usize| self.memory.word(header.plus(offset as u64)).ok();
            bytes_at(self.memory, header).filter(|&found| u32::from_ne_bytes(found) == sort)?;
            let start = Address::new(self.bias.wrapping_add(word(offset_of!(ProgramHeader, p_vaddr))?));
            Some(start..start.plus(word(offset_of!(ProgramHeader, p_memsz))?))
        })
    }
}

fn bytes_at<const N: usize>(memory: &Memory, address: Address) -> Option<[u8; N]> {
    let mut bytes = [0; N];
    memory.read(address, &mut bytes).ok().map(|()| bytes)
}

/// The segments of all images, given the program's own headers.
pub(super) fn segments(memory: &Memory, headers: Address, count: u64) -> Vec<Range<Address>> {
    let mut program = Image { memory, headers, count, bias: 0 };
    // Without that header it is linked statically, and its headers lie in its first page.
    program.bias = match program.parts(libc::PT_PHDR).next() {
        Some(unmoved) => headers.get().wrapping_sub(unmoved.start.get()),
        None => (headers.get() & !(SMALLEST_PAGE - 1))
            .wrapping_sub(program.parts(libc::PT_LOAD).next().map_or(0, |first| first.start.get())),
    };
    let read_all = || {
        let images = [program].into_iter().chain(libraries(program));
        Vec::from_iter(images.flat_map(|image| image.parts(libc::PT_LOAD)))
    };
    // A thread of the child may be changing the list, so read until it stands still.
    let mut segments = read_all();
    for _ in 0..3 {
        if std::mem::replace(&mut segments, read_all()) == segments {
            break;
        }
    }
    segments
}

fn libraries(program: Image<'_>) -> impl Iterator<Item = Image<'_>> {
    let memory = program.memory;
    let member =
        move |record: u64, index: u64| memory.word(Address::new(record).plus(index * WORD as u64)).ok();
    let pointer = move |record, index| member(record, index).filter(|&word| word != 0);
    // An entry of the dynamic section is a tag and a value. `r_debug` begins with a version and
    // the list, and a `link_map` with a bias, a name, its dynamic section and the next.
    let dynamic = program.parts(libc::PT_DYNAMIC).next().unwrap_or_default();
    let mut entries = (dynamic.start.get()..dynamic.end.get()).step_by(2 * WORD);
    let debug = entries.find(|&entry| member(entry, 0) == Some(DT_DEBUG));
    let first = debug.and_then(|entry| pointer(pointer(entry, 1)?, 1));
    // The first is the program.
    let links = std::iter::successors(first, move |&link| pointer(link, 3)).skip(1).take(MOST_LIBRARIES);
    links.filter_map(move |link| library(memory, member(link, 0)?, Address::new(pointer(link, 2)?)))
}

/// A file's header lies at the bias, unless it was linked for a fixed address. Then it lies
/// in some page before the dynamic section.
fn library(memory: &Memory, bias: u64, dynamic: Address) -> Option<Image<'_>> {
    let image_at = |start: Address| {
        bytes_at(memory, start).filter(|magic| magic == b"\x7fELF")?;
        let headers = start.plus(memory.word(start.plus(offset_of!(FileHeader, e_phoff) as u64)).ok()?);
        let count = u16::from_ne_bytes(bytes_at(memory, start.plus(offset_of!(FileHeader, e_phnum) as u64))?);
        let image = Image { memory, headers, count: count.into(), bias };
        image.parts(libc::PT_DYNAMIC).any(|part| part.start == dynamic).then_some(image)
    };
    image_at(Address::new(bias)).or_else(|| {
        const MOST_PAGES: usize = 1 << 16;
        // One that is being unloaded is not there at all.
        memory.word(dynamic).ok()?;
        let pages = (0..=dynamic.get() / SMALLEST_PAGE).rev().take(MOST_PAGES);
        pages.map(|page| Address::new(page * SMALLEST_PAGE)).find_map(image_at)
    })
}
