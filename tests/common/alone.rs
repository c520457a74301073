//! For a test that changes what the whole process shares, such as the tracker or a signal's handler.

use std::process::Command;

/// Whether this process is the test's own. If not, it has now run the test in one.
pub(crate) fn alone() -> bool {
    if is_alone() {
        // The harness's own thread allocates while it settles down to wait.
        std::thread::sleep(std::time::Duration::from_millis(200));
        return true;
    }
    must_pass(&mut this_test());
    false
}

pub(crate) fn is_alone() -> bool {
    std::env::var_os("IS_ALONE").is_some()
}

pub(crate) fn this_test() -> Command {
    let mut command = Command::new(std::env::current_exe().unwrap());
    command.args(["--exact", std::thread::current().name().unwrap()]).env("IS_ALONE", "1");
    command
}

pub(crate) fn must_pass(test: &mut Command) {
    let output = test.output().unwrap();
    let text = String::from_utf8_lossy(&output.stdout);
    assert!(output.status.success() && text.contains("1 passed"), "{}: {text}", output.status);
}
