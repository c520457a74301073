use std::rc::Rc;
use std::sync::Mutex;

use heapwalk::{Walk, assert_bytes_per_element, assert_layout, assert_retained, assert_size};

use crate::{bytes, panic_of};

#[derive(Walk)]
struct List(Vec<u8>, Option<Box<List>>);

#[derive(Walk)]
struct Store {
    names: Vec<String>,
    history: Option<Box<List>>,
}

fn store() -> Store {
    let mut names = Vec::with_capacity(100);
    names.extend(["heapwalk".to_owned(), "x".repeat(5000)]);
    Store { names, history: (0..10).fold(None, |rest, _| Some(Box::new(List(bytes(3), rest)))) }
}

#[test]
fn a_failure_shows_the_limit_the_size_the_paths_and_the_fix() {
    let store = store();
    assert_size!(store, == 7758);
    assert_size!(&store, <= 7758usize,);
    assert_size!(store, < 7759, "never shown");
    let expected = "\
after 2 names: `store` takes 7,758 bytes, and the limit is at most 7,757 bytes
heaviest paths:
         5,008  .names[]: String
         2,400  .names: Vec<String> (2,352 spare)
           288  .history.1: Box<List>
            32  .history: Box<List>
            27  .history.1.0: Vec<u8>
             3  .history.0: Vec<u8>
to accept: change the limit to `<= 7758`";
    assert_eq!(panic_of(|| assert_size!(store, <= 7757, "after {} names", 2)), expected);
    assert!(panic_of(|| assert_size!(store, == 7759)).ends_with("`== 7758`"));
    assert!(panic_of(|| assert_size!(store, < 7758)).ends_with("`< 7759`"));
    assert_eq!(panic_of(|| assert_size!(store, <= -1)), "a limit cannot be negative");
}

#[test]
fn an_incomplete_result_fails() {
    let value = (0u8, Mutex::new(bytes(1)));
    let _held = value.1.lock();
    for message in [panic_of(|| assert_size!(value, <= 1000)), panic_of(|| assert_retained!(value, <= 1000))]
    {
        assert!(
            message.contains("could not be measured whole")
                && message.contains("from field 1 of (u8, Mutex<Vec<u8>>)"),
            "{message}"
        );
    }
}

#[test]
fn retained() {
    let shared = Rc::new(bytes(1000));
    let value = (shared.clone(), bytes(10));
    assert_retained!(value, == 10);
    assert!(panic_of(|| assert_retained!(value, < 10)).starts_with(
        "`value` retains 10 bytes, and the limit is less than 10 bytes\nwith what it shares: 1,050 bytes"
    ));
}

#[test]
fn bytes_per_element() {
    let pushed = |count| {
        (0..count).fold((bytes(5000), Vec::new()), |(fixed, mut all), n| (all.push(n as u64), (fixed, all)).1)
    };
    assert_bytes_per_element!(pushed, <= 14);
    let expected = "\
an element may take at most 10 bytes, and takes:
           8.0  with 64 elements
          15.8  with 65 elements
what 65 elements added:
        +1,024  .1: Vec<u64> (new)
to accept: change the limit to `<= 16`";
    assert_eq!(panic_of(|| assert_bytes_per_element!(pushed, <= 10, counts = [64, 65])), expected);
    assert!(panic_of(|| assert_bytes_per_element!(pushed, <= 10, counts = [0])).contains("no count"));
}

#[test]
fn layout() {
    #[repr(C)]
    struct Entry {
        is_live: bool,
        key: u32,
        age: u16,
    }
    #[repr(C, packed)]
    struct Packed(u8, u32);
    assert_layout!(Packed, size == 5, align == 1, { 0: 0, 1: 1 });
    let expected = "\
the layout of `Entry` is not as asserted:
  its size is 12 bytes, and the limit is at most 8 bytes (to accept: `<= 12`)
  its alignment is 4 bytes, and the limit is exactly 2 bytes (to accept: `== 4`)
  `key` is at 4, not at 1
  offset   bytes
       0       1  is_live
       1       3  (padding, or fields not listed)
       4       4  key
       8       2  age
      10       2  (padding, or fields not listed)";
    assert_eq!(
        panic_of(|| assert_layout!(Entry, size <= 8, align == 2, { age, key: 1, is_live: 0 })),
        expected
    );
    assert!(panic_of(|| assert_layout!(Entry, size < 12)).ends_with("to see the padding"));
}
