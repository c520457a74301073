//! Reads the private words of a value.
#![allow(unsafe_code)]

/// The word at `index`. It may be padding, and then it is any number. `None` if
/// it lies outside the value, under Miri, or on a processor for which we have no load.
#[inline]
pub(in crate::value) fn word<T>(value: &T, index: usize) -> Option<usize> {
    if index >= size_of::<T>() / size_of::<usize>() || align_of::<T>() < align_of::<usize>() {
        return None;
    }
    // SAFETY: the word lies within `value`.
    unsafe { load(std::ptr::from_ref(value).cast::<usize>().add(index)) }
}

/// The first whole words of a value, with the same cautions.
#[inline]
pub(in crate::value) fn first_words<T: ?Sized>(value: &T) -> impl Iterator<Item = usize> {
    const MOST: usize = 16;
    // SAFETY: each word lies within `value`, and these processors load from any address.
    (0..MOST.min(size_of_val(value) / size_of::<usize>()))
        .map_while(|index| unsafe { load(std::ptr::from_ref(value).cast::<usize>().add(index)) })
}

/// # Safety
/// `address` is that of a word within a live value.
#[inline]
#[cfg(all(any(target_arch = "x86_64", target_arch = "aarch64"), target_pointer_width = "64", not(miri)))]
unsafe fn load(address: *const usize) -> Option<usize> {
    let found;
    // SAFETY: the word is readable. A load in assembly gives some number even
    // for padding or a racing write, where one in Rust would be undefined.
    unsafe {
        #[cfg(target_arch = "x86_64")]
        std::arch::asm!("mov {}, [{}]", lateout(reg) found, in(reg) address, options(readonly, nostack, preserves_flags));
        #[cfg(target_arch = "aarch64")]
        std::arch::asm!("ldr {}, [{}]", lateout(reg) found, in(reg) address, options(readonly, nostack, preserves_flags));
    }
    Some(found)
}

#[cfg(not(all(
    any(target_arch = "x86_64", target_arch = "aarch64"),
    target_pointer_width = "64",
    not(miri)
)))]
unsafe fn load(_: *const usize) -> Option<usize> {
    None
}
