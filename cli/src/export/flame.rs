//! A flame graph of one heap or profile, or of the difference between two.

use anyhow::{Context, Result};
use heapwalk::toolkit::stacks::{Flame, OtherSide};

use crate::output::file_names;
use crate::subject::{Files, View, Weighed};

pub(crate) fn flame(
    files: &mut Files,
    from: Option<usize>,
    to: Option<usize>,
    is_inverted: bool,
    view: &View,
) -> Result<String> {
    const TOO_LONG: &str = "the weights have too many digits to be compared";
    let mut title = file_names(&files.paths).join(" → ");
    let flame = if (files.paths.len() == 1 || files.are_kept && files.are_heaps()) && from.is_none() {
        let weighed = files.one(to, view)?;
        match weighed.other_side {
            Some(OtherSide::Lost(other) | OtherSide::Earlier(other)) => {
                let other = Flame::of(weighed.profile.clone(), other);
                weighed.into_flame().since(other).context(TOO_LONG)?
            }
            None => weighed.into_flame(),
        }
    } else {
        let (sides, comparison) = files.two(from, to, view)?;
        if let Some([first, last]) = comparison.filter(|found| !found.is_complete()).map(|found| found.ends())
        {
            title += &format!(", snapshots {first} and {last} of an incomplete series");
        }
        let [earlier, later] = sides.map(Weighed::into_flame);
        later.since(earlier).context(TOO_LONG)?
    };
    Ok(if is_inverted { flame.inverted() } else { flame }.svg(&title))
}
