//! From return addresses to functions, files and lines.

use std::sync::Mutex;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use hashbrown::HashMap;

use super::hooks::unrecorded;
use super::unwind::CUT;
use crate::graph::fallible::{OutOfMemory, TryMap, TryVec, all_collected};
use crate::graph::{Interned, Names, Site};
use crate::profile::CallTree;

/// It is held around the lock of the `backtrace` crate, so that a child can tell whether that is stuck.
static NAMING: Mutex<()> = Mutex::new(());
static IS_STUCK: AtomicBool = AtomicBool::new(false);

#[cfg(unix)]
pub(super) fn give_up_if_locked() {
    IS_STUCK.fetch_or(matches!(NAMING.try_lock(), Err(std::sync::TryLockError::WouldBlock)), Relaxed);
}

/// Turns stacks of return addresses into a tree of sites. Our own frames are left out.
pub(crate) struct StackNamer<'n> {
    names: &'n mut Names,
    sites: Interned<Site>,
    /// What each return address stands for, the innermost first and with no callers.
    frames: HashMap<usize, Vec<Site>>,
}

impl<'n> StackNamer<'n> {
    pub(crate) fn new(names: &'n mut Names) -> Self {
        Self { names, sites: Interned::default(), frames: HashMap::new() }
    }

    /// The id of a stack's innermost site. Its innermost return address comes first.
    pub(crate) fn innermost_site(&mut self, returns: &[usize]) -> Result<u32, OutOfMemory> {
        let mut caller = None;
        for &address in returns.iter().rev() {
            if !self.frames.contains_key(&address) {
                let frames = self.frames_at(address)?;
                self.frames.with_room()?.insert(address, frames);
            }
            for &frame in self.frames[&address].iter().rev() {
                caller = Some(self.sites.intern(Site { caller, ..frame })?);
            }
        }
        match caller {
            Some(site) => Ok(site),
            None => self.sites.intern(frame(self.names, "", "", 0)?),
        }
    }

    /// In the order of their ids.
    pub(crate) fn into_sites(self) -> Vec<Site> {
        self.sites.into_values()
    }

    fn frames_at(&mut self, address: usize) -> Result<Vec<Site>, OutOfMemory> {
        let (mut frames, mut is_known, mut outcome) = (Vec::new(), false, Ok(()));
        if address != CUT && !IS_STUCK.load(Relaxed) {
            let _naming = NAMING.lock();
            backtrace::resolve(std::ptr::without_provenance_mut(address), |symbol| {
                let name = symbol.name().map_or(String::new(), |name| format!("{name:#}"));
                let file = symbol.filename().map(|file| file.to_string_lossy()).unwrap_or_default();
                if !is_ours(&name, &file) {
                    let found = frame(self.names, &name, &file, symbol.lineno().unwrap_or(0));
                    outcome = outcome.and(found).and_then(|found| frames.try_push(found));
                }
                is_known = true;
            });
        }
        if !is_known {
            frames.try_push(frame(self.names, if address == CUT { "(more callers)" } else { "" }, "", 0)?)?;
        }
        outcome.map(|()| frames)
    }
}

fn frame(names: &mut Names, function: &str, file: &str, line: u32) -> Result<Site, OutOfMemory> {
    Ok(Site { caller: None, function: names.try_intern(function)?, file: names.try_intern(file)?, line })
}

/// A tree with these stacks and no metric, and the innermost call of each.
pub(super) fn call_tree<'r>(
    stacks: impl Iterator<Item = &'r [usize]>,
) -> Result<(CallTree, Vec<u32>), OutOfMemory> {
    unrecorded(|| {
        let mut names = Names::default();
        let mut namer = StackNamer::new(&mut names);
        let mut calls = all_collected(stacks.map(|returns| namer.innermost_site(returns)))?;
        let (sites, mut tree) = (namer.into_sites(), CallTree::default());
        let of_sites = tree.add_sites(&sites, &names);
        calls.iter_mut().for_each(|site| *site = of_sites[*site as usize]);
        Ok((tree, calls))
    })
}

/// With line tables alone, an inlined function has only its last name, so the file must tell.
fn is_ours(name: &str, file: &str) -> bool {
    let folder = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    ["heapwalk::", "<heapwalk::", "heapwalk_track_", "backtrace::backtrace::"]
        .iter()
        .any(|start| name.starts_with(start))
        || std::path::Path::new(file).starts_with(folder)
        || file.contains("/backtrace-0.3")
}
