//! A value that threads read and replace without ever waiting for each other.
//!
//! Reading allocates nothing, so a walk can begin when memory has run out. That rules
//! out epochs and hazard pointers from crates, which register each reader on the heap.
#![allow(unsafe_code)]

use std::marker::PhantomData;
use std::ptr;
use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicPtr, AtomicUsize};

struct Version<T> {
    value: Arc<T>,
    /// The next in the list of those that were replaced.
    older: AtomicPtr<Version<T>>,
}

#[derive(Debug)]
pub(super) struct Published<T> {
    /// Never null. A reader takes its own `Arc`, so a long walk holds nothing else back.
    current: AtomicPtr<Version<T>>,
    /// Versions that were replaced while some thread may have been looking at them.
    replaced: AtomicPtr<Version<T>>,
    /// How many threads are looking at a version.
    lookers: AtomicUsize,
    owns: PhantomData<Arc<T>>,
}

/// While it lives, no version that `current` has held since it was made is freed.
struct Look<'p>(&'p AtomicUsize);

impl Drop for Look<'_> {
    fn drop(&mut self) {
        self.0.fetch_sub(1, SeqCst);
    }
}

impl<T> Version<T> {
    fn new(value: T) -> *mut Self {
        Box::into_raw(Box::new(Self { value: Arc::new(value), older: AtomicPtr::default() }))
    }

    /// # Safety
    /// The caller owns the list, and no other thread is looking at it.
    unsafe fn free_list(mut version: *mut Self) {
        while !version.is_null() {
            // SAFETY: it is from `new`, and our caller's promise.
            version = unsafe { Box::from_raw(version) }.older.into_inner();
        }
    }
}

impl<T> Published<T> {
    pub(super) fn new(value: T) -> Self {
        let current = AtomicPtr::new(Version::new(value));
        Self { current, replaced: AtomicPtr::default(), lookers: AtomicUsize::new(0), owns: PhantomData }
    }

    fn look(&self) -> Look<'_> {
        self.lookers.fetch_add(1, SeqCst);
        Look(&self.lookers)
    }

    pub(super) fn get(&self) -> Arc<T> {
        let _look = self.look();
        // SAFETY: the pointer is never null, and the look keeps its version.
        unsafe { &*self.current.load(SeqCst) }.value.clone()
    }

    /// Replaces the value by `change` of it, which runs again if another thread was faster.
    pub(super) fn update<E>(&self, change: impl Fn(&T) -> Result<T, E>) -> Result<(), E> {
        loop {
            let base = self.get();
            let (new, look) = (Version::new(change(&base)?), self.look());
            let old = self.current.load(SeqCst);
            // SAFETY: as in `get`.
            let is_base = Arc::ptr_eq(&unsafe { &*old }.value, &base);
            if is_base && self.current.compare_exchange(old, new, SeqCst, SeqCst).is_ok() {
                drop(look);
                // SAFETY: only this thread took `old` out of `current`.
                unsafe { self.retire(old) };
                return Ok(());
            }
            // SAFETY: no other thread has seen it.
            unsafe { Version::free_list(new) };
        }
    }

    /// Frees `version` and those replaced before it, or leaves them to a later call.
    ///
    /// # Safety
    /// The caller took `version` out of `current`.
    unsafe fn retire(&self, version: *mut Version<T>) {
        // SAFETY: our caller's promise.
        unsafe { self.leave_for_later(version) };
        if self.lookers.load(SeqCst) != 0 {
            return;
        }
        let mut list = self.replaced.swap(ptr::null_mut(), SeqCst);
        if self.lookers.load(SeqCst) == 0 {
            // SAFETY: the swap made the list ours. All in it had left `current` by then, so
            // whoever could have found one has since ended their look.
            return unsafe { Version::free_list(list) };
        }
        while !list.is_null() {
            // SAFETY: each version is ours until it is back in the list.
            unsafe {
                let older = (*list).older.load(SeqCst);
                self.leave_for_later(std::mem::replace(&mut list, older));
            }
        }
    }

    /// # Safety
    /// The caller owns `version`, which has left `current`.
    unsafe fn leave_for_later(&self, version: *mut Version<T>) {
        _ = self.replaced.fetch_update(SeqCst, SeqCst, |head| {
            // SAFETY: it is ours until the update succeeds.
            unsafe { &*version }.older.store(head, SeqCst);
            Some(version)
        });
    }
}

impl<T> Drop for Published<T> {
    fn drop(&mut self) {
        // SAFETY: `&mut self` excludes every other thread.
        unsafe {
            Version::free_list(*self.current.get_mut());
            Version::free_list(*self.replaced.get_mut());
        }
    }
}
