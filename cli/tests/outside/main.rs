//! The command beside real tools and their files. Each module needs something
//! installed, so `make test` chooses which to run.

#[path = "../common.rs"]
mod common;
mod debug_formats;
mod editors;
mod fresh;
mod oracles;
mod planted_leaks;
mod profile_samples;
mod profilers;
mod report;
mod run_peers;
mod run_programs;
mod running;
mod samplers;
mod snapshot_samples;
mod terminal;
mod watched;

use std::path::PathBuf;

fn from_environment(name: &str) -> PathBuf {
    std::env::var_os(name).unwrap_or_else(|| panic!("set {name}, as scripts/test does")).into()
}

fn sample(name: &str) -> PathBuf {
    from_environment("HEAPWALK_SAMPLES").join("snapshots").join(name)
}

fn beside_tests(name: &str) -> PathBuf {
    [env!("CARGO_MANIFEST_DIR"), "tests", name].iter().collect()
}
