//! A value that threads read and replace without ever waiting for each other.
#![allow(unsafe_code)]

use std::sync::Arc;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};

use crossbeam_epoch::{Atomic, Collector, Owned};

#[derive(Debug)]
pub(super) struct Published<T: Send + Sync + 'static> {
    /// Never null. A reader takes its own `Arc`, so a long walk holds no epoch back.
    current: Atomic<Arc<T>>,
    /// Our own, because pinning the global one runs the host's deferred destructors.
    collector: Collector,
}

impl<T: Send + Sync + 'static> Published<T> {
    pub(super) fn new(value: T) -> Self {
        Self { current: Atomic::new(Arc::new(value)), collector: Collector::new() }
    }

    pub(super) fn get(&self) -> Arc<T> {
        let reader = self.collector.register();
        let pinned = reader.pin();
        // SAFETY: the pointer is never null, and a replaced value is destroyed
        // only after `pinned` is gone.
        unsafe { self.current.load(Acquire, &pinned).deref() }.clone()
    }

    /// Replaces the value by `change` of it, which runs again if another
    /// thread was faster.
    pub(super) fn update<E>(&self, change: impl Fn(&T) -> Result<T, E>) -> Result<(), E> {
        let reader = self.collector.register();
        let pinned = reader.pin();
        loop {
            let old = self.current.load(Acquire, &pinned);
            // SAFETY: as in `get`.
            let new = Owned::new(Arc::new(change(unsafe { old.deref() })?));
            if self.current.compare_exchange(old, new, AcqRel, Relaxed, &pinned).is_ok() {
                // SAFETY: only this thread unlinked `old`, no later reader can
                // find it, and `T` may be dropped on any thread at any time.
                unsafe { pinned.defer_destroy(old) };
                pinned.flush();
                return Ok(());
            }
        }
    }
}

impl<T: Send + Sync + 'static> Drop for Published<T> {
    fn drop(&mut self) {
        // SAFETY: `&mut self` excludes every reader, and the pointer is not null.
        drop(unsafe { std::mem::take(&mut self.current).into_owned() });
    }
}
