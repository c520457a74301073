//! Stops with a heap of many sorts, for the fuzzer of debug information. Without std, that stays small.
#![no_std]
#![no_main]

extern crate alloc;

use alloc::collections::{BTreeMap, LinkedList, VecDeque};
use alloc::{boxed::Box, rc::Rc, string::String, sync::Arc, vec, vec::Vec};
use core::alloc::{GlobalAlloc, Layout};
use core::{cell::RefCell, hint::black_box, pin::Pin};

#[link(name = "c")]
unsafe extern "C" {
    safe fn malloc(bytes: usize) -> *mut u8;
    safe fn raise(signal: i32) -> i32;
    safe fn abort() -> !;
}

struct NeverFrees;

// SAFETY: nothing here is aligned more strictly than malloc's blocks are.
unsafe impl GlobalAlloc for NeverFrees {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        malloc(layout.size())
    }

    unsafe fn dealloc(&self, _: *mut u8, _: Layout) {}
}

#[global_allocator]
static ALLOCATOR: NeverFrees = NeverFrees;

#[panic_handler]
fn on_panic(_: &core::panic::PanicInfo<'_>) -> ! {
    abort()
}

/// `alloc` was built to unwind, so the linker asks for this.
#[unsafe(no_mangle)]
extern "C" fn rust_eh_personality() {}

#[allow(dead_code)]
enum Part {
    Names(BTreeMap<u8, String>),
    Queue(VecDeque<Option<Box<[u16]>>>),
    Shared(Rc<RefCell<LinkedList<u8>>>, Arc<str>),
    Call(Box<dyn Fn() -> usize>),
    Task(Pin<Box<dyn Future<Output = usize>>>),
}

#[unsafe(no_mangle)]
extern "C" fn main() -> i32 {
    const SIGSTOP: i32 = 19;
    let (captured, awaited) = (String::from("captured"), vec![0u8; 20]);
    let parts: Vec<Part> = vec![
        Part::Names([(1, "one".into())].into()),
        Part::Queue([None, Some([1, 2].into())].into()),
        Part::Shared(Rc::new(RefCell::new([1].into())), "shared".into()),
        Part::Call(Box::new(move || captured.len())),
        Part::Task(Box::pin(async move { awaited.len() })),
    ];
    black_box(&parts);
    raise(SIGSTOP);
    black_box(&parts).len() as i32
}
