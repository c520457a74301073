//! The wrappers of std, and the types that hide what they hold.

use std::collections::{BTreeMap, HashMap, VecDeque};
use std::io::{self, Cursor, Read};
use std::ops::{Bound, ControlFlow};
use std::process::{Command, ExitStatus, Output};
use std::sync::{PoisonError, mpsc};
use std::task::Poll;

use heapwalk::GapReason::UnknownSize;

use crate::{bytes, exact, incomplete};

#[test]
fn wrappers_own_what_is_in_them() {
    assert_eq!(exact(|| [Poll::Ready(bytes(1)), Poll::Pending]), 1);
    assert_eq!(exact(|| [Bound::Included(bytes(1)), Bound::Excluded(bytes(2)), Bound::Unbounded]), 3);
    assert_eq!(exact(|| [ControlFlow::Break(bytes(1)), ControlFlow::Continue(bytes(2))]), 3);
    assert_eq!(
        exact(|| (bytes(1)..bytes(2), bytes(4)..=bytes(8), bytes(16).., ..bytes(32), ..=bytes(64))),
        127
    );
    assert_eq!(exact(|| Cursor::new(bytes(1)).take(1).chain(Cursor::new(bytes(2)))), 3);
    assert_eq!(
        exact(|| (mpsc::SendError(bytes(1)), mpsc::TrySendError::Full(bytes(2)), PoisonError::new(bytes(4)))),
        7
    );
    assert_eq!(exact(|| Output { status: ExitStatus::default(), stdout: bytes(1), stderr: bytes(2) }), 3);
    assert_eq!(exact(|| std::env::VarError::NotUnicode("abc".into())), 3);
    assert_eq!(exact(|| io::Error::from(io::ErrorKind::NotFound)), 0);
    let second = || {
        let mut rest = [bytes(1), bytes(2)].into_iter();
        rest.next();
        rest
    };
    assert_eq!(exact(second), 2);
}

#[test]
fn what_hides_its_memory_is_a_gap_beside_what_shows() {
    assert_eq!(incomplete(&io::LineWriter::new(bytes(8)), UnknownSize), 8);
    assert_eq!(incomplete(&(Box::new(bytes(8)) as Box<dyn std::any::Any>), UnknownSize), 24);
    let hidden = (
        io::Error::other("custom"),
        Command::new("true"),
        VecDeque::from([1]).into_iter(),
        HashMap::from([(1, 2)]).into_values(),
        BTreeMap::from([(1, 2)]).into_iter(),
    );
    assert_eq!(heapwalk::measure(&hidden).gap_count(UnknownSize), 5);
}
