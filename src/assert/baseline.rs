//! Assertions against a size that is kept in a file. docs/rust.md has the format.

use std::collections::BTreeMap;
use std::fmt::Arguments;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::{env, fs, io};

use super::Subject;
use super::breakdown::Breakdown;
use super::size::{exact_bytes, heading};
use crate::model::{Counted, Grouped, inert};

const FORMAT: &str = "heapwalk baseline";
const VERSION: &str = "1";
const UPDATE: &str = "HEAPWALK_UPDATE";

#[derive(Debug, PartialEq, Eq)]
struct Baseline {
    total: u64,
    paths: BTreeMap<String, u64>,
}

impl Baseline {
    fn parse(text: &str) -> Result<Self, String> {
        let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
        let lines = (1..).zip(text.split(['\n', '\r']));
        let mut lines = lines.filter_map(|(number, line)| {
            let mut words = line.split_whitespace().peekable();
            words.peek().filter(|first| !first.starts_with('#'))?;
            Some((number, words.collect::<Vec<_>>().join(" ")))
        });
        let first = lines.next().map(|(_, line)| line).unwrap_or_default();
        match first.strip_prefix(FORMAT).map(str::trim) {
            Some(VERSION) => {}
            Some(version) => {
                return Err(format!("it has format version {version}, and this heapwalk reads {VERSION}"));
            }
            None => return Err(format!("it does not begin with `{FORMAT} {VERSION}`")),
        }
        let mut paths = BTreeMap::new();
        for (number, line) in lines {
            let row = line.split_once(' ').and_then(|(bytes, path)| Some((bytes.parse().ok()?, path)));
            let (bytes, path) =
                row.ok_or_else(|| format!("line {number} is not a number of bytes and a path"))?;
            if paths.insert(path.to_owned(), bytes).is_some() {
                return Err(format!("line {number} repeats `{path}`"));
            }
        }
        Ok(Self { total: paths.remove("total").ok_or("it has no total")?, paths })
    }

    fn text(&self) -> String {
        let rows: String = self.paths.iter().map(|(path, bytes)| format!("{bytes} {path}\n")).collect();
        format!(
            "{FORMAT} {VERSION}\n# To accept a change, run the test with {UPDATE}=1.\n{} total\n{rows}",
            self.total
        )
    }

    fn growth_since(&self, old: &Self) -> String {
        let growth = |(path, &bytes): (&'_ String, &u64)| {
            (bytes.saturating_sub(old.paths.get(path).copied().unwrap_or(0)), path.clone())
        };
        let mut grown: Vec<_> = self.paths.iter().map(growth).filter(|(bytes, _)| *bytes > 0).collect();
        grown.sort_by(|a, b| b.0.cmp(&a.0).then_with(|| a.1.cmp(&b.1)));
        let line = |(bytes, path): &(u64, String)| {
            format!(
                "\n{:>14}  {path}{}",
                format!("+{}", Grouped(*bytes)),
                if old.paths.contains_key(path) { "" } else { " (new)" }
            )
        };
        grown.iter().take(8).map(line).collect()
    }
}

fn is_set(variable: &str) -> bool {
    env::var_os(variable).is_some_and(|value| !["", "0", "false"].iter().any(|off| value == *off))
}

/// `file!()` is relative to the workspace, which is the package or lies above it.
fn locate(package: &str, source_file: &str, name: &str) -> PathBuf {
    let found = Path::new(package).ancestors().map(|root| root.join(source_file)).find(|path| path.is_file());
    found.unwrap_or_else(|| source_file.into()).with_file_name("baselines").join(format!("{name}.size"))
}

/// A reader never sees half a file, even with two tests writing at once.
fn replace(path: &Path, text: &str) -> io::Result<()> {
    static WRITES: AtomicU64 = AtomicU64::new(0);
    path.parent().map(fs::create_dir_all).transpose()?;
    let draft =
        path.with_extension(format!("{}-{}.new", std::process::id(), WRITES.fetch_add(1, Ordering::Relaxed)));
    fs::write(&draft, text)
        .and_then(|()| fs::rename(&draft, path))
        .inspect_err(|_| _ = fs::remove_file(&draft))
}

/// Behind [`assert_baseline!`](crate::assert_baseline).
#[track_caller]
pub fn check_baseline(
    subject: &(impl Subject + ?Sized),
    subject_name: &str,
    name: &str,
    source: (&str, &str),
    message: Option<Arguments<'_>>,
) {
    let is_file_name = !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || "-_.".contains(c));
    assert!(
        is_file_name,
        "a baseline's name has only letters, digits, `-`, `_` and `.`, and `{}` does not",
        inert(name)
    );
    let (path, heading) = (locate(source.0, source.1, name), heading(subject_name, message));
    let graph = subject.heap_graph();
    let breakdown = Breakdown::of(&graph, subject.type_names());
    let paths = breakdown.0.iter().map(|(path, weight)| (path.clone(), weight.bytes)).collect();
    let now = Baseline { total: exact_bytes(graph.size(), subject, || heading.clone()), paths };

    let is_ci = is_set("CI");
    if is_set(UPDATE) && !is_ci {
        if let Err(error) = replace(&path, &now.text()) {
            panic!("cannot write the baseline {}: {error}", path.display());
        }
        return;
    }
    let takes = format!("{heading} takes {}", Counted(now.total, "byte"));
    let problem = match fs::read_to_string(&path).map(|text| Baseline::parse(&text)) {
        Ok(Ok(old)) if now.total <= old.total => return,
        Ok(Ok(old)) => format!(
            "{takes}, and its baseline is {}\nwhat grew:{}",
            Counted(old.total, "byte"),
            now.growth_since(&old)
        ),
        Err(error) if error.kind() == io::ErrorKind::NotFound => format!("{takes}, and has no baseline yet"),
        Err(error) => format!("{takes}, and its baseline cannot be read: {error}"),
        Ok(Err(error)) => format!("{takes}, and its baseline cannot be read: {}", inert(&error)),
    };
    let place = if is_ci { " outside CI" } else { "" };
    panic!(
        "{problem}{breakdown}\nto accept: run the test{place} with {UPDATE}=1, and commit {}",
        path.display()
    );
}
