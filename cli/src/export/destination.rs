//! Writes a file whole or not at all.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

/// `write` fills a temporary file, which then takes the place of `output`.
pub(crate) fn replace(
    output: &Path,
    inputs: &[PathBuf],
    write: impl FnOnce(&Path) -> Result<()>,
) -> Result<()> {
    let name = output.display();
    let is_input = inputs.iter().any(|file| same_file::is_same_file(file, output).unwrap_or(false));
    ensure!(!is_input, "{name}: the output would replace the input");
    let existing = output.metadata().ok();
    ensure!(
        existing.as_ref().is_none_or(|found| found.is_file()),
        "{name}: the output must be a regular file"
    );
    // Through a link, it is the target that is replaced.
    let output = output.canonicalize().or_else(|_| std::path::absolute(output))?;

    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
    let cannot_write = || format!("cannot write {name}");
    let temporary = builder
        .prefix(".heapwalk")
        .tempfile_in(output.parent().unwrap_or(&output))
        .with_context(cannot_write)?;
    existing
        .iter()
        .try_for_each(|found| temporary.as_file().set_permissions(found.permissions()))
        .with_context(cannot_write)?;
    write(temporary.path()).with_context(cannot_write)?;
    temporary.as_file().sync_all().with_context(cannot_write)?;
    temporary.persist(&output).map(drop).with_context(cannot_write)
}
