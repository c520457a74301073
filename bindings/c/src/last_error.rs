//! Each thread's last message.
//!
//! It lies under a POSIX key. Rust's own thread-locals end the process if there is no
//! memory to register their destructors.

use std::cell::Cell;
use std::ffi::{CStr, c_char};
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{AcqRel, Acquire};

use crate::text_for_c::TextForC;

const UNKEPT: &CStr = c"out of memory";
const NO_KEY: u64 = u64::MAX;

static KEY: AtomicU64 = AtomicU64::new(NO_KEY);

thread_local! {
    /// Whether there was no memory to keep the last message.
    static IS_LOST: Cell<bool> = const { Cell::new(false) };
}

/// Its values are null, or C strings from `calloc`.
fn key() -> Option<libc::pthread_key_t> {
    if KEY.load(Acquire) == NO_KEY {
        let mut key = 0;
        // SAFETY: `free` suits the values, and a key that loses the race was never used.
        unsafe {
            let is_made = libc::pthread_key_create(&mut key, Some(libc::free)) == 0;
            if is_made && KEY.compare_exchange(NO_KEY, key as _, AcqRel, Acquire).is_err() {
                libc::pthread_key_delete(key);
            }
        }
    }
    Some(KEY.load(Acquire)).filter(|&key| key != NO_KEY).map(|key| key as _)
}

pub fn set(message: &str) {
    IS_LOST.set(keep(message).is_none());
}

fn keep(message: &str) -> Option<()> {
    let (key, text) = (key()?, TextForC::new(message).ok()?);
    // SAFETY: the copy has the room that is written. Of it and the old value, the
    // one that is not under the key is freed.
    unsafe {
        let (old, copy) = (libc::pthread_getspecific(key), libc::calloc(text.bytes(), 1));
        let is_kept = !copy.is_null()
            && text.write_to(std::slice::from_raw_parts_mut(copy.cast(), text.bytes())).is_ok()
            && libc::pthread_setspecific(key, copy) == 0;
        libc::free(if is_kept { old } else { copy });
        is_kept.then_some(())
    }
}

#[unsafe(no_mangle)]
pub extern "C" fn heapwalk_last_error() -> *const c_char {
    // SAFETY: the key is valid.
    let kept = key().map(|key| unsafe { libc::pthread_getspecific(key) }).filter(|kept| !kept.is_null());
    if IS_LOST.get() { UNKEPT.as_ptr() } else { kept.map_or(c"".as_ptr(), |kept| kept.cast_const().cast()) }
}
