//! A flame graph of one heap or profile, or of the difference between two.

use std::path::PathBuf;

use anyhow::{Context, Result};

use crate::output::file_names;
use crate::subject::{Files, View, Weighed};

pub(crate) fn flame(
    paths: &[PathBuf],
    from: Option<usize>,
    to: Option<usize>,
    is_inverted: bool,
    view: &View,
) -> Result<String> {
    let files = Files::open(paths)?;
    let flame = if paths.len() == 1 && from.is_none() {
        files.one(to, view)?.into_flame()
    } else {
        let [earlier, later] = files.two(from, to, view)?.map(Weighed::into_flame);
        later.since(earlier).context("the weights have too many digits to be compared")?
    };
    Ok(if is_inverted { flame.inverted() } else { flame }.svg(&file_names(paths).join(" → ")))
}
