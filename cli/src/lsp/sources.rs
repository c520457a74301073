//! Which file of the workspace a profile's file is. Their paths must end alike, and a tie is no match.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use heapwalk::toolkit::stacks::CallTree;

use super::workspace::Workspace;

#[derive(Default)]
pub(super) struct Sources {
    /// By the id of the name that the profile has for it.
    pub(super) paths: HashMap<u32, PathBuf>,
    /// The files that were not matched because of a tie, and why.
    pub(super) doubts: HashMap<PathBuf, String>,
}

/// The last comes first. What lies before a `..` says nothing.
fn parts(path: &str) -> Vec<&str> {
    path.rsplit(['/', '\\'])
        .filter(|part| !["", "."].contains(part))
        .take_while(|part| *part != "..")
        .collect()
}

/// How many parts agree. All of the profile's path must, or all of the file's within the workspace.
fn agreement(named: &str, file: &Path, workspace: &Workspace) -> Option<usize> {
    let original = Path::new(named).is_absolute().then(|| Path::new(named).canonicalize().ok()).flatten();
    if original.as_deref() == Some(file) {
        return Some(usize::MAX);
    }
    let (theirs, ours) = (parts(named), file.to_string_lossy());
    let shared = theirs.iter().zip(parts(&ours)).take_while(|&(&one, other)| one == other).count();
    let within = workspace
        .roots
        .iter()
        .filter_map(|root| file.strip_prefix(root).ok())
        .map(|rest| rest.components().count())
        .min();
    // If the file that was built is still there, another is only as good as it is a copy. A library's `src/lib.rs` is none.
    let is_copy = |original: PathBuf| original.is_file() && is_alike(&original, file).unwrap_or(false);
    (shared == theirs.len() || shared >= within.unwrap_or(1))
        .then_some(shared)
        .filter(|_| original.is_none_or(is_copy))
}

/// Whether most lines of one are in the other.
fn is_alike(one: &Path, other: &Path) -> std::io::Result<bool> {
    let (one, other) = (std::fs::read_to_string(one)?, std::fs::read_to_string(other)?);
    let [one, other] = [&one, &other].map(|text| HashSet::<_>::from_iter(text.lines()));
    Ok(2 * one.intersection(&other).count() > one.len().max(other.len()))
}

/// Those with the greatest number.
fn best<T>(mut scored: Vec<(usize, T)>) -> Vec<T> {
    let most = scored.iter().map(|(score, _)| *score).max();
    scored.retain(|(score, _)| Some(*score) == most);
    scored.into_iter().map(|(_, item)| item).collect()
}

impl Sources {
    pub(super) fn of(profile: &CallTree, workspace: &Workspace) -> Self {
        let (mut sources, mut claims) = (Self::default(), HashMap::<&PathBuf, Vec<(usize, u32)>>::new());
        for id in std::collections::BTreeSet::from_iter(profile.calls().map(|call| profile.frame(call).file))
        {
            let named = profile.names.text(id);
            let alike =
                parts(named).first().and_then(|name| workspace.by_name.get(std::ffi::OsStr::new(name)));
            let scored = alike
                .into_iter()
                .flatten()
                .filter_map(|file| agreement(named, file, workspace).map(|score| (score, (score, file))));
            match &best(scored.collect())[..] {
                [(score, file)] => claims.entry(file).or_default().push((*score, id)),
                several => {
                    let doubt =
                        format!("`{named}` may be any of {} files, so none of them shows it", several.len());
                    sources.doubts.extend(several.iter().map(|&(_, file)| (file.clone(), doubt.clone())));
                }
            }
        }
        for (file, claims) in claims {
            let (name, ids) = (|id| profile.names.text(id), best(claims.clone()));
            // Two spellings of one path are no rivals.
            let is_same = |one, other| {
                parts(name(one)).iter().zip(parts(name(other))).all(|(one, other)| *one == other)
            };
            if let Some(&rival) = ids.iter().find(|&&id| !is_same(id, ids[0])) {
                let doubt = format!(
                    "{} may be `{}` or `{}`, so it shows neither",
                    file.display(),
                    name(ids[0]),
                    name(rival)
                );
                sources.doubts.insert(file.clone(), doubt);
            } else {
                let spellings =
                    claims.iter().filter(|&&(score, id)| score == usize::MAX || is_same(id, ids[0]));
                sources.paths.extend(spellings.map(|&(_, id)| (id, file.clone())));
            }
        }
        sources
    }
}
