//! Types that hold other values inline.

use std::borrow::Cow;
use std::cell::{Cell, OnceCell};
use std::cmp::Reverse;
use std::io::{Chain, Cursor, Take};
use std::mem::ManuallyDrop;
use std::num::{Saturating, Wrapping};
use std::ops::{Bound, ControlFlow, Range, RangeFrom, RangeInclusive, RangeTo, RangeToInclusive};
use std::panic::AssertUnwindSafe;
use std::sync::mpsc::{SendError, TrySendError};
use std::sync::{OnceLock, PoisonError};
use std::task::Poll;

use crate::value::{Visit, Walk};

/// A type that owns only what its parameters do.
macro_rules! wrapper {
    ($(<$($parameter:ident),+> $type:ty, |$this:pat_param, $visit:ident| $body:expr;)*) => {$(
        impl<$($parameter: $crate::value::Walk),+> $crate::value::Walk for $type {
            #[inline]
            fn walk<'a>(&'a self, $visit: &mut $crate::value::Visit<'a>) {
                let $this = self;
                $body;
            }

            #[inline]
            fn owns_nothing() -> bool {
                $($parameter::owns_nothing())&&+
            }
        }
    )*};
}
#[allow(unused_imports, reason = "only some features use it")]
pub(super) use wrapper;

wrapper! {
    <T> Option<T>, |this, visit| if let Some(value) = this { visit.inner(value) };
    <T> OnceCell<T>, |this, visit| if let Some(value) = this.get() { visit.inner(value) };
    <T> OnceLock<T>, |this, visit| if let Some(value) = this.get() { visit.inner(value) };
    <T> Poll<T>, |this, visit| if let Poll::Ready(value) = this { visit.inner(value) };
    <T> Bound<T>, |this, visit| if let Bound::Included(value) | Bound::Excluded(value) = this { visit.inner(value) };
    <T> Reverse<T>, |Reverse(value), visit| visit.inner(value);
    <T> Wrapping<T>, |Wrapping(value), visit| visit.inner(value);
    <T> Saturating<T>, |Saturating(value), visit| visit.inner(value);
    <T> AssertUnwindSafe<T>, |AssertUnwindSafe(value), visit| visit.inner(value);
    // Only its owner's destructor knows whether dropping frees it.
    <T> ManuallyDrop<T>, |this, visit| if visit.sharing.is_for_retained_size() && std::mem::needs_drop::<T>() {
        visit.unknown_size(this)
    } else {
        visit.inner::<T>(this)
    };
    <T> Cursor<T>, |this, visit| visit.inner(this.get_ref());
    <T> Take<T>, |this, visit| visit.inner(this.get_ref());
    <T> SendError<T>, |SendError(value), visit| visit.inner(value);
    <T> TrySendError<T>, |(TrySendError::Full(value) | TrySendError::Disconnected(value)), visit| visit.inner(value);
    <T> PoisonError<T>, |this, visit| visit.inner(this.get_ref());
    <A, B> Chain<A, B>, |this, visit| (visit.field("first", this.get_ref().0), visit.field("second", this.get_ref().1));
    <T> RangeFrom<T>, |this, visit| visit.field("start", &this.start);
    <T> RangeTo<T>, |this, visit| visit.field("end", &this.end);
    <T> RangeToInclusive<T>, |this, visit| visit.field("end", &this.end);
    <T> Range<T>, |this, visit| (visit.field("start", &this.start), visit.field("end", &this.end));
    <T> RangeInclusive<T>, |this, visit| (visit.field("start", this.start()), visit.field("end", this.end()));
    <T, E> Result<T, E>, |this, visit| match this {
        Ok(value) => visit.inner(value),
        Err(error) => visit.field("Err", error),
    };
    <B, C> ControlFlow<B, C>, |this, visit| match this {
        ControlFlow::Break(value) => visit.field("Break", value),
        ControlFlow::Continue(value) => visit.field("Continue", value),
    };
}

macro_rules! tuples {
    ([$($index:tt $parameter:ident)*]) => {};
    ([$($index:tt $parameter:ident)*] $last_index:tt $last:ident $($rest:tt)*) => {
        wrapper! {
            <$($parameter,)* $last> ($($parameter,)* $last,), |this, visit| {
                $(visit.field(stringify!($index), &this.$index);)*
                visit.field(stringify!($last_index), &this.$last_index);
            };
        }
        tuples!([$($index $parameter)* $last_index $last] $($rest)*);
    };
}

tuples!([] 0 A 1 B 2 C 3 D 4 E 5 F 6 G 7 H 8 I 9 J 10 K 11 L);

impl<T: Walk> Walk for [T] {
    #[inline]
    fn walk<'a>(&'a self, visit: &mut Visit<'a>) {
        visit.elements(self);
    }

    fn walk_as_root<'a>(&'a self, visit: &mut Visit<'a>) {
        visit.root_slice(self);
    }
}

impl<T: Walk, const N: usize> Walk for [T; N] {
    #[inline]
    fn walk<'a>(&'a self, visit: &mut Visit<'a>) {
        visit.elements(self);
    }

    #[inline]
    fn owns_nothing() -> bool {
        N == 0 || T::owns_nothing()
    }
}

impl<T: Walk, const N: usize> Walk for std::array::IntoIter<T, N> {
    fn walk<'a>(&'a self, visit: &mut Visit<'a>) {
        visit.elements(self.as_slice());
    }
}

impl Walk for std::process::Output {
    fn walk<'a>(&'a self, visit: &mut Visit<'a>) {
        visit.field("stdout", &self.stdout);
        visit.field("stderr", &self.stderr);
    }
}

impl Walk for std::env::VarError {
    fn walk<'a>(&'a self, visit: &mut Visit<'a>) {
        if let Self::NotUnicode(text) = self {
            visit.inner(text);
        }
    }
}

/// What is `Copy` owns nothing, and what is not cannot be looked at in a `Cell`.
impl<T: Walk + Copy> Walk for Cell<T> {
    #[inline]
    fn walk<'a>(&'a self, visit: &mut Visit<'a>) {
        if !T::owns_nothing() {
            visit.borrow(self);
        }
    }

    #[inline]
    fn owns_nothing() -> bool {
        T::owns_nothing()
    }
}

impl<B: ToOwned<Owned: Walk> + ?Sized> Walk for Cow<'_, B> {
    #[inline]
    fn walk<'a>(&'a self, visit: &mut Visit<'a>) {
        match self {
            Cow::Borrowed(target) => visit.borrow(*target),
            Cow::Owned(value) => visit.inner(value),
        }
    }
}
