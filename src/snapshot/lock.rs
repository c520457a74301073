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
        options.read(true).write(true).create(true).truncate(false);
        loop {
            let file = Self(options.open(path)?);
            if file.take_turn(path)? {
                return Ok(file);
            }
        }
    }

    #[cfg(not(unix))]
    fn take_turn(&self, _: &Path) -> io::Result<bool> {
        Ok(true)
    }

    /// Returns whether it is still the file at `path`. A watcher may have put a thinner one there.
    #[cfg(unix)]
    fn take_turn(&self, path: &Path) -> io::Result<bool> {
        use std::os::unix::fs::MetadataExt;
        while let Err(error) = self.flock(libc::LOCK_EX) {
            if error.kind() != io::ErrorKind::Interrupted {
                return Err(error);
            }
        }
        let locked = self.0.metadata()?.ino();
        Ok(path.metadata().is_ok_and(|now| now.ino() == locked))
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
