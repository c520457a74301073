//! Builds the guarded load on the one platform that has it.

#[path = "src/value/layouts/btree_check.rs"]
mod btree_check;

use std::env;

fn main() {
    btree_check::report();
    println!("cargo::rerun-if-changed=cbits");
    println!("cargo::rustc-check-cfg=cfg(has_guard)");
    let target_is = |key: &str, value: &str| env::var(key).is_ok_and(|found| found == value);
    if target_is("CARGO_CFG_TARGET_OS", "linux")
        && target_is("CARGO_CFG_TARGET_ARCH", "x86_64")
        && target_is("CARGO_CFG_TARGET_POINTER_WIDTH", "64")
    {
        cc::Build::new().file("cbits/load.S").file("cbits/handler.c").compile("heapwalk_guard");
        println!("cargo::rustc-cfg=has_guard");
    }
}
