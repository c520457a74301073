//! What a derive cannot see into: trait objects, closures, futures and channels.

use std::any::Any;
use std::collections::{BTreeMap, HashMap, VecDeque};
use std::future::Future;
use std::pin::Pin;
use std::sync::{Arc, LazyLock, Mutex, mpsc};
use std::task::{Context, Waker};

use heapwalk::native;

use crate::{allocator, bytes, certain, exact};

#[test]
fn trait_objects_and_closures() {
    #[repr(align(64))]
    struct Aligned(#[allow(dead_code)] Vec<u8>);
    let closure = |size| {
        let captured = bytes(size);
        move || captured.len()
    };
    assert_eq!(certain(|| Box::new(bytes(8)) as Box<dyn Any>), 32);
    assert_eq!(certain(|| closure(100)), 100);
    assert_eq!(
        certain(|| vec![Box::new(closure(100)) as Box<dyn Fn() -> usize>, Box::new(|| 0)]),
        32 + 24 + 100
    );
    assert_eq!(certain(|| Arc::new(Mutex::new(Aligned(bytes(9)))) as Arc<Mutex<dyn Any>>), 192 + 9);
    assert_eq!(certain(|| Arc::<[Vec<u8>]>::from([bytes(1), bytes(2)])), 16 + 48 + 3);
    assert_eq!(certain(|| Arc::<std::path::Path>::from("12345678".as_ref() as &std::path::Path)), 24);
    assert_eq!(certain(|| LazyLock::new(closure(100))), 100);
    assert_eq!(certain(|| [LazyLock::new(|| bytes(7))].map(|lazy| (lazy.len(), lazy))), 7);
    assert!(exact(|| std::io::Error::other("x".repeat(100))) > 100);
}

#[test]
fn an_unsized_root() {
    let (values, _) = allocator::growth_of(|| vec![bytes(10), bytes(20)]);
    let sizes = [
        native::measure(&values[..]),
        native::measure(&values[0] as &dyn Any),
        native::measure(&&&values),
        native::measure("text"),
    ];
    assert_eq!(
        sizes.map(|size| (size.bytes(), size.inline_bytes(), size.is_complete())),
        [(30, 48, true), (10, 24, true), (78, 24, true), (0, 4, true)]
    );
}

#[test]
fn a_suspended_future() {
    async fn inner(kept: Vec<u8>) {
        let made = bytes(20);
        std::future::pending::<()>().await;
        drop((kept, made));
    }
    async fn outer(passed_on: Vec<u8>, freed: Vec<u8>) {
        drop(freed);
        inner(passed_on).await;
    }
    let polled = || {
        let mut future: Pin<Box<dyn Future<Output = ()>>> = Box::pin(outer(bytes(1000), bytes(300)));
        assert!(future.as_mut().poll(&mut Context::from_waker(Waker::noop())).is_pending());
        future
    };
    let own = size_of_val(&outer(Vec::new(), Vec::new())) as u64;
    assert_eq!(certain(|| outer(bytes(1000), bytes(300))), 1300);
    assert_eq!(exact(polled), own + 1020);
}

/// What was received lives on, so its stale slots would count it.
#[test]
fn channels_hold_only_what_is_unread() {
    macro_rules! check {
        ($channel:expr, $send:ident) => {
            for (sent, received) in [(0, 0), (5, 2), (100, 31), (100, 32), (100, 70), (100, 100)] {
                let mut kept = Vec::with_capacity(200);
                #[allow(unused_mut)]
                let ((sender, mut receiver), mut allocated) = allocator::growth_of(|| $channel);
                allocated += allocator::growth_of(|| {
                    // The second round wraps around in a bounded one.
                    for received in [sent, received] {
                        (0..sent).for_each(|_| sender.$send(bytes(1000)).unwrap());
                        kept.extend((0..received).map(|_| receiver.try_recv().unwrap()));
                    }
                })
                .1;
                let size = native::measure(&(sender, receiver));
                assert_eq!(
                    (size.bytes() as i64, size.is_complete()),
                    (allocated - 1000 * kept.len() as i64, true),
                    "{sent}, {received}: {size}"
                );
            }
        };
    }
    check!(mpsc::channel::<Vec<u8>>(), send);
    check!(mpsc::sync_channel::<Vec<u8>>(100), send);
    check!(crossbeam_channel::unbounded::<Vec<u8>>(), send);
    check!(crossbeam_channel::bounded::<Vec<u8>>(130), send);
    check!(tokio::sync::mpsc::unbounded_channel::<Vec<u8>>(), send);
    check!(tokio::sync::mpsc::channel::<Vec<u8>>(100), try_send);
}

#[test]
fn iterators_that_own_their_rest() {
    let mut kept = Vec::with_capacity(1);
    let (rest, allocated) = allocator::growth_of(|| {
        let mut rest = vec![bytes(10), bytes(100)].into_iter();
        kept.extend(rest.next());
        rest
    });
    assert_eq!((native::measure(&rest).bytes(), allocated), (148, 158));
    certain(|| VecDeque::from([bytes(1)]).into_iter());
    exact(|| HashMap::from([(1, bytes(2))]).into_values());
    exact(|| BTreeMap::from([(1, bytes(2))]).into_iter());
    exact(|| std::io::LineWriter::new(bytes(8)));
    exact(|| std::process::Command::new("true"));
}
