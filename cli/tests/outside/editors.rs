//! The language server in a real Neovim, and the package for VS Code.

use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::{Value, json};

use crate::common::*;
use crate::profilers::{build_orders, record_with_heaptrack};
use crate::{beside_tests, from_environment};

fn in_project(name: &str) -> PathBuf {
    beside_tests("../..").join(name).canonicalize().unwrap()
}

fn shown_by_neovim(folder: &Path, files: &[&Path]) -> Value {
    let path =
        format!("{}:{}", Path::new(HEAPWALK).parent().unwrap().display(), std::env::var("PATH").unwrap());
    let mut neovim = Command::new("nvim");
    neovim.current_dir(folder).env("PATH", path).env("DOCS", in_project("docs/editor.md"));
    neovim.env("XDG_STATE_HOME", folder.join(".state")).args(["--clean", "--headless", "-l"]);
    serde_json::from_str(&succeeding(neovim.arg(beside_tests("programs/neovim.lua")).args(files))).unwrap()
}

#[track_caller]
fn assert_has(found: &Value, parts: &[&str]) {
    assert!(parts.iter().all(|part| found.to_string().contains(part)), "{found:#}");
}

#[test]
fn neovim() {
    let folder = tempfile::tempdir().unwrap();
    let (folder, at) = (folder.path(), |name| folder.path().join(name));
    std::fs::create_dir(at(".git")).unwrap();
    build_orders(folder);
    std::fs::rename(record_with_heaptrack(folder, "./orders"), at("heaptrack.orders.zst")).unwrap();
    std::fs::rename(record_with_heaptrack(folder, "./orders 20"), at(".later")).unwrap();
    std::fs::write(at("app.d"), "void main() {\n    auto words = new string[50];\n}\n").unwrap();
    std::fs::write(
        at("profilegc.log"),
        "bytes allocated, allocations, type, function, file:line\n 1024\t 1\tstring[] D main app.d:2\n",
    )
    .unwrap();

    let shown = shown_by_neovim(folder, &["app.d", "orders.c", ".later"].map(Path::new));
    assert_eq!(shown[0]["hints"], json!([[2, "1,024 allocated bytes in 1 block"]]));
    assert_eq!(shown[0]["lenses"], json!([[1, "D main: 1,024 allocated bytes in 1 block"]]));
    assert_has(&shown[0]["hover"], &["[`D main`](file://", "app.d#L2)"]);
    let churn = json!([18, "19,200 allocated bytes in 300 blocks"]);
    assert_eq!(shown[1]["hints"], json!([[12, "40,000 allocated bytes in 10 blocks"], churn]));
    assert_has(&shown[1]["lenses"], &["[10,\"keep: 40,000", "[15,\"churn: 19,200", "[21,\"main: 59,200"]);
    assert_has(
        &shown[1]["hover"],
        &["[`keep`](file://", "orders.c#L12)", "[`main`](file://", "orders.c#L22)"],
    );
    assert_eq!(shown[2]["hints"], json!([[12, "80,000 allocated bytes in 20 blocks"], churn]));

    std::fs::copy(from_environment("HEAPWALK_WRITTEN").join("rust.heapwalk"), at("server.heapwalk")).unwrap();
    let shown = shown_by_neovim(folder, &[Path::new("app.d"), &in_project("examples/leak.rs")]);
    assert_has(&shown[1]["hints"], &["\"2,048,000 bytes in 2,000 blocks\""]);
    assert_has(&shown[1]["lenses"], &["handle: "]);
    assert_has(&shown[1]["hover"], &["leak.rs#L", "Kept alive by", "recent -> Vec<String>"]);
}

#[test]
fn vs_code() {
    let (folder, tools) =
        (tempfile::tempdir().unwrap(), from_environment("HEAPWALK_NODE_TOOLS").join("node_modules"));
    for name in ["package.json", "extension.cjs"] {
        std::fs::copy(in_project("editors/vscode").join(name), folder.path().join(name)).unwrap();
    }
    let npm = |words: &str| {
        let path = format!("{}:{}", tools.join(".bin").display(), std::env::var("PATH").unwrap());
        succeeding(Command::new("npm").current_dir(&folder).env("PATH", path).args(words.split(' ')))
    };
    npm("install --omit=dev --prefer-offline --no-audit --no-fund");
    npm("run package");
    let package =
        String::from_utf8_lossy(&std::fs::read(folder.path().join("heapwalk.vsix")).unwrap()).into_owned();
    assert!(
        package.contains("extension/extension.cjs")
            && package.contains("extension/node_modules/vscode-languageclient/node.js")
    );
}
