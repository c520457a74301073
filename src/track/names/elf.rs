//! Names addresses from the files that are mapped. It waits for no lock, the loader's
//! included, so a forked child can use it whatever its parent's threads were doing.

use std::fs::{self, File};
use std::io::{ErrorKind, Read};
use std::ops::Range;
use std::path::Path;
use std::sync::Mutex;

use hashbrown::HashMap;

use super::{SourceFrame, Symbols};
use crate::graph::fallible::{OutOfMemory, TryMap, TryVec, copied, reserved};

/// Reading debug information is slow, so the files stay open. Whoever finds them taken opens its own.
static OPEN_FILES: Mutex<Vec<Image>> = Mutex::new(Vec::new());

/// For a child whose allocator may be locked for the thread that opened them.
#[cfg(feature = "watch")]
pub(in crate::track) fn forget_open_files() {
    std::mem::forget(OPEN_FILES.try_lock().map(|mut open| std::mem::take(&mut *open)));
}

/// Names addresses in this process.
#[allow(missing_debug_implementations)] // The loader has none.
pub struct Resolver {
    /// The code that was loaded when this was made, in the order of its addresses.
    mappings: Vec<Mapping>,
    images: Vec<Image>,
}

struct Mapping {
    addresses: Range<usize>,
    offset: u64,
    inode: u64,
    path: String,
}

/// One program or library.
struct Image {
    path: String,
    inode: u64,
    /// `None` if it cannot be read.
    contents: Option<Symbols>,
    /// By offset in the file.
    known: HashMap<u64, Vec<SourceFrame>>,
}

impl Resolver {
    /// It knows the code that is loaded now.
    pub fn new() -> Result<Self, OutOfMemory> {
        let mappings = mappings()?;
        let mut images = OPEN_FILES.try_lock().map(|mut open| std::mem::take(&mut *open)).unwrap_or_default();
        images.retain(|image| mappings.iter().any(|mapping| image.is_of(mapping)));
        Ok(Self { mappings, images })
    }

    /// The calls that the instruction at `address` lies in, the innermost first.
    pub fn frames(&mut self, address: usize) -> Result<&[SourceFrame], OutOfMemory> {
        let place = self.mappings.partition_point(|mapping| mapping.addresses.end <= address);
        let Some(mapping) = self.mappings.get(place).filter(|found| found.addresses.start <= address) else {
            return Ok(&[]);
        };
        let place = self.images.iter().position(|image| image.is_of(mapping)).unwrap_or(self.images.len());
        if place == self.images.len() {
            self.images.try_push(Image::open(mapping)?)?;
        }
        let Image { contents, known, .. } = &mut self.images[place];
        let offset = mapping.offset + (address - mapping.addresses.start) as u64;
        let frames = || contents.as_ref().and_then(|contents| contents.frames(offset)).unwrap_or_default();
        Ok(known.with_room()?.entry(offset).or_insert_with(frames))
    }
}

impl Drop for Resolver {
    fn drop(&mut self) {
        if let Ok(mut open) = OPEN_FILES.try_lock() {
            std::mem::swap(&mut *open, &mut self.images);
        }
    }
}

fn mappings() -> Result<Vec<Mapping>, OutOfMemory> {
    // The list of the process is empty once its first thread has ended.
    let file = File::open("/proc/thread-self/maps").or_else(|_| File::open("/proc/self/maps"));
    let (Ok(mut file), mut text, mut piece) = (file, Vec::new(), [0; 4096]) else { return Ok(Vec::new()) };
    loop {
        match file.read(&mut piece) {
            Err(error) if error.kind() == ErrorKind::Interrupted => {}
            Ok(0) | Err(_) => break,
            Ok(count) => {
                text.try_reserve(count)?;
                text.extend_from_slice(&piece[..count]);
            }
        }
    }
    let mut mappings = Vec::new();
    let lines = text.split(|&byte| byte == b'\n').filter_map(|line| std::str::from_utf8(line).ok());
    for (mapping, path) in lines.filter_map(code_mapping) {
        mappings.try_push(Mapping { path: copied(path)?, ..mapping })?;
    }
    Ok(mappings)
}

/// Reads `start-end permissions offset device inode path`, if that is code from a file.
fn code_mapping(line: &str) -> Option<(Mapping, &str)> {
    let mut fields = line.splitn(6, ' ');
    let [addresses, permissions, offset, _device, inode, path] = [(); 6].map(|()| fields.next());
    let path = Some(path?.trim_start()).filter(|path| path.starts_with('/'))?;
    let (start, end) = addresses?.split_once('-')?;
    let mapping = Mapping {
        addresses: usize::from_str_radix(start, 16).ok()?..usize::from_str_radix(end, 16).ok()?,
        offset: u64::from_str_radix(offset?, 16).ok()?,
        inode: inode?.parse().ok()?,
        path: String::new(),
    };
    permissions?.contains('x').then_some((mapping, path))
}

impl Image {
    fn is_of(&self, mapping: &Mapping) -> bool {
        self.inode == mapping.inode && self.path == mapping.path
    }

    fn open(mapping: &Mapping) -> Result<Self, OutOfMemory> {
        // The readers abort if memory runs out, so they start only if a good deal is left.
        const LEAST_ROOM: u64 = 16 << 20;
        let bytes = fs::metadata(&mapping.path).map_or(0, |file| file.len()).max(LEAST_ROOM);
        drop(std::hint::black_box(reserved::<u8>(bytes.try_into().map_err(|_| OutOfMemory)?)?));

        // A program that was replaced on disk can still read itself.
        const PROGRAM: &str = "/proc/self/exe";
        let is_replaced = mapping.path.ends_with(" (deleted)")
            && fs::read_link(PROGRAM).is_ok_and(|program| program == Path::new(&mapping.path));
        let contents = Symbols::of_file(Path::new(if is_replaced { PROGRAM } else { &mapping.path }));
        Ok(Self { path: mapping.path.clone(), inode: mapping.inode, contents, known: HashMap::new() })
    }
}
