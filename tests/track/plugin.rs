//! Stacks that pass through a library that is loaded late.
#![cfg(target_os = "linux")]

use std::ffi::{CStr, CString};

use crate::{alone, tracked};

type Entry = extern "C" fn(extern "C" fn() -> *mut Vec<u64>, usize) -> *mut Vec<u64>;

const SOURCE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/track/plugin.c");

fn loaded<const N: usize>(names: [&CStr; N]) -> [Entry; N] {
    let library = format!("{}/plugin-{}.so", env!("CARGO_TARGET_TMPDIR"), N);
    let mut compiler = std::process::Command::new("cc");
    assert!(
        compiler
            .args(["-g", "-shared", "-fPIC", "-Wl,-z,now", "-o", &library, SOURCE])
            .status()
            .unwrap()
            .success()
    );
    // SAFETY: the library is ours, and has these functions with this type.
    unsafe {
        let library = libc::dlopen(CString::new(library).unwrap().as_ptr(), libc::RTLD_NOW);
        names.map(|name| std::mem::transmute::<*mut libc::c_void, Entry>(libc::dlsym(library, name.as_ptr())))
    }
}

extern "C" fn allocate() -> *mut Vec<u64> {
    Box::into_raw(Box::new(vec![0; 100]))
}

/// The calls within the library that led to a result of `allocate`.
fn calls_behind(result: *mut Vec<u64>) -> Vec<String> {
    // SAFETY: `allocate` made it, and nobody else has it.
    let graph = heapwalk::capture(&unsafe { Box::from_raw(result) });
    let calls = graph.largest(1)[0].allocation_stack().map(|call| call.to_string());
    calls.filter(|call| call.contains(SOURCE)).map(|call| call.replace(SOURCE, "")).collect()
}

#[test]
fn it_has_names_though_the_first_were_looked_up_before() {
    if !alone() {
        return;
    }
    assert!(calls_behind(tracked(|| allocate())).is_empty());
    let [entry] = loaded([c"by_a_detour"]);
    assert_eq!(calls_behind(tracked(|| entry(allocate, 16))), ["with_a_buffer at :9", "by_a_detour at :13"]);
}

#[test]
fn a_return_address_that_was_left_in_a_buffer_is_no_caller() {
    if !alone() {
        return;
    }
    let [detour, direct] = loaded([c"by_a_detour", c"with_a_buffer"]);
    // At one of these sizes, the direct call's stack ends just where the detour's did.
    let calls = Vec::from_iter((1..16).flat_map(|size| [(detour, 16), (direct, 16 * size)]));
    let results = tracked(|| Vec::from_iter(calls.iter().map(|&(entry, bytes)| entry(allocate, bytes))));
    assert_eq!(
        Vec::from_iter(results.into_iter().map(|result| calls_behind(result).len())),
        [2, 1].repeat(15)
    );
}
