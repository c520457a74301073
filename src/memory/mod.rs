//! Addresses, the ways to read them, and the ranges known to be static.

mod address;
mod batched;
#[cfg(has_registry)]
mod frozen;
#[cfg_attr(not(has_guard), path = "no_guard.rs")]
mod guard;
#[cfg(any(test, target_os = "macos"))]
mod mach_o;
#[cfg_attr(target_os = "linux", path = "linux/mod.rs")]
#[cfg_attr(target_os = "macos", path = "macos.rs")]
#[cfg_attr(windows, path = "windows.rs")]
#[cfg_attr(not(any(target_os = "linux", target_os = "macos", windows)), path = "other_os.rs")]
mod os;
mod published;
mod ranges;
mod reader;
mod statics;

pub use address::Address;
#[cfg(has_registry)]
pub(crate) use frozen::FrozenCopy;
#[cfg(all(feature = "watch", target_os = "linux"))]
pub(crate) use guard::install_guard_anew;
pub(crate) use guard::prefetch;
pub(crate) use ranges::RangeSet;
pub(crate) use reader::Lossy;
pub use reader::{Memory, ReadError, Source};
pub(crate) use statics::{NamedRange, StaticTable};
pub use statics::{RangeError, StaticRanges};

/// The memory of the program and of its shared libraries, where the system tells.
pub(crate) fn loaded_images() -> RangeSet {
    let mut images = RangeSet::default();
    for segment in os::image_segments() {
        images.insert(segment).expect("there is memory for the list of libraries");
    }
    images
}

/// The size of a pointer.
pub(crate) const WORD: usize = size_of::<usize>();

/// The first words of an object: all of most objects, in one guarded call.
pub(crate) type Head = [u64; 6];
const HEAD_BYTES: usize = size_of::<Head>();
