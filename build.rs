//! Builds the C parts, on the one platform that has them.

#[path = "src/value/layouts/btree_check.rs"]
mod btree_check;

use std::env;
use std::path::PathBuf;

fn main() {
    btree_check::report();
    println!("cargo::rerun-if-changed=cbits");
    println!("cargo::rustc-check-cfg=cfg(has_guard, has_registry)");
    let target_is = |key: &str, value: &str| env::var(key).is_ok_and(|found| found == value);
    if !(target_is("CARGO_CFG_TARGET_OS", "linux")
        && target_is("CARGO_CFG_TARGET_ARCH", "x86_64")
        && target_is("CARGO_CFG_TARGET_POINTER_WIDTH", "64"))
    {
        return;
    }
    cc::Build::new().file("cbits/load.S").file("cbits/handler.c").compile("heapwalk_guard");
    println!("cargo::rustc-cfg=has_guard");

    let has_feature = |name: &str| env::var_os(format!("CARGO_FEATURE_{name}")).is_some();
    if has_feature("NATIVE") && target_is("CARGO_CFG_TARGET_ENV", "gnu") {
        cc::Build::new().file("cbits/registry.c").opt_level(2).compile("heapwalk_registry");
        println!("cargo::rustc-cfg=has_registry");
        if has_feature("TOOLKIT") {
            link_preloaded();
        }
    }
}

/// The command carries it within itself, so that installing the command is all the set-up.
fn link_preloaded() {
    let output = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR")).join("preload.so");
    let mut compiler = cc::Build::new().debug(false).get_compiler().to_command();
    // The Makefile uses these too. By its soname, a program that is linked with the library loads no second copy.
    compiler.args(["@cbits/preload/options", "-o"]).arg(output);
    assert!(compiler.status().is_ok_and(|status| status.success()), "cannot run {compiler:?}");
}
