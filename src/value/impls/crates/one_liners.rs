//! The crates whose types own nothing, hold one value inline, or hide everything.
#![allow(unused_imports, reason = "each feature uses a part")]

use crate::value::impls::opaque::opaque;
use crate::value::impls::plain::owns_nothing;
use crate::value::impls::wrappers::wrapper;

#[cfg(feature = "anyhow")]
opaque!([] anyhow::Error);
#[cfg(feature = "either")]
wrapper! {
    <L, R> either::Either<L, R>, |this, visit| match this {
        either::Left(value) => visit.field("Left", value),
        either::Right(value) => visit.field("Right", value),
    };
}
#[cfg(feature = "half")]
owns_nothing!(half::f16, half::bf16);
#[cfg(feature = "ordered-float")]
owns_nothing! {
    ordered_float::OrderedFloat<f32>, ordered_float::OrderedFloat<f64>,
    ordered_float::NotNan<f32>, ordered_float::NotNan<f64>,
}
#[cfg(feature = "portable-atomic")]
owns_nothing! {
    portable_atomic::AtomicBool, portable_atomic::AtomicU8, portable_atomic::AtomicU16, portable_atomic::AtomicU32,
    portable_atomic::AtomicUsize, portable_atomic::AtomicI8, portable_atomic::AtomicI16, portable_atomic::AtomicI32,
    portable_atomic::AtomicIsize,
}
#[cfg(all(feature = "portable-atomic", target_has_atomic = "64"))]
owns_nothing!(portable_atomic::AtomicU64, portable_atomic::AtomicI64);
#[cfg(feature = "rust_decimal")]
owns_nothing!(rust_decimal::Decimal);
#[cfg(feature = "time")]
owns_nothing! {
    time::Date, time::Duration, time::Month, time::OffsetDateTime, time::PrimitiveDateTime, time::Time,
    time::UtcDateTime, time::UtcOffset, time::Weekday,
}
#[cfg(feature = "uuid")]
owns_nothing!(uuid::Uuid);
