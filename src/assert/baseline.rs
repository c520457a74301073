//! Assertions against a size that is kept in a file, for every language.

use std::fmt::Arguments;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

use super::Subject;
use super::baseline_file::{Baseline, UPDATE};
use super::breakdown::{Breakdown, TypeNames};
use super::language::Language;
use super::size::{heading, or_panic, whole_bytes};
use crate::graph::Graph;
use crate::model::{Counted, Inert};

/// How far a size may be from its baseline.
#[derive(Clone, Copy, Debug, Default)]
pub struct Tolerance {
    /// By how much the larger may exceed the smaller, so that it does not matter which of two sizes was stored.
    pub percent: u32,
    /// Whether the baseline may not be any larger either.
    pub is_tight: bool,
}

/// By how many percent, rounded up. `None` if no number is enough.
fn excess(larger: u64, smaller: u64) -> Option<u64> {
    match larger.saturating_sub(smaller) {
        0 => Some(0),
        _ if smaller == 0 => None,
        more => (u128::from(more) * 100).div_ceil(smaller.into()).try_into().ok(),
    }
}

/// One comparison of a value with its file.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub struct BaselineCheck<'c> {
    pub path: &'c Path,
    pub tolerance: Tolerance,
    pub language: Language,
}

impl BaselineCheck<'_> {
    /// The error is the failure's message.
    pub fn run(&self, graph: &Graph, name: &str) -> Result<(), String> {
        self.run_as(graph, self.language.type_names(), &heading(name, None))
    }

    fn run_as(&self, graph: &Graph, type_names: TypeNames, heading: &str) -> Result<(), String> {
        let total = whole_bytes(graph.size(), self.language, || text!("{heading}"))?;
        let (now, path) = (
            Baseline { total, paths: Breakdown::in_language(graph, type_names, self.language) },
            self.path.display(),
        );
        let is_ci = is_set("CI");
        if is_set(UPDATE) && !is_ci {
            return now.write(self.path).map_err(|error| text!("cannot write the baseline {path}: {error}"));
        }
        let (problem, other_way) = match fs::read_to_string(self.path).map(|text| Baseline::parse(&text)) {
            Ok(Ok(old)) => match self.difference(&now, &old) {
                Some(both) => both,
                None => return Ok(()),
            },
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                (text!("has no baseline yet"), String::new())
            }
            Err(error) => (text!("its baseline cannot be read: {error}"), String::new()),
            Ok(Err(error)) => (text!("its baseline cannot be read: {}", Inert(error)), String::new()),
        };
        Err(text!(
            "{heading} takes {}, and {problem}{}{other_way}\nto accept: run the test{} with {UPDATE}=1, and commit {path}",
            Counted(total, "byte"),
            now.paths,
            if is_ci { " outside CI" } else { "" },
        ))
    }

    /// What is wrong, if anything is, and the tolerance that would allow it.
    fn difference(&self, now: &Baseline, old: &Baseline) -> Option<(String, String)> {
        let (Tolerance { percent, is_tight }, has_grown) = (self.tolerance, now.total > old.total);
        let needed = excess(now.total.max(old.total), now.total.min(old.total));
        if needed.is_some_and(|needed| needed <= percent.into()) || !has_grown && !is_tight {
            return None;
        }
        let allowed = if percent == 0 { String::new() } else { text!(", with a tolerance of {percent}%") };
        let changes = match has_grown {
            true => text!("\nwhat grew:{}", now.paths.growth_since(&old.paths)),
            false => text!(
                ", which is too loose\nwhat the baseline has more of:{}",
                old.paths.growth_since(&now.paths)
            ),
        };
        let other_way = needed.map_or_else(String::new, |needed| {
            text!(
                "\nif it varies from run to run: allow that with {}",
                self.language.tolerance(needed, is_tight)
            )
        });
        Some((text!("its baseline is {}{allowed}{changes}", Counted(old.total, "byte")), other_way))
    }
}

fn is_set(variable: &str) -> bool {
    env::var_os(variable).is_some_and(|value| !["", "0", "false"].iter().any(|off| value == *off))
}

/// Tests may run in another checkout than the one that they were built in. Their runner then says where the package is.
pub fn package_folder(name: Option<&str>, as_built: Option<&str>) -> String {
    let is_running = env::var("CARGO_PKG_NAME").ok().as_deref() == name;
    env::var("CARGO_MANIFEST_DIR")
        .ok()
        .filter(|_| is_running)
        .unwrap_or_else(|| as_built.unwrap_or(".").to_owned())
}

/// `file!()` is relative to the workspace, which is the package or lies above it.
fn locate(package: &str, source_file: &str, name: &str) -> PathBuf {
    let found = Path::new(package).ancestors().map(|root| root.join(source_file)).find(|path| path.is_file());
    found.unwrap_or_else(|| source_file.into()).with_file_name("baselines").join(format!("{name}.size"))
}

/// As [`check_baseline_with`], with no tolerance.
#[track_caller]
pub fn check_baseline(
    subject: &(impl Subject + ?Sized),
    subject_name: &str,
    name: &str,
    source: (&str, &str),
    message: Option<Arguments<'_>>,
) {
    check_baseline_with(subject, subject_name, name, source, Tolerance::default(), message);
}

/// Behind [`assert_baseline!`](crate::assert_baseline).
#[track_caller]
pub fn check_baseline_with(
    subject: &(impl Subject + ?Sized),
    subject_name: &str,
    name: &str,
    source: (&str, &str),
    tolerance: Tolerance,
    message: Option<Arguments<'_>>,
) {
    let is_file_name = !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || "-_.".contains(c));
    assert!(
        is_file_name,
        "a baseline's name has only letters, digits, `-`, `_` and `.`, and `{}` does not",
        Inert(name)
    );
    let check =
        BaselineCheck { path: &locate(source.0, source.1, name), tolerance, language: Language::Rust };
    or_panic(check.run_as(&subject.heap_graph(), subject.type_names(), &heading(subject_name, message)));
}
