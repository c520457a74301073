//! Keeps two threads or processes from appending to one file at once.
#![cfg_attr(unix, allow(unsafe_code))]

use std::fs::{File, OpenOptions};
use std::io;
use std::path::Path;

/// A file that nobody else appends to until it is dropped.
#[derive(Debug)]
pub(super) struct Locked(pub(super) File);

impl Locked {
    /// On Unix this waits for its turn. On Windows it fails if the file is taken.
    pub(super) fn open(path: &Path) -> io::Result<Self> {
        let mut options = OpenOptions::new();
        #[cfg(windows)]
        std::os::windows::fs::OpenOptionsExt::share_mode(&mut options, 1);
        let file = Self(options.read(true).write(true).create(true).truncate(false).open(path)?);
        #[cfg(unix)]
        while let Err(error) = file.flock(libc::LOCK_EX) {
            if error.kind() != io::ErrorKind::Interrupted {
                return Err(error);
            }
        }
        Ok(file)
    }

    #[cfg(unix)]
    fn flock(&self, operation: libc::c_int) -> io::Result<()> {
        // SAFETY: the call touches no memory, and the descriptor is open.
        match unsafe { libc::flock(std::os::fd::AsRawFd::as_raw_fd(&self.0), operation) } {
            0 => Ok(()),
            _ => Err(io::Error::last_os_error()),
        }
    }
}

/// Closing is not enough: a child that was forked meanwhile would keep the lock.
#[cfg(unix)]
impl Drop for Locked {
    fn drop(&mut self) {
        _ = self.flock(libc::LOCK_UN);
    }
}
