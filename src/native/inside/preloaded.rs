//! The registry of a program whose `malloc` is ours: one under `heapwalk run`, or linked with `libheapwalk-malloc`.
#![allow(unsafe_code)]

/// As in `cbits/preload/malloc.c`.
#[derive(Clone, Copy)]
#[repr(C)]
pub(super) struct Preloaded {
    pub(super) registry: u64,
    set_ignored: extern "C" fn(bool),
}

impl Preloaded {
    pub(super) fn find() -> Option<Self> {
        // SAFETY: only our library defines this symbol, as a constant of this type, and it is never unloaded.
        unsafe {
            libc::dlsym(libc::RTLD_DEFAULT, c"heapwalk_preloaded_1".as_ptr()).cast::<Self>().as_ref().copied()
        }
    }

    /// What this thread allocates during `work` is ours, and no part of the program's heap.
    pub(super) fn ignoring<T>(self, work: impl FnOnce() -> T) -> T {
        struct Restore(Preloaded);
        impl Drop for Restore {
            fn drop(&mut self) {
                (self.0.set_ignored)(false);
            }
        }
        (self.set_ignored)(true);
        let _restore = Restore(self);
        work()
    }
}
