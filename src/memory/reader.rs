use std::cell::{Cell, RefCell};
use std::fmt::{self, Write};
use std::sync::Arc;

use super::batched::{Batched, read_uncached};
use super::guard::Guard;
use super::{Address, HEAD_BYTES, Head, WORD};

/// Why memory could not be read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ReadError {
    /// Some of the requested bytes are unmapped or protected.
    #[error("cannot read memory at {address}")]
    Unreadable {
        /// Where the read began.
        address: Address,
    },
    /// The guard is not in use, and the system refused the other way to read.
    #[error("the system denies process_vm_readv (errno {errno})")]
    Denied {
        /// The system's error number.
        errno: i32,
    },
    /// heapwalk reads raw memory only on Linux, macOS and Windows.
    #[error("reading raw memory is unsupported on this system")]
    Unsupported,
}

/// Where reads go.
#[derive(Clone, Debug, Default)]
pub struct Source(Origin);

#[derive(Clone, Debug, Default)]
enum Origin {
    #[default]
    Guarded,
    SystemCalls,
    Bytes(Address, Arc<[u8]>),
}

impl Source {
    /// This process, through a load whose faults a signal handler recovers.
    /// Where that would not be safe, it acts as [`Source::system_calls`].
    /// The default.
    pub fn guarded() -> Self {
        Self(Origin::Guarded)
    }

    /// This process, through `process_vm_readv` or what macOS and Windows have for it.
    /// Slower, but installs no signal handler.
    pub fn system_calls() -> Self {
        Self(Origin::SystemCalls)
    }

    /// A stand-in for a heap, for testing a [`Runtime`](crate::Runtime):
    /// `bytes` lie at `base`, and no other address is readable.
    pub fn bytes(base: Address, bytes: impl Into<Arc<[u8]>>) -> Self {
        Self(Origin::Bytes(base, bytes.into()))
    }

    /// Fills `out` from `address`.
    ///
    /// ```
    /// # #[cfg(any(target_os = "linux", target_os = "macos", windows))] {
    /// use heapwalk::{Address, Source};
    ///
    /// let (word, mut copy) = (*b"heapwalk", [0; 8]);
    /// assert!(Source::guarded().read(word.as_ptr().into(), &mut copy).is_ok());
    /// assert_eq!(copy, word);
    /// assert!(Source::guarded().read(Address::new(8), &mut copy).is_err());
    /// # }
    /// ```
    pub fn read(&self, address: Address, out: &mut [u8]) -> Result<(), ReadError> {
        self.open().read(address, out)
    }

    pub(crate) fn is_this_process(&self) -> bool {
        !matches!(self.0, Origin::Bytes(..))
    }

    /// The host may change its handlers at any time between two calls to us,
    /// so the result must not outlive the call that asked for it.
    pub(crate) fn open(&self) -> Memory {
        let backend = match &self.0 {
            Origin::Guarded => {
                Guard::arm().map_or_else(|| Backend::Batched(RefCell::default()), Backend::Guard)
            }
            Origin::SystemCalls => Backend::Batched(RefCell::default()),
            Origin::Bytes(base, bytes) => Backend::Bytes(*base, bytes.clone()),
        };
        Memory { backend, has_lost_text: Cell::new(false) }
    }
}

/// What a [`Runtime`](crate::Runtime) reads through. A bad address is an
/// ordinary error.
#[derive(Debug)]
pub struct Memory {
    backend: Backend,
    has_lost_text: Cell<bool>,
}

#[derive(Debug)]
#[repr(u8)] // A plain tag is the cheapest to test.
enum Backend {
    Guard(Guard),
    Batched(RefCell<Batched>),
    Bytes(Address, Arc<[u8]>),
}

impl Memory {
    /// Fills `out` from `address`. After an error its contents are unspecified.
    #[inline]
    pub fn read(&self, address: Address, out: &mut [u8]) -> Result<(), ReadError> {
        match &self.backend {
            Backend::Guard(guard) if guard.copy(address, out) => Ok(()),
            _ => self.read_without_guard(address, out),
        }
    }

    /// As [`read`](Self::read), for memory that may change during the walk. Where a walk
    /// reads through system calls, `read` may give what it fetched earlier.
    #[inline]
    pub fn read_afresh(&self, address: Address, out: &mut [u8]) -> Result<(), ReadError> {
        if self.is_batched() { read_uncached(address, out) } else { self.read(address, out) }
    }

    /// The pointer-sized word at `address`.
    #[inline]
    pub fn word(&self, address: Address) -> Result<u64, ReadError> {
        match &self.backend {
            Backend::Guard(guard) => guard.word(address).ok_or(ReadError::Unreadable { address }),
            _ => {
                let mut bytes = [0; WORD];
                self.read_without_guard(address, &mut bytes)?;
                Ok(usize::from_ne_bytes(bytes) as u64)
            }
        }
    }

    /// The length of a C string, unless it is well over `most`. It reads aligned
    /// words, so it stays in the string's last page, and memory checkers allow it.
    #[inline(always)]
    pub fn c_string_length(&self, start: Address, most: u64) -> Result<Option<u64>, ReadError> {
        const ONES: usize = usize::MAX / 0xff;
        let (mut next, skipped) =
            (Address::new(start.get() & !(WORD as u64 - 1)), start.get() as usize % WORD);
        // The bytes before the string are made nonzero.
        let mut before = (1 << (8 * skipped)) - 1;
        while next.get().saturating_sub(start.get()) < most {
            let word = (self.word(next)? as usize).to_le() | std::mem::take(&mut before);
            // Without carries, so that bytes after the NUL, which may be undefined, decide nothing.
            let zeros = !(((word & (0x7f * ONES)) + 0x7f * ONES) | word) & (0x80 * ONES);
            if zeros != 0 {
                return Ok(Some(next.get() + u64::from(zeros.trailing_zeros() / 8) - start.get()));
            }
            next = next.plus(WORD as u64);
        }
        Ok(None)
    }

    /// The first kibibyte of the C string at `start`, made as by [`text`](Self::text).
    /// `None` if it is empty or unreadable.
    pub fn c_string(&self, start: Address) -> Option<String> {
        const LONGEST: usize = 1024;
        let length =
            self.c_string_length(start, LONGEST as u64).ok()?.map_or(LONGEST, |length| length as usize);
        let bytes = &mut [0; LONGEST][..length.min(LONGEST)];
        self.read(start, bytes).ok()?;
        Some(self.text_of_bytes(bytes)).filter(|text| !text.is_empty())
    }

    /// As `to_string`, for names and labels. Where that would abort for want of memory, this
    /// gives an empty string, and the walk gets a gap.
    pub fn text(&self, value: impl fmt::Display) -> String {
        struct Growing(String);
        impl Write for Growing {
            fn write_str(&mut self, piece: &str) -> fmt::Result {
                self.0.try_reserve(piece.len()).map_err(|_| fmt::Error)?;
                self.0.write_str(piece)
            }
        }
        let mut text = Growing(String::new());
        if write!(text, "{value}").is_err() {
            self.has_lost_text.set(true);
            return String::new();
        }
        text.0
    }

    /// As [`text`](Self::text), with U+FFFD for what is not UTF-8.
    pub fn text_of_bytes(&self, bytes: &[u8]) -> String {
        self.text(Lossy(bytes))
    }

    /// Whether a text has come out empty for want of memory, since the last call.
    pub(crate) fn has_lost_text(&self) -> bool {
        self.has_lost_text.take()
    }

    /// Reads the start of an object whose size is not yet known, and so perhaps a little past
    /// it, faster than any other way. Only for heaps where that memory is the heap's too.
    /// Returns whether all six words were readable.
    #[inline(always)]
    pub fn first_words(&self, address: Address, out: &mut [u64; 6]) -> bool {
        match &self.backend {
            Backend::Guard(guard) => guard.head(address, out),
            _ => self.head_without_guard(address, out),
        }
    }

    /// Whether reads are so dear that each address is worth a call to [`expect`](Self::expect).
    pub(crate) fn is_batched(&self) -> bool {
        matches!(self.backend, Backend::Batched(_))
    }

    /// Lets `address` ride along with the next system call.
    pub(crate) fn expect(&self, address: Address) {
        if let Backend::Batched(batched) = &self.backend {
            batched.borrow_mut().expect(address);
        }
    }

    #[cold]
    fn read_without_guard(&self, address: Address, out: &mut [u8]) -> Result<(), ReadError> {
        let unreadable = ReadError::Unreadable { address };
        match &self.backend {
            Backend::Guard(_) => Err(unreadable),
            Backend::Batched(batched) => batched.borrow_mut().read(address, out),
            Backend::Bytes(..) if out.is_empty() => Ok(()),
            Backend::Bytes(base, bytes) => {
                let offset =
                    address.get().checked_sub(base.get()).and_then(|offset| usize::try_from(offset).ok());
                let found = offset.and_then(|offset| bytes.get(offset..)?.get(..out.len()));
                out.copy_from_slice(found.ok_or(unreadable)?);
                Ok(())
            }
        }
    }

    #[cold]
    fn head_without_guard(&self, address: Address, out: &mut Head) -> bool {
        let mut bytes = [0; HEAD_BYTES];
        let is_read = self.read_without_guard(address, &mut bytes).is_ok();
        *out = std::array::from_fn(|word| {
            u64::from_ne_bytes(std::array::from_fn(|byte| bytes[word * 8 + byte]))
        });
        is_read
    }
}

/// Shows bytes as `String::from_utf8_lossy` does, and allocates nothing.
pub(crate) struct Lossy<'b>(pub(crate) &'b [u8]);

impl fmt::Display for Lossy<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.utf8_chunks().try_for_each(|chunk| {
            f.write_str(chunk.valid())?;
            f.write_str(if chunk.invalid().is_empty() { "" } else { "\u{fffd}" })
        })
    }
}
