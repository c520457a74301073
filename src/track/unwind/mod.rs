//! The return addresses on this thread's stack.
#![allow(unsafe_code)]

#[cfg(has_fast_unwinder)]
#[cfg_attr(target_arch = "x86_64", path = "x86_64.rs")]
#[cfg_attr(target_arch = "aarch64", path = "aarch64.rs")]
mod fast;
#[cfg(has_fast_unwinder)]
mod frame_rules;
#[cfg(has_fast_unwinder)]
mod known_stack;
mod trail;

use trail::{Place, Trail};

use super::scrambled;

/// A deeper stack loses its outermost frames, and has [`CUT`] for the last.
pub(super) const DEEPEST: usize = 256;
pub(super) const CUT: usize = 1;

pub(super) struct Unwinder {
    trail: Trail,
    #[cfg(has_fast_unwinder)]
    known: known_stack::KnownStack,
}

/// Tells stacks apart, at less cost than comparing them. It is the sum of each address times
/// a random factor for its depth, so two stacks agree with odds of at most 1 in 2⁶⁴.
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
    fn with(self, depth: usize, address: usize) -> Self {
        Self(self.0.wrapping_add(address as u128 * FACTORS[depth % DEEPEST] as u128))
    }

    #[cfg(all(has_fast_unwinder, target_arch = "x86_64"))]
    #[inline(always)]
    fn without(self, depth: usize, address: usize) -> Self {
        Self(self.0.wrapping_sub(Self(0).with(depth, address).0))
    }

    #[inline(always)]
    pub(super) fn hash(self) -> u64 {
        (self.0 as u64).rotate_left(32)
    }
}

impl Unwinder {
    pub(super) const fn new() -> Self {
        Self {
            trail: Trail::new(),
            #[cfg(has_fast_unwinder)]
            known: known_stack::KnownStack::NONE,
        }
    }

    /// The outermost comes first.
    #[inline(always)]
    pub(super) fn stack(&mut self) -> (&[usize], Fingerprint) {
        #[cfg(has_fast_unwinder)]
        if fast::unwind(&mut self.trail, &mut self.known) {
            return self.trail.finish();
        }
        self.by_the_system()
    }

    /// It knows signal frames and other stacks, and takes a hundred times as long.
    #[inline(never)]
    fn by_the_system(&mut self) -> (&[usize], Fingerprint) {
        self.trail.clear();
        let note = |frame: &backtrace::Frame| {
            frame.ip().is_null() || self.trail.add_outer(Place::UNKNOWN, frame.ip().addr())
        };
        // SAFETY: the lock that this leaves out guards only 32-bit Windows' dbghelp. It could be held over a `fork`.
        #[cfg(unix)]
        unsafe {
            backtrace::trace_unsynchronized(note)
        };
        #[cfg(not(unix))]
        backtrace::trace(note);
        self.trail.finish()
    }
}

#[cfg(all(test, has_fast_unwinder))]
mod tests {
    use std::hint::black_box;

    use super::*;

    #[inline(never)]
    fn both_from_below(frames: usize) -> [Vec<usize>; 2] {
        let filling = black_box([frames; 300]);
        if frames > 0 {
            return black_box(both_from_below(filling[7] - 1));
        }
        let mut unwinder = Box::new(Unwinder::new());
        assert!(fast::unwind(&mut unwinder.trail, &mut unwinder.known));
        [unwinder.trail.finish().0.to_vec(), unwinder.by_the_system().0.to_vec()]
    }

    #[test]
    fn the_fast_way_finds_the_callers_that_the_system_finds() {
        let [fast, slow] = std::thread::spawn(|| both_from_below(20)).join().unwrap();
        // Only the last is the call that asked.
        let callers = fast.len() - 1;
        assert!(callers > 20 && fast[..callers] == slow[..callers], "{fast:x?} {slow:x?}");
    }
}
