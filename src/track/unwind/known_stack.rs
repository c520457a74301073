//! Where this thread's own stack lies, as far as it has been seen.
//!
//! The C library is not asked. `pthread_getattr_np` allocates while it holds the thread's lock,
//! so a tracked `malloc` that called it again would wait for ever.

const PAGE: usize = 4096;
/// So much under the top counts as stack at once. Thread-local variables lie there too.
const NEAR_THE_TOP: usize = 256 << 10;
/// A longer rule between two frames is taken for a change of stacks.
const LARGEST_FRAME: usize = 4 << 20;

#[derive(Debug)]
pub(super) struct KnownStack {
    bottom: usize,
    top: usize,
    /// The highest stack pointer under `bottom` that was on another stack, such as a coroutine's.
    foreign: usize,
}

impl KnownStack {
    pub(super) const NONE: Self = Self { bottom: 0, top: 0, foreign: 0 };

    /// The top of the thread's stack, if the caller's stack pointer `sp` lies in it.
    #[inline(always)]
    pub(super) fn top_above(&mut self, sp: usize) -> Option<usize> {
        ((self.bottom..self.top).contains(&sp) || self.extend_to(sp)).then_some(self.top)
    }

    #[cold]
    #[inline(never)]
    fn extend_to(&mut self, sp: usize) -> bool {
        if self.top == 0 {
            self.top = top_of_this_thread();
            self.bottom = self.top.saturating_sub(NEAR_THE_TOP);
        }
        if (self.foreign + 1..self.bottom).contains(&sp) {
            if self.is_reached_from(sp) { self.bottom = sp - sp % PAGE } else { self.foreign = sp }
        }
        (self.bottom..self.top).contains(&sp)
    }

    /// Whether the system's unwinder finds frame upon frame from `sp` up to what is known.
    fn is_reached_from(&self, sp: usize) -> bool {
        let mut reached = sp;
        let climb = |frame: &backtrace::Frame| {
            let next = frame.sp().addr();
            let is_of_this_call = next <= sp && reached == sp;
            let is_next_frame = next > reached && next - reached <= LARGEST_FRAME;
            if is_next_frame {
                reached = next;
            }
            is_of_this_call || is_next_frame && reached < self.bottom
        };
        // SAFETY: the lock that this leaves out guards only Windows' dbghelp.
        unsafe { backtrace::trace_unsynchronized(climb) };
        (self.bottom..self.top).contains(&reached)
    }
}

/// Above the first thread's frames the kernel has put some random bytes. Above another's,
/// glibc has put the thread's descriptor.
fn top_of_this_thread() -> usize {
    // SAFETY: these calls only return numbers.
    unsafe {
        let is_first = libc::syscall(libc::SYS_gettid) == i64::from(libc::getpid());
        (if is_first { libc::getauxval(libc::AT_RANDOM) } else { libc::pthread_self() }) as usize
    }
}

#[cfg(test)]
mod tests {
    use std::hint::black_box;

    use super::*;

    /// Asks so many frames of 64 KiB further down.
    #[inline(never)]
    fn top_from_below(stack: &mut KnownStack, frames: usize) -> Option<usize> {
        let filling = [0u8; 64 << 10];
        let sp = black_box(&filling).as_ptr().addr();
        black_box(if frames == 0 { stack.top_above(sp) } else { top_from_below(stack, frames - 1) })
    }

    #[test]
    fn the_whole_of_a_deep_stack_is_learned_and_no_other_memory() {
        const BYTES: usize = 8 << 20;
        let on_new_thread = || {
            let mut stack = KnownStack::NONE;
            let here = (&raw const stack).addr();
            assert_eq!(stack.top_above(here - 2 * BYTES), None);
            let top = top_from_below(&mut stack, 40).unwrap();
            assert!((here..here + NEAR_THE_TOP).contains(&top));
            assert!((here - BYTES..here - 40 * (64 << 10)).contains(&stack.bottom));
            assert_eq!(stack.top_above(here), Some(top));
            assert_eq!(stack.top_above(here + BYTES), None);
        };
        std::thread::Builder::new().stack_size(BYTES).spawn(on_new_thread).unwrap().join().unwrap();
    }
}
