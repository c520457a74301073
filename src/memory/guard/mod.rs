//! The safe face of `cbits/`.
#![allow(unsafe_code)]

#[cfg_attr(target_arch = "x86_64", path = "x86_64.rs")]
#[cfg_attr(target_arch = "aarch64", path = "aarch64.rs")]
mod calls;

use std::marker::PhantomData;

pub(crate) use calls::prefetch;

unsafe extern "C" {
    safe fn heapwalk_guard_arm() -> bool;
    #[cfg(feature = "watch")]
    safe fn heapwalk_guard_forget();
    // Called from assembly: a direct call that keeps most registers is much cheaper
    // than one through the global offset table that keeps none.
    fn heapwalk_guard_head();
    fn heapwalk_guard_copy();
    fn heapwalk_guard_word();
}

/// Proof that a fault in the guarded load is recovered. Signal masks belong to
/// a thread, so it cannot leave the one that made it.
#[derive(Debug)]
pub(super) struct Guard(PhantomData<*const ()>);

impl Guard {
    pub(super) fn arm() -> Option<Self> {
        heapwalk_guard_arm().then_some(Self(PhantomData))
    }
}

/// For a child that has put back the default actions of all faults. The next walk installs the handler again.
#[cfg(feature = "watch")]
pub(crate) fn install_guard_anew() {
    heapwalk_guard_forget();
}
