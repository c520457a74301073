//! The return addresses on this thread's stack.
#![allow(unsafe_code)]

#[cfg(all(target_os = "linux", target_arch = "x86_64", target_env = "gnu"))]
mod fast;
#[cfg(all(target_os = "linux", target_arch = "x86_64", target_env = "gnu"))]
mod frame_rules;
#[cfg(all(target_os = "linux", target_arch = "x86_64", target_env = "gnu"))]
mod known_stack;

use super::scrambled;

/// A deeper stack loses its outermost frames, and has [`CUT`] for the last.
pub(super) const DEEPEST: usize = 256;
pub(super) const CUT: usize = 1;

pub(super) struct Unwinder {
    returns: [usize; DEEPEST],
    #[cfg(all(target_os = "linux", target_arch = "x86_64", target_env = "gnu"))]
    known: known_stack::KnownStack,
}

/// Tells stacks apart, at less cost than comparing them. It is the sum of each address times
/// a random factor for its place, so two stacks agree with odds of at most 1 in 2⁶⁴.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Fingerprint(u128);

static FACTORS: [u64; DEEPEST] = {
    let (mut factors, mut place) = ([0; DEEPEST], 0);
    while place < DEEPEST {
        factors[place] = scrambled(place as u64 + 1);
        place += 1;
    }
    factors
};

impl Fingerprint {
    #[inline(always)]
    fn with(self, (place, address): (usize, usize)) -> Self {
        Self(self.0.wrapping_add(address as u128 * FACTORS[place] as u128))
    }

    #[inline(always)]
    pub(super) fn hash(self) -> u64 {
        (self.0 as u64).rotate_left(32)
    }
}

impl Unwinder {
    pub(super) const fn new() -> Self {
        Self {
            returns: [0; DEEPEST],
            #[cfg(all(target_os = "linux", target_arch = "x86_64", target_env = "gnu"))]
            known: known_stack::KnownStack::NONE,
        }
    }

    /// The innermost comes first.
    #[inline(always)]
    pub(super) fn stack(&mut self) -> (&[usize], Fingerprint) {
        let mut length = 0;
        #[cfg(all(target_os = "linux", target_arch = "x86_64", target_env = "gnu"))]
        let mut fingerprint = fast::unwind(&mut self.returns, &mut self.known, &mut length);
        #[cfg(not(all(target_os = "linux", target_arch = "x86_64", target_env = "gnu")))]
        let mut fingerprint = Fingerprint::default();
        if length == 0 {
            (length, fingerprint) = self.by_the_system();
        }
        if length == DEEPEST {
            self.returns[DEEPEST - 1] = CUT;
        }
        (&self.returns[..length], fingerprint)
    }

    /// It knows signal frames and other stacks, and takes a hundred times as long.
    #[inline(never)]
    fn by_the_system(&mut self) -> (usize, Fingerprint) {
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
        (
            length,
            self.returns[..length]
                .iter()
                .copied()
                .enumerate()
                .fold(Fingerprint::default(), Fingerprint::with),
        )
    }
}
