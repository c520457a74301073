//! From return addresses to functions, files and lines.

#[cfg(target_os = "linux")]
mod symbols;
#[cfg_attr(target_os = "linux", path = "elf.rs")]
#[cfg_attr(not(target_os = "linux"), path = "other.rs")]
mod system;

use hashbrown::HashMap;
#[cfg(target_os = "linux")]
pub use symbols::Symbols;
#[cfg(all(unix, not(target_os = "linux")))]
pub(super) use system::IS_CHILD;
pub use system::Resolver;
#[cfg(all(feature = "watch", target_os = "linux"))]
pub(super) use system::forget_open_files;

use super::hooks::unrecorded;
use super::unwind::CUT;
use crate::graph::fallible::{OutOfMemory, TryMap, TryVec, all_collected, copied};
use crate::graph::{Interned, Names, Site};
use crate::profile::CallTree;

/// One call, which may have been inlined. What is not known is empty or 0.
#[derive(Debug)]
#[allow(missing_docs)]
pub struct SourceFrame {
    pub function: String,
    pub file: String,
    pub line: u32,
}

/// There are none on this system.
#[cfg(all(feature = "toolkit", not(target_os = "linux")))]
#[derive(Debug)]
pub enum Symbols {}

#[cfg(all(feature = "toolkit", not(target_os = "linux")))]
#[allow(missing_docs)]
impl Symbols {
    pub fn of_file(_: &std::path::Path) -> Option<Self> {
        None
    }

    pub fn frames(&self, _: u64) -> Option<Vec<SourceFrame>> {
        match *self {}
    }
}

/// Turns stacks of return addresses into a tree of sites. Our own frames are left out.
pub(crate) struct StackNamer<'n> {
    names: &'n mut Names,
    /// Made at the first address, since it reads files.
    lookup: Option<(Resolver, OwnCode)>,
    sites: Interned<Site>,
    /// What each return address stands for, the innermost first and with no callers.
    frames: HashMap<usize, Vec<Site>>,
}

impl<'n> StackNamer<'n> {
    pub(crate) fn new(names: &'n mut Names) -> Self {
        Self { names, lookup: None, sites: Interned::default(), frames: HashMap::new() }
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
        let (resolver, own_code) = match &mut self.lookup {
            Some(lookup) => lookup,
            missing => {
                let mut resolver = Resolver::new()?;
                let own_code = OwnCode::find(&mut resolver)?;
                missing.insert((resolver, own_code))
            }
        };
        // A return address may lie beyond the line, or the function, of its call.
        let found = resolver.frames(address.wrapping_sub(1))?;
        let others = found.iter().filter(|found| !own_code.has(found));
        let mut frames =
            all_collected(others.map(|found| frame(self.names, &found.function, &found.file, found.line)))?;
        if found.is_empty() {
            frames.try_push(frame(self.names, if address == CUT { "(more callers)" } else { "" }, "", 0)?)?;
        }
        Ok(frames)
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

/// Tells our frames, and the unwinder's. With line tables alone an inlined function has only
/// its last name, so its file must tell.
struct OwnCode {
    /// The folders of their sources, as the debug information spells them.
    folders: [Option<String>; 2],
}

impl OwnCode {
    /// Looks up one function of each, and takes the known end off its file's path.
    fn find(resolver: &mut Resolver) -> Result<Self, OutOfMemory> {
        let mut folder_of = |function: *const (), depth: usize| {
            let file = resolver.frames(function.addr())?.last().map_or("", |outermost| &outermost.file);
            let slash = file.rmatch_indices(['/', '\\']).nth(depth).map(|(place, _)| place);
            slash
                .map(|place| &file[..=place])
                .filter(|folder| folder[..folder.len() - 1].ends_with("src"))
                .map(copied)
                .transpose()
        };
        let unwinder = backtrace::trace_unsynchronized::<fn(&backtrace::Frame) -> bool>;
        Ok(Self { folders: [folder_of(Self::find as *const (), 2)?, folder_of(unwinder as *const (), 1)?] })
    }

    fn has(&self, frame: &SourceFrame) -> bool {
        const NAMES: [&str; 4] = ["heapwalk::", "<heapwalk::", "heapwalk_track_", "backtrace::backtrace::"];
        NAMES.iter().any(|start| frame.function.starts_with(start))
            || self.folders.iter().flatten().any(|folder| frame.file.starts_with(folder))
    }
}
