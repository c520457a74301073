//! What the cases use besides `exact`. `tests/native` has them too.

use heapwalk::{GapReason, Walk};

use crate::allocator;

#[track_caller]
pub(crate) fn assert_retains_what_dropping_frees<T: Walk>(value: T) {
    let retained = heapwalk::retained(&value);
    assert_eq!(
        (retained.bytes() as i64, retained.is_complete()),
        (-allocator::growth_of(|| drop(value)).1, true)
    );
}

/// The bytes that were counted, beside gaps of one reason.
#[track_caller]
pub(crate) fn incomplete<T: Walk>(value: &T, reason: GapReason) -> u64 {
    let size = heapwalk::measure(value);
    assert!(!size.is_complete() && size.gaps().iter().all(|gap| gap.reason() == reason), "{size}");
    size.bytes()
}

#[track_caller]
pub(crate) fn panic_of(work: impl FnOnce()) -> String {
    let panic = std::panic::catch_unwind(std::panic::AssertUnwindSafe(work)).expect_err("no panic");
    panic
        .downcast::<String>()
        .map_or_else(|other| other.downcast_ref::<&str>().unwrap().to_string(), |text| *text)
}

pub(crate) fn bytes(count: usize) -> Vec<u8> {
    vec![0; count]
}
