//! The return addresses on this thread's stack.
#![allow(unsafe_code)]

#[cfg(all(target_os = "linux", target_arch = "x86_64", target_env = "gnu"))]
mod fast;
#[cfg(all(target_os = "linux", target_arch = "x86_64", target_env = "gnu"))]
mod steps;

/// A deeper stack loses its outermost frames, and has [`CUT`] for the last.
const DEEPEST: usize = 256;
pub(super) const CUT: usize = 1;

pub(super) struct Unwinder {
    returns: [usize; DEEPEST],
    /// Where the thread's stack lies, once that has been asked.
    #[cfg(all(target_os = "linux", target_arch = "x86_64", target_env = "gnu"))]
    bounds: Option<(usize, usize)>,
}

#[inline(always)]
fn mix(hash: u64, address: usize) -> u64 {
    hash.rotate_left(7) ^ address as u64
}

impl Unwinder {
    pub(super) const fn new() -> Self {
        Self {
            returns: [0; DEEPEST],
            #[cfg(all(target_os = "linux", target_arch = "x86_64", target_env = "gnu"))]
            bounds: None,
        }
    }

    /// With their hash. The innermost comes first.
    #[inline(always)]
    pub(super) fn stack(&mut self) -> (&[usize], u64) {
        #[cfg(all(target_os = "linux", target_arch = "x86_64", target_env = "gnu"))]
        let found = fast::unwind(&mut self.returns, *self.bounds.get_or_insert_with(fast::stack_bounds));
        #[cfg(not(all(target_os = "linux", target_arch = "x86_64", target_env = "gnu")))]
        let found = None;
        let (length, hash) = found.unwrap_or_else(|| self.by_the_system());
        if length == DEEPEST {
            self.returns[DEEPEST - 1] = CUT;
        }
        let product = u128::from(hash) * 0x9e37_79b9_7f4a_7c15;
        (&self.returns[..length], product as u64 ^ (product >> 64) as u64)
    }

    /// It knows signal frames and other stacks, and takes a hundred times as long.
    #[inline(never)]
    fn by_the_system(&mut self) -> (usize, u64) {
        let mut length = 0;
        let note = |frame: &backtrace::Frame| {
            self.returns[length] = frame.ip().addr();
            length += usize::from(!frame.ip().is_null());
            length < DEEPEST
        };
        // SAFETY: the lock that this leaves out guards only 32-bit Windows' dbghelp. It could be held over a `fork`.
        #[cfg(unix)]
        unsafe {
            backtrace::trace_unsynchronized(note)
        };
        #[cfg(not(unix))]
        backtrace::trace(note);
        (length, self.returns[..length].iter().copied().fold(0, mix))
    }
}
