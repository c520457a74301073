//! What the derive expands to. Not a part of the API.
//!
//! An item of `Probe<T>` itself hides the trait's item of that name, but only where its bounds
//! hold. So code that names a type can do one thing if it is `Walk`, and another if it is not.
#![allow(missing_docs)]

use std::cell::{Cell, UnsafeCell};
use std::marker::PhantomData;
use std::mem::{ManuallyDrop, MaybeUninit};
use std::ptr::NonNull;
use std::sync::atomic::AtomicPtr;

use super::{Visit, Walk};

/// Tells what is known of the type of a field.
#[derive(Debug)]
pub struct Probe<T>(PhantomData<T>);

impl<T: Walk> Probe<T> {
    pub const IS_WALK: bool = true;

    #[inline(always)]
    pub fn field<'a>(visit: &mut Visit<'a>, name: &'static str, value: &'a T) {
        visit.sized_field(name, value);
    }

    #[inline(always)]
    pub fn check_generic<C>(_: C) {}

    #[inline(always)]
    pub fn owns_nothing() -> bool {
        T::owns_nothing()
    }
}

impl<T: HidesMemory> Probe<T> {
    pub const CONTENTS: Contents<T, true> = Contents(PhantomData);
}

/// For a type that is not `Walk`. The derive lets it pass only if it is plain.
pub trait NotWalk<T> {
    const IS_WALK: bool = false;
    const CONTENTS: Contents<T, false> = Contents(PhantomData);

    #[inline(always)]
    fn field(_: &mut Visit<'_>, _: &'static str, _: &T) {}

    #[inline(always)]
    fn check_generic<C>(_: C)
    where
        T: Plain<C>,
    {
    }

    #[inline(always)]
    fn owns_nothing() -> bool {
        true
    }
}

impl<T> NotWalk<T> for Probe<T> {}

/// Whether a type is known to be one that [`HidesMemory`].
#[derive(Debug)]
pub struct Contents<T, const IS_HIDDEN: bool>(PhantomData<fn(T)>);

/// It can own memory without a destructor. The derive sees these by their names, but not behind an alias.
pub trait HidesMemory {}

impl<T: ?Sized> HidesMemory for *const T {}
impl<T: ?Sized> HidesMemory for *mut T {}
impl<T: ?Sized> HidesMemory for NonNull<T> {}
impl<T> HidesMemory for AtomicPtr<T> {}
impl<T> HidesMemory for ManuallyDrop<T> {}
impl<T> HidesMemory for MaybeUninit<T> {}
impl<T: HidesMemory> HidesMemory for Option<T> {}
impl<T: HidesMemory> HidesMemory for Cell<T> {}
impl<T: HidesMemory> HidesMemory for UnsafeCell<T> {}
impl<T: HidesMemory, const N: usize> HidesMemory for [T; N] {}

/// A generic type that is sure to own nothing.
#[diagnostic::on_unimplemented(
    message = "heapwalk cannot measure `{Self}`",
    label = "neither `Walk` nor plain data",
    note = "mark this field `#[walk(native)]` to measure it from debug information, or `#[walk(opaque)]` to count it as a gap",
    note = "or add `#[derive(heapwalk::Walk)]` to its type, describe that with `#[walk(remote = Type)]`, or turn on heapwalk's feature for its crate",
    note = "if it is `Walk` only for some parameters, give the struct or enum `#[walk(bound = \"{Self}: heapwalk::Walk\")]`"
)]
pub trait Plain<C> {}

#[diagnostic::do_not_recommend]
impl<T: Copy, C: Visible> Plain<C> for T {}

/// With the one type in its place, the error would be about that type.
pub trait Visible {}

impl<T> Visible for Contents<T, false> {}

impl<T, const IS_HIDDEN: bool> Contents<T, IS_HIDDEN> {
    /// Fails the build unless a field is `Walk` or owns nothing.
    #[track_caller]
    pub const fn check(self, is_walk: bool, field: &str) {
        if !is_walk && (IS_HIDDEN || std::mem::needs_drop::<T>()) {
            refuse(field);
        }
    }
}

const WAYS_THROUGH: &str = "
- `#[walk(native)]` on the field measures it from debug information
- `#[walk(opaque)]` on the field counts it as a gap
- `#[walk(remote = Type)]` describes a foreign type with public fields, for `#[walk(with = ...)]`
- a type of your own in it needs `#[derive(heapwalk::Walk)]`";

/// A constant can panic with only one text, so this joins the parts.
#[track_caller]
const fn refuse(field: &str) {
    let parts = ["heapwalk cannot measure the field ".as_bytes(), field.as_bytes(), WAYS_THROUGH.as_bytes()];
    let (mut text, mut length, mut part, mut index) = ([0; 4096], 0, 0, 0);
    while part < parts.len() && length < text.len() {
        text[length] = parts[part][index];
        (length, index) = (length + 1, index + 1);
        if index == parts[part].len() {
            (part, index) = (part + 1, 0);
        }
    }
    match std::str::from_utf8(text.split_at(length).0) {
        Ok(text) => panic!("{}", text),
        Err(_) => panic!("{}", field),
    }
}

/// What is `Copy` owns nothing, so a packed field of it need not be walked.
#[inline(always)]
pub fn packed_fields_must_be_copy<'a, T: Copy>() -> Option<&'a T> {
    None
}
