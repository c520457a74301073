//! What the child tells its parent, in memory that they share. A pipe would be a file
//! that the host's own children could inherit and keep open.
#![allow(unsafe_code)]

use std::io;
use std::ptr::{self, NonNull};
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicU8, AtomicU32};
use std::time::Duration;

use crate::graph::fallible::copied;
use crate::watch::Error;

const STARTING: u32 = 0;
const READY: u32 = 1;
const WRITTEN: u32 = 2;
const LOCKED: u32 = 3;
const BAD_FILE: u32 = 4;
const PANICKED: u32 = 5;
const LONGEST_TEXT: usize = 2000;

#[repr(C)]
struct Page {
    state: AtomicU32,
    length: AtomicU32,
    text: [AtomicU8; LONGEST_TEXT],
}

pub(super) struct Report(NonNull<Page>);

// SAFETY: it owns its mapping, which holds only atomics.
unsafe impl Send for Report {}

impl Report {
    pub(super) fn new() -> io::Result<Self> {
        let (access, flags) = (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_SHARED | libc::MAP_ANONYMOUS);
        // SAFETY: the kernel chooses the address, so no memory of ours is replaced.
        let page = unsafe { libc::mmap(ptr::null_mut(), size_of::<Page>(), access, flags, -1, 0) };
        let page = NonNull::new(page).filter(|_| page != libc::MAP_FAILED);
        page.map(|page| Self(page.cast())).ok_or_else(io::Error::last_os_error)
    }

    fn page(&self) -> &Page {
        // SAFETY: it is mapped until we are dropped, and any bytes are a valid `Page`.
        unsafe { self.0.as_ref() }
    }

    pub(super) fn tell_ready(&self) {
        self.page().state.store(READY, Release);
        // SAFETY: the kernel only uses the word's address.
        unsafe { libc::syscall(libc::SYS_futex, self.page().state.as_ptr(), libc::FUTEX_WAKE, 1) };
    }

    /// Whether it is, after less than a second.
    pub(super) fn wait_until_ready(&self, time: Duration) -> bool {
        let state = &self.page().state;
        // SAFETY: zeros are a valid time, and the kernel only reads it and the word.
        unsafe {
            let mut timeout: libc::timespec = std::mem::zeroed();
            timeout.tv_nsec = time.subsec_nanos() as _;
            libc::syscall(libc::SYS_futex, state.as_ptr(), libc::FUTEX_WAIT, STARTING, &raw const timeout);
        }
        state.load(Acquire) != STARTING
    }

    pub(super) fn tell(&self, outcome: &Result<(), Error>) {
        let (state, text) = match outcome {
            Ok(()) => (WRITTEN, ""),
            Err(Error::File(text)) => (BAD_FILE, &text[..]),
            Err(Error::Panicked(text)) => (PANICKED, &text[..]),
            Err(_) => (LOCKED, ""),
        };
        let Page { state: told, length, text: bytes } = self.page();
        bytes.iter().zip(text.bytes()).for_each(|(place, byte)| place.store(byte, Relaxed));
        length.store(text.len().min(LONGEST_TEXT) as u32, Relaxed);
        told.store(state, Release);
    }

    /// `None` if the child has not told one.
    pub(super) fn outcome(&self) -> Option<Result<(), Error>> {
        let Page { state, length, text } = self.page();
        let text = || {
            let bytes = text.each_ref().map(|byte| byte.load(Relaxed));
            let mut pieces = bytes[..LONGEST_TEXT.min(length.load(Relaxed) as usize)].utf8_chunks();
            copied(pieces.next().map_or("", |piece| piece.valid())).unwrap_or_default()
        };
        match state.load(Acquire) {
            WRITTEN => Some(Ok(())),
            LOCKED => Some(Err(Error::Locked)),
            BAD_FILE => Some(Err(Error::File(text()))),
            PANICKED => Some(Err(Error::Panicked(text()))),
            _ => None,
        }
    }
}

impl Drop for Report {
    fn drop(&mut self) {
        // SAFETY: it is our own mapping, and nothing borrows it.
        unsafe { libc::munmap(self.0.as_ptr().cast(), size_of::<Page>()) };
    }
}
