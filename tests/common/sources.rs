//! The ways in which this host reads its own memory.

use heapwalk::{Address, ReadError, Source};

/// qemu has no `process_vm_readv`, and says `ENOSYS`.
pub(crate) fn is_emulated() -> bool {
    Source::system_calls().read(Address::new(0), &mut [0]) == Err(ReadError::Denied { errno: 38 })
}

pub(crate) fn of_this_process() -> Vec<Source> {
    match cfg!(any(target_os = "linux", target_os = "macos", windows)) {
        true if is_emulated() => vec![Source::guarded()],
        true => vec![Source::guarded(), Source::system_calls()],
        false => Vec::new(),
    }
}
