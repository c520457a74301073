//! Any file that the command reads. The seeds decide which format it explores.
#![no_main]

use std::sync::LazyLock;

static FILE: LazyLock<tempfile::NamedTempFile> = LazyLock::new(|| tempfile::NamedTempFile::new().unwrap());

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    std::fs::write(&*FILE, bytes).unwrap();
    heapwalk_fuzz::file(FILE.path());
});
