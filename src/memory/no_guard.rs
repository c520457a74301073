//! Stands where `guard/` would on platforms without the guarded load.

use super::{Address, Head};

#[derive(Debug)]
pub(super) enum Guard {}

impl Guard {
    pub(super) fn arm() -> Option<Self> {
        None
    }

    pub(super) fn head(&self, _: Address, _: &mut Head) -> bool {
        match *self {}
    }

    pub(super) fn word(&self, _: Address) -> Option<u64> {
        match *self {}
    }

    pub(super) fn copy(&self, _: Address, _: &mut [u8]) -> bool {
        match *self {}
    }
}

pub(crate) fn prefetch(_: Address) {}

#[cfg(all(feature = "watch", target_os = "linux"))]
pub(crate) fn install_guard_anew() {}
