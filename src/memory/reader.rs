use std::cell::RefCell;
use std::sync::Arc;

use super::batched::Batched;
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
    /// heapwalk reads raw memory only on Linux.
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

    /// This process, through `process_vm_readv`. Slower, but installs no
    /// signal handler.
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
    /// # #[cfg(target_os = "linux")] {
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

    /// Does ahead of time what could otherwise make a first read wait for a lock.
    pub(crate) fn prepare(&self) {
        if let Origin::Guarded = self.0 {
            Guard::prepare();
        }
    }

    pub(crate) fn is_this_process(&self) -> bool {
        !matches!(self.0, Origin::Bytes(..))
    }

    /// The host may change its handlers at any time between two calls to us,
    /// so the result must not outlive the call that asked for it.
    pub(crate) fn open(&self) -> Memory {
        Memory(match &self.0 {
            Origin::Guarded => {
                Guard::arm().map_or_else(|| Backend::Batched(RefCell::default()), Backend::Guard)
            }
            Origin::SystemCalls => Backend::Batched(RefCell::default()),
            Origin::Bytes(base, bytes) => Backend::Bytes(*base, bytes.clone()),
        })
    }
}

/// What a [`Runtime`](crate::Runtime) reads through. A bad address is an
/// ordinary error.
#[derive(Debug)]
pub struct Memory(Backend);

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
        match &self.0 {
            Backend::Guard(guard) if guard.copy(address, out) => Ok(()),
            _ => self.read_without_guard(address, out),
        }
    }

    /// The pointer-sized word at `address`.
    #[inline]
    pub fn word(&self, address: Address) -> Result<u64, ReadError> {
        let mut bytes = [0; WORD];
        self.read(address, &mut bytes)?;
        Ok(usize::from_ne_bytes(bytes) as u64)
    }

    /// Gives `each` the bytes of a C string, and returns their number, unless
    /// that would pass `most`. It reads aligned words, so it stays in the
    /// string's last page, and memory checkers allow it.
    #[inline]
    pub(crate) fn c_string(
        &self,
        start: Address,
        most: u64,
        mut each: impl FnMut(u8),
    ) -> Result<Option<u64>, ReadError> {
        let (mut next, mut skipped, mut length) =
            (Address::new(start.get() & !7), start.get() as usize % 8, 0);
        while length < most {
            let mut word = [0; 8];
            self.read(next, &mut word)?;
            for &byte in &word[skipped..] {
                if byte == 0 {
                    return Ok(Some(length));
                }
                each(byte);
                length += 1;
            }
            (next, skipped) = (next.plus(8), 0);
        }
        Ok(None)
    }

    /// The first kibibyte of the C string at `start`, unless it is empty.
    pub(crate) fn name(&self, start: Address) -> Option<String> {
        let mut bytes = Vec::new();
        self.c_string(start, 1024, |byte| bytes.push(byte)).ok()?;
        (!bytes.is_empty()).then(|| String::from_utf8_lossy(&bytes).into_owned())
    }

    /// Reads the start of a closure whose size is not yet known, and so perhaps
    /// a little past it. Only for heaps where that memory is the heap's too.
    #[inline(always)]
    pub(crate) fn head(&self, address: Address, out: &mut Head) -> bool {
        match &self.0 {
            Backend::Guard(guard) => guard.head(address, out),
            _ => self.head_without_guard(address, out),
        }
    }

    /// Whether reads are so dear that each address is worth a call to [`expect`](Self::expect).
    pub(crate) fn is_batched(&self) -> bool {
        matches!(self.0, Backend::Batched(_))
    }

    /// Lets `address` ride along with the next system call.
    pub(crate) fn expect(&self, address: Address) {
        if let Backend::Batched(batched) = &self.0 {
            batched.borrow_mut().expect(address);
        }
    }

    #[cold]
    fn read_without_guard(&self, address: Address, out: &mut [u8]) -> Result<(), ReadError> {
        let unreadable = ReadError::Unreadable { address };
        match &self.0 {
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
