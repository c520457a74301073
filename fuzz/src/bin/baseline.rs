//! A file of `assert_baseline!`, which may fail only by saying how to accept the change.
#![no_main]

use std::sync::LazyLock;

static FOLDER: LazyLock<tempfile::TempDir> = LazyLock::new(|| {
    let (folder, abort) = (tempfile::tempdir().unwrap(), std::panic::take_hook());
    std::fs::create_dir(folder.path().join("baselines")).unwrap();
    std::fs::write(folder.path().join("test.rs"), "").unwrap();
    std::panic::set_hook(Box::new(move |panic| {
        if !panic.to_string().contains("to accept") {
            abort(panic);
        }
    }));
    folder
});

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let (folder, value) = (FOLDER.path().to_str().unwrap(), vec![vec![0u8; 100]]);
    std::fs::write(FOLDER.path().join("baselines/fuzz.size"), bytes).unwrap();
    _ = std::panic::catch_unwind(|| {
        heapwalk::__macros::check_baseline(&value, "value", "fuzz", (folder, "test.rs"), None)
    });
});
