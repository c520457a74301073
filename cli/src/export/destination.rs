//! Where an output goes. It is written whole or not at all.

use std::fs::File;
use std::io::{self, IsTerminal, Seek};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use atomic_write_file::AtomicWriteFile;
use same_file::Handle;

use crate::input::is_dash;

/// Linux gives up after so many.
const MOST_LINKS: usize = 40;

pub(crate) struct Destination<'p> {
    name: &'p Path,
    way: Way,
}

enum Way {
    StandardOutput,
    /// A pipe, a device, or a file that the shell has opened for us.
    Append,
    /// A file with other names too, or in a folder that takes no new file.
    Overwrite,
    /// Through a link, it is the target that is replaced.
    Replace(Box<AtomicWriteFile>),
}

impl<'p> Destination<'p> {
    pub(crate) fn new(name: &'p Path, inputs: &[PathBuf]) -> Result<Self> {
        let way = Way::to(name, inputs).with_context(|| format!("cannot write {}", name.display()))?;
        Ok(Self { name, way })
    }

    /// Whether its name says nothing of its format.
    pub(super) fn is_stream(&self) -> bool {
        matches!(self.way, Way::StandardOutput | Way::Append)
    }

    pub(super) fn is_terminal(&self) -> bool {
        matches!(self.way, Way::StandardOutput) && io::stdout().is_terminal()
    }

    /// `write` fills a draft. On Linux that has no name, so nothing stays if the command is killed.
    pub(crate) fn write(self, write: impl FnOnce(&mut File) -> Result<()>) -> Result<()> {
        let Self { name, way } = self;
        let deliver = || {
            if let Way::Replace(mut draft) = way {
                write(draft.as_file_mut())?;
                return Ok(draft.commit()?);
            }
            let mut draft = tempfile::tempfile()?;
            write(&mut draft)?;
            draft.rewind()?;
            let mut out = match way {
                Way::StandardOutput => Handle::stdout()?.as_file().try_clone()?,
                Way::Append => File::options().append(true).open(name)?,
                _ => File::create(name)?,
            };
            anyhow::Ok(io::copy(&mut draft, &mut out).map(drop)?)
        };
        deliver().with_context(|| format!("cannot write {}", name.display()))
    }
}

impl Way {
    fn to(name: &Path, inputs: &[PathBuf]) -> Result<Self> {
        // Opening a pipe would wait for its other end.
        let regular = |path: &Path, standard: fn() -> io::Result<Handle>| match is_dash(path) {
            true => {
                standard().ok().filter(|found| found.as_file().metadata().is_ok_and(|about| about.is_file()))
            }
            false => path.is_file().then(|| Handle::from_path(path).ok()).flatten(),
        };
        let file = regular(name, Handle::stdout);
        let is_input = file.is_some() && inputs.iter().any(|input| regular(input, Handle::stdin) == file);
        ensure!(!is_input, "the output would replace the input");
        if is_dash(name)
            || name == Path::new("/dev/stdout")
            || file.is_some() && file == Handle::stdout().ok()
        {
            return Ok(Self::StandardOutput);
        }
        let (existing, target) = (name.metadata().ok(), end_of_links(name)?);
        ensure!(!name.is_dir(), "it is a directory");
        let Some(target) = target.filter(|_| existing.as_ref().is_none_or(|found| found.is_file())) else {
            return Ok(Self::Append);
        };
        if existing.is_some() {
            // Replacing it would get round its permissions.
            File::options().write(true).open(&target)?;
        }
        match (AtomicWriteFile::options().read(true).open(target), existing) {
            (Ok(_), Some(found)) if has_other_names(&found) => Ok(Self::Overwrite),
            (Err(error), Some(_)) if error.kind() == io::ErrorKind::PermissionDenied => Ok(Self::Overwrite),
            (draft, _) => Ok(Self::Replace(Box::new(draft?))),
        }
    }
}

/// The file that a path leads to, which need not exist. `None` if it leads to an open descriptor, as `/dev/fd/3` does.
fn end_of_links(path: &Path) -> Result<Option<PathBuf>> {
    let mut path = std::path::absolute(path)?;
    for _ in 0..MOST_LINKS {
        let folder = path.parent().unwrap_or(&path).canonicalize()?;
        if folder.starts_with("/proc") || folder == Path::new("/dev/fd") {
            return Ok(None);
        }
        let Ok(target) = path.read_link() else { return Ok(Some(path)) };
        path = folder.join(target);
    }
    anyhow::bail!("its links go round in a circle")
}

#[cfg(unix)]
fn has_other_names(file: &std::fs::Metadata) -> bool {
    std::os::unix::fs::MetadataExt::nlink(file) > 1
}

#[cfg(not(unix))]
fn has_other_names(_: &std::fs::Metadata) -> bool {
    false
}
