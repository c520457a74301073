//! Builds small programs, and starts them under `heapwalk run`.

use std::path::PathBuf;
use std::process::Command;

use serde_json::Value;

use crate::beside_tests;
use crate::common::*;

pub(crate) struct Folder(tempfile::TempDir);

impl Folder {
    /// With a copy of each file in this folder of `programs/`, and after a shell's line that builds them.
    pub(crate) fn new(sources: &str, build: &str) -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        for source in beside_tests("programs").join(sources).read_dir().unwrap().map(Result::unwrap) {
            std::fs::copy(source.path(), folder.0.path().join(source.file_name())).unwrap();
        }
        succeeding(&mut folder.shell(build));
        folder
    }

    pub(crate) fn at(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub(crate) fn shell(&self, line: &str) -> Command {
        let mut shell = Command::new("bash");
        shell.current_dir(self.0.path()).env("HEAPWALK", HEAPWALK).args(["-ec", line]);
        shell
    }

    /// The words follow `heapwalk run -o FILE`, as a shell reads them. The file begins anew.
    pub(crate) fn under_run(&self, words: &str) -> Command {
        self.shell(&format!("rm -f out.heapwalk; exec \"$HEAPWALK\" run -o out.heapwalk {words}"))
    }

    /// It must succeed. Gives the warnings.
    #[track_caller]
    pub(crate) fn run(&self, words: &str) -> String {
        let outcome = outcome(&mut self.under_run(words), "");
        assert_eq!(outcome.code, 0, "{words}: {outcome:?}");
        outcome.err
    }

    /// A query, with `{}` for the file.
    #[track_caller]
    pub(crate) fn ask(&self, words: &str) -> Value {
        json(words, &[&self.at("out.heapwalk")])
    }

    pub(crate) fn rows(&self, words: &str) -> Vec<Value> {
        serde_json::from_value(self.ask(words)["rows"].take()).unwrap()
    }

    /// The steps to the one node of this type, each as `edge name`.
    #[track_caller]
    pub(crate) fn path_to(&self, name: &str) -> Vec<String> {
        let found = self.rows(&format!("find {{}} --type {name}"));
        assert_eq!(found.len(), 1, "{name} among {:?}", self.rows("top {}"));
        let steps = self.ask(&format!("path {{}} {}", found[0]["id"]))["steps"].take();
        let step =
            |step: &Value| ["edge", "name"].map(|key| step[key].as_str().unwrap_or_default()).join(" ");
        steps.as_array().unwrap().iter().map(|each| step(each).trim().to_owned()).collect()
    }
}
