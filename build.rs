//! Builds the C parts, on the platforms that have them.

#[path = "src/value/layouts/btree_check.rs"]
mod btree_check;

use std::env;
use std::path::PathBuf;

fn main() {
    btree_check::report();
    println!("cargo::rerun-if-changed=cbits");
    println!("cargo::rustc-check-cfg=cfg(has_guard, has_fast_unwinder, has_registry)");
    let target_is = |key: &str, value: &str| env::var(key).is_ok_and(|found| found == value);
    let processor = ["x86_64", "aarch64"].into_iter().find(|name| target_is("CARGO_CFG_TARGET_ARCH", name));
    let is_linux =
        target_is("CARGO_CFG_TARGET_OS", "linux") && target_is("CARGO_CFG_TARGET_POINTER_WIDTH", "64");
    let Some(processor) = processor.filter(|_| is_linux) else { return };
    let built = cc::Build::new()
        .file(format!("cbits/load_{processor}.S"))
        .file("cbits/handler.c")
        .try_compile("heapwalk_guard");
    match built {
        // Building for AArch64 from another machine need not have a C compiler for it.
        Err(error) if processor == "aarch64" && env::var("HOST") != env::var("TARGET") => {
            return println!("cargo::warning=heapwalk will read raw memory slowly, by system calls: {error}");
        }
        built => built.unwrap_or_else(|error| panic!("heapwalk needs a C compiler: {error}")),
    }
    println!("cargo::rustc-cfg=has_guard");

    let has_feature = |name: &str| env::var_os(format!("CARGO_FEATURE_{name}")).is_some();
    if !target_is("CARGO_CFG_TARGET_ENV", "gnu") {
        return;
    }
    println!("cargo::rustc-cfg=has_fast_unwinder");
    if has_feature("NATIVE") && processor == "x86_64" {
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
