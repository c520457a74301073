//! The kernel's list of a process's mappings.

use std::ffi::OsStr;
use std::io;
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

#[derive(Clone, Debug)]
pub(in crate::native) struct Mapping {
    pub(in crate::native) range: Range<u64>,
    pub(in crate::native) is_readable: bool,
    /// Only such memory can hold this process's pointers, and stands still in a forked copy.
    pub(in crate::native) is_private_and_writable: bool,
    pub(super) is_code: bool,
    pub(super) offset: u64,
    /// Empty, a path, or a name such as `[heap]`.
    pub(in crate::native) name: PathBuf,
}

pub(in crate::native) fn mappings(folder: &Path) -> io::Result<Vec<Mapping>> {
    Ok(std::fs::read(folder.join("maps"))?.split(|&byte| byte == b'\n').filter_map(parse).collect())
}

fn parse(line: &[u8]) -> Option<Mapping> {
    let number = |digits: &[u8]| u64::from_str_radix(std::str::from_utf8(digits).ok()?, 16).ok();
    let mut columns = line.splitn(6, |&byte| byte == b' ');
    let (mut ends, rights) = (columns.next()?.split(|&byte| byte == b'-'), columns.next()?);
    Some(Mapping {
        range: number(ends.next()?)?..number(ends.next()?)?,
        is_readable: rights.starts_with(b"r"),
        is_private_and_writable: rights.starts_with(b"rw") && rights.ends_with(b"p"),
        is_code: rights.contains(&b'x'),
        offset: number(columns.next()?)?,
        name: OsStr::from_bytes(columns.nth(2).unwrap_or_default().trim_ascii_start()).into(),
    })
}
