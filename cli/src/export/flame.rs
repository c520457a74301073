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
    let (files, mut title) = (Files::open(paths)?, file_names(paths).join(" → "));
    let flame = if paths.len() == 1 && from.is_none() {
        files.one(to, view)?.into_flame()
    } else {
        let (sides, comparison) = files.two(from, to, view)?;
        if let Some([first, last]) = comparison.filter(|found| !found.is_complete()).map(|found| found.ends())
        {
            title += &format!(", snapshots {first} and {last} of an incomplete series");
        }
        let [earlier, later] = sides.map(Weighed::into_flame);
        later.since(earlier).context("the weights have too many digits to be compared")?
    };
    Ok(if is_inverted { flame.inverted() } else { flame }.svg(&title))
}
