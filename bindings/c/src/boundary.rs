//! What every call does at the edge: errors and panics become a status.

use std::any::Any;
use std::cell::RefCell;
use std::ffi::{CString, c_char};
use std::mem::MaybeUninit;
use std::panic::{AssertUnwindSafe, catch_unwind};

use heapwalk::{RangeError, ReadError};

use crate::parcel::c_string;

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
}

#[derive(Debug)]
pub struct Error(pub Status, pub String);

pub type Result<T> = std::result::Result<T, Error>;

/// Where a result goes. C need not have initialised it.
pub type Out<'a, T> = Option<&'a mut MaybeUninit<T>>;

pub fn bad_argument(message: String) -> Error {
    Error(Status::BadArgument, message)
}

impl From<ReadError> for Error {
    fn from(error: ReadError) -> Self {
        let is_unreadable = matches!(error, ReadError::Unreadable { .. });
        Self(if is_unreadable { Status::Unreadable } else { Status::Unsupported }, error.to_string())
    }
}

impl From<RangeError> for Error {
    fn from(error: RangeError) -> Self {
        let is_missing = matches!(error, RangeError::NotRegistered { .. });
        Self(if is_missing { Status::NotFound } else { Status::BadArgument }, error.to_string())
    }
}

thread_local! {
    static LAST_ERROR: RefCell<CString> = RefCell::default();
}

pub fn call(work: impl FnOnce() -> Result<()>) -> Status {
    let Error(status, message) = match catch_unwind(AssertUnwindSafe(work)) {
        Ok(Ok(())) => return Status::Ok,
        Ok(Err(error)) => error,
        Err(panic) => Error(Status::Internal, panic_message(&*panic).to_owned()),
    };
    // A thread that is exiting has no slot left, and gets only the status.
    let _ = LAST_ERROR.try_with(|last| last.replace(c_string(&message)));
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
    argument.ok_or_else(|| bad_argument(format!("`{name}` is null")))
}

fn panic_message(panic: &(dyn Any + Send)) -> &str {
    let formatted = panic.downcast_ref::<String>().map(String::as_str);
    formatted.or_else(|| panic.downcast_ref::<&str>().copied()).unwrap_or("heapwalk panicked")
}

#[unsafe(no_mangle)]
pub extern "C" fn heapwalk_last_error() -> *const c_char {
    LAST_ERROR.try_with(|last| last.borrow().as_ptr()).unwrap_or(c"".as_ptr())
}
