//! Types of std that hide what they hold. Each is a gap, beside what does show.

use std::collections::{binary_heap, btree_map, btree_set, hash_map, hash_set, linked_list, vec_deque};
use std::sync::mpsc;
use std::{backtrace, cell, env, ffi, fs, io, process, string, sync, task, thread};

use super::collections::sequence;
use crate::value::{Block, Visit, Walk};

/// These show nothing, or only by running the user's code.
macro_rules! opaque {
    ($([$($generics:tt)*] $type:ty),* $(,)?) => {$(
        impl<$($generics)*> $crate::value::Walk for $type {
            fn walk<'a>(&'a self, visit: &mut $crate::value::Visit<'a>) {
                visit.unknown_size(self);
            }
        }
    )*};
}
#[allow(unused_imports, reason = "only some features use it")]
pub(super) use opaque;

opaque! {
    [T] mpsc::Sender<T>, [T] mpsc::SyncSender<T>, [T] mpsc::Receiver<T>, [T] mpsc::IntoIter<T>,
    [T] thread::JoinHandle<T>, [] thread::Thread, [] thread::Builder, [] task::Waker,
    [T, F] cell::LazyCell<T, F>, [T, F] sync::LazyLock<T, F>, [] backtrace::Backtrace,
    [] process::Command, [] fs::ReadDir, [] fs::DirEntry, [] ffi::NulError, [] ffi::IntoStringError,
    [] env::Args, [] env::ArgsOs, [] env::Vars, [] env::VarsOs, [] string::FromUtf8Error,
    [B] io::Lines<B>, [B] io::Split<B>, [W] io::IntoInnerError<W>,
    [T] vec_deque::IntoIter<T>, [T] binary_heap::IntoIter<T>, [T] linked_list::IntoIter<T>,
    [T] hash_set::IntoIter<T>, [T] btree_set::IntoIter<T>,
    [K, V] hash_map::IntoIter<K, V>, [K, V] hash_map::IntoKeys<K, V>, [K, V] hash_map::IntoValues<K, V>,
    [K, V] btree_map::IntoIter<K, V>, [K, V] btree_map::IntoKeys<K, V>, [K, V] btree_map::IntoValues<K, V>,
    [] dyn std::any::Any, [] dyn std::any::Any + Send, [] dyn std::any::Any + Send + Sync,
    [] dyn std::error::Error, [] dyn std::error::Error + Send, [] dyn std::error::Error + Send + Sync,
}

/// It hides how much of its buffer it has already passed.
impl<T: Walk> Walk for std::vec::IntoIter<T> {
    fn walk<'a>(&'a self, visit: &mut Visit<'a>) {
        let rest = self.as_slice();
        visit.unknown_size(self);
        sequence(Block::array::<Self, T>(rest.as_ptr(), rest.len(), rest.len()), rest, visit);
    }
}

/// It hides its buffer.
impl<W: Walk + io::Write> Walk for io::LineWriter<W> {
    fn walk<'a>(&'a self, visit: &mut Visit<'a>) {
        visit.unknown_size(self);
        visit.field("inner", self.get_ref());
    }
}

impl Walk for io::Error {
    fn walk<'a>(&'a self, visit: &mut Visit<'a>) {
        if self.get_ref().is_some() {
            visit.unknown_size(self);
        }
    }
}
