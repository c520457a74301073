//! What every call does at the edge: errors and panics become a status.

use std::any::Any;
use std::borrow::Cow;
use std::fmt::Display;
use std::mem::MaybeUninit;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use heapwalk::toolkit::fallible::{OutOfMemory, shown};
use heapwalk::{RangeError, ReadError};

use crate::last_error;

#[derive(Clone, Copy, Debug)]
#[repr(i32)]
pub enum Status {
    Ok = 0,
    BadArgument = 1,
    Unreadable = 2,
    Unsupported = 3,
    Internal = 4,
    NotFound = 5,
    CheckFailed = 6,
    Enough = 7,
    BadFile = 8,
    NoSnapshot = 9,
}

#[derive(Debug)]
pub struct Error(pub Status, pub Cow<'static, str>);

pub const NO_MEMORY: Error = Error(Status::Internal, Cow::Borrowed("out of memory"));

impl Error {
    /// With no memory for the message, the status stays.
    pub fn new(status: Status, message: impl Display) -> Self {
        Self(status, shown(message).map_or(NO_MEMORY.1, Cow::Owned))
    }
}

impl From<OutOfMemory> for Error {
    fn from(_: OutOfMemory) -> Self {
        NO_MEMORY
    }
}

pub type Result<T> = std::result::Result<T, Error>;

/// Where a result goes. C need not have initialised it.
pub type Out<'a, T> = Option<&'a mut MaybeUninit<T>>;

pub fn bad_argument(message: impl Display) -> Error {
    Error::new(Status::BadArgument, message)
}

impl From<ReadError> for Error {
    fn from(error: ReadError) -> Self {
        let is_unreadable = matches!(error, ReadError::Unreadable { .. });
        Self::new(if is_unreadable { Status::Unreadable } else { Status::Unsupported }, error)
    }
}

impl From<RangeError> for Error {
    fn from(error: RangeError) -> Self {
        let is_missing = matches!(error, RangeError::NotRegistered { .. });
        Self::new(if is_missing { Status::NotFound } else { Status::BadArgument }, error)
    }
}

/// A panic's message becomes the last error. Rust's own report of one would write to the host's
/// standard error, and for a backtrace allocate and take the loader's lock.
#[inline]
fn silence_panics() {
    static IS_DONE: AtomicBool = AtomicBool::new(false);
    if !IS_DONE.load(Relaxed) && !IS_DONE.swap(true, Relaxed) {
        std::panic::set_hook(Box::new(|_| {}));
    }
}

pub fn call(work: impl FnOnce() -> Result<()>) -> Status {
    silence_panics();
    let Error(status, message) = match catch_unwind(AssertUnwindSafe(work)) {
        Ok(Ok(())) => return Status::Ok,
        Ok(Err(error)) => error,
        Err(panic) => Error::new(Status::Internal, panic_message(&*panic)),
    };
    last_error::set(&message);
    status
}

/// A call that writes its result only on success.
pub fn call_for<T>(out: Out<'_, T>, work: impl FnOnce() -> Result<T>) -> Status {
    call(|| {
        required(out, "out")?.write(work()?);
        Ok(())
    })
}

pub fn required<T>(argument: Option<T>, name: &str) -> Result<T> {
    argument.ok_or_else(|| bad_argument(format_args!("`{name}` is null")))
}

fn panic_message(panic: &(dyn Any + Send)) -> &str {
    let formatted = panic.downcast_ref::<String>().map(String::as_str);
    formatted.or_else(|| panic.downcast_ref::<&str>().copied()).unwrap_or("heapwalk panicked")
}
