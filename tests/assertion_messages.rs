//! The names in a failed assertion's message are plain text.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Mutex;

use heapwalk::{Visit, Walk, assert_baseline, assert_size};

struct Loud(Mutex<Vec<u8>>);

impl Walk for Loud {
    fn walk<'a>(&'a self, visit: &mut Visit<'a>) {
        visit.field("clear\u{1b}[2J\u{202e}", &self.0);
    }
}

fn failure(assertion: impl FnOnce()) -> String {
    *catch_unwind(AssertUnwindSafe(assertion)).unwrap_err().downcast::<String>().unwrap()
}

#[test]
fn a_terminal_escape_in_a_name_is_shown_and_not_obeyed() {
    let value = Loud(Mutex::new(vec![0; 100]));
    let too_large = failure(|| assert_size!(value, <= 10));
    let bad_name = failure(|| assert_baseline!(value, "clear\u{1b}[2J\u{202e}"));
    let _guard = value.0.lock();
    let incomplete = failure(|| assert_size!(value, <= 1000));
    for message in [too_large, bad_name, incomplete] {
        assert!(message.contains(r"clear\u{1b}[2J\u{202e}") && !message.contains('\u{1b}'), "{message:?}");
    }
}
