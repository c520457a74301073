//! The files under the editor's folders.

use std::collections::{BTreeSet, HashMap, VecDeque};
use std::ffi::OsString;
use std::path::{Path, PathBuf};

const MOST_FILES: usize = 200_000;
const NOT_ENTERED: [&str; 4] = ["node_modules", "target", "dist-newstyle", "_build"];
/// Parts of the names that profilers give their files.
const PROFILE_MARKS: [&str; 7] =
    ["heaptrack.", "massif.out", "dhat.out", "xtmemory.", ".xtree.", "profilegc.log", "perf.script"];
const PROFILE_ENDINGS: [&str; 7] =
    [".heapwalk", ".massif", ".pb.gz", ".pprof", ".folded", ".perf.txt", ".mvmheap"];

#[derive(Default, PartialEq)]
pub(super) struct Workspace {
    pub(super) roots: Vec<PathBuf>,
    pub(super) by_name: HashMap<OsString, BTreeSet<PathBuf>>,
    pub(super) profiles: BTreeSet<PathBuf>,
}

fn may_be_profile(name: &str) -> bool {
    let is_source =
        [".c", ".h", ".cpp", ".rs", ".py", ".sh", ".md"].iter().any(|ending| name.ends_with(ending));
    let is_dhat = name.contains("dhat") && name.ends_with(".json");
    let is_marked =
        PROFILE_MARKS.iter().any(|mark| name.contains(mark)) && !is_source && !name.contains(".raw.");
    is_dhat || is_marked || PROFILE_ENDINGS.iter().any(|ending| name.ends_with(ending))
}

impl Workspace {
    /// Breadth first, so that a limit loses only what is deep. It follows no link to a folder.
    pub(super) fn scan(roots: Vec<PathBuf>) -> Self {
        let (mut folders, mut count) = (VecDeque::from(roots.clone()), 0);
        let mut workspace = Self { roots, ..Self::default() };
        while let Some(folder) = folders.pop_front().filter(|_| count < MOST_FILES) {
            for entry in folder.read_dir().into_iter().flatten().flatten() {
                let name = entry.file_name().to_string_lossy().into_owned();
                count += 1;
                match entry.file_type() {
                    _ if name.starts_with('.') || NOT_ENTERED.contains(&&*name) => {}
                    Ok(kind) if kind.is_dir() => folders.push_back(entry.path()),
                    _ if may_be_profile(&name) => _ = workspace.profiles.insert(entry.path()),
                    Ok(kind) if kind.is_file() => _ = workspace.add(&entry.path()),
                    _ => {}
                }
            }
        }
        workspace
    }

    /// Returns whether it is new.
    pub(super) fn add(&mut self, path: &Path) -> bool {
        self.by_name
            .entry(path.file_name().unwrap_or_default().to_owned())
            .or_default()
            .insert(path.to_owned())
    }
}
