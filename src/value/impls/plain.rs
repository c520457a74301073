//! Types that own no memory. Raw pointers are not among them: one may own any.

use std::sync::atomic;
use std::{alloc, any, cmp, convert, fs, hash, io, marker, net, num, process, sync, thread, time};

use crate::value::{Visit, Walk};

macro_rules! owns_nothing {
    ($([$($generics:tt)*] $type:ty),* $(,)?) => {$(
        impl<$($generics)*> $crate::value::Walk for $type {
            #[inline]
            fn walk<'a>(&'a self, _: &mut $crate::value::Visit<'a>) {}

            #[inline]
            fn owns_nothing() -> bool {
                true
            }
        }
    )*};
    ($($type:ty),* $(,)?) => {
        $crate::value::impls::plain::owns_nothing!($([] $type),*);
    };
}
pub(super) use owns_nothing;

owns_nothing! {
    (), bool, char, f32, f64, u8, u16, u32, u64, u128, usize, i8, i16, i32, i64, i128, isize,
    num::NonZeroU8, num::NonZeroU16, num::NonZeroU32, num::NonZeroU64, num::NonZeroU128, num::NonZeroUsize,
    num::NonZeroI8, num::NonZeroI16, num::NonZeroI32, num::NonZeroI64, num::NonZeroI128, num::NonZeroIsize,
    num::ParseIntError, num::ParseFloatError, num::TryFromIntError, std::str::Utf8Error, std::fmt::Error,
    atomic::AtomicBool, atomic::AtomicU8, atomic::AtomicU16, atomic::AtomicU32, atomic::AtomicUsize,
    atomic::AtomicI8, atomic::AtomicI16, atomic::AtomicI32, atomic::AtomicIsize, atomic::Ordering,
    net::IpAddr, net::Ipv4Addr, net::Ipv6Addr, net::SocketAddr, net::SocketAddrV4, net::SocketAddrV6,
    net::TcpListener, net::TcpStream, net::UdpSocket,
    fs::File, fs::FileType, fs::Metadata, fs::OpenOptions, fs::Permissions,
    io::ErrorKind, io::SeekFrom, io::Empty, io::Sink, io::Stdin, io::Stdout, io::Stderr,
    process::Child, process::ChildStdin, process::ChildStdout, process::ChildStderr, process::Stdio,
    process::ExitCode, process::ExitStatus, thread::ThreadId, time::Duration, time::Instant, time::SystemTime,
    alloc::Layout, any::TypeId, cmp::Ordering, convert::Infallible, std::ops::RangeFull, marker::PhantomPinned,
    hash::DefaultHasher, hash::RandomState, sync::Barrier, sync::Condvar, sync::Once, crate::Address,
}
#[cfg(target_has_atomic = "64")]
owns_nothing!(atomic::AtomicU64, atomic::AtomicI64);
#[cfg(unix)]
owns_nothing! {
    std::os::fd::OwnedFd, std::os::unix::net::UnixDatagram, std::os::unix::net::UnixListener,
    std::os::unix::net::UnixStream,
}
owns_nothing! {
    [T: ?Sized] marker::PhantomData<T>,
    [T] std::mem::Discriminant<T>,
    [H] hash::BuildHasherDefault<H>,
    [R] fn() -> R,
    [R, A] fn(A) -> R,
    [R, A, B] fn(A, B) -> R,
    [R, A, B, C] fn(A, B, C) -> R,
    [R, A, B, C, D] fn(A, B, C, D) -> R,
}

macro_rules! unsized_text {
    ($($type:ty),*) => {$(
        impl Walk for $type {
            #[inline]
            fn walk<'a>(&'a self, _: &mut Visit<'a>) {}
        }
    )*};
}

unsized_text!(str, std::ffi::CStr, std::ffi::OsStr, std::path::Path);
