//! The frames that a pprof file itself calls plumbing, such as its allocator's.

use hashbrown::HashMap;
use heapwalk::toolkit::stacks::{CallTree, Frame, FrameRole};
use regex::Regex;

use super::Reading;
use crate::output::short;

pub(super) struct Pruning {
    drop: Regex,
    keep: Regex,
    /// Whether a name is dropped, by its id.
    verdicts: HashMap<u32, bool>,
}

impl Pruning {
    /// From the ids of the patterns for the frames to drop, and for those to keep all the same.
    pub(super) fn new(patterns: [u32; 2], reading: &mut Reading) -> Option<Self> {
        let [drop, keep] = patterns.map(|id| reading.profile.names.text(id).to_owned());
        match [&drop, &keep].map(|pattern| Regex::new(&format!("^(?:{pattern})$"))) {
            _ if drop.is_empty() => None,
            [Ok(drop), Ok(keep)] => Some(Self { drop, keep, verdicts: HashMap::new() }),
            _ => {
                reading
                    .warn(format!("its pattern `{}` cannot be used, so no frame is dropped", short(&drop)));
                None
            }
        }
    }

    /// Marks the outermost frame to drop, and its callees. As in pprof, a stack never loses its start.
    pub(super) fn mark(&mut self, innermost_first: &mut [Frame], profile: &CallTree) {
        let mut is_dropped = |frame: &Frame| {
            *self.verdicts.entry(frame.name).or_insert_with(|| {
                let name = without_arguments(profile.names.text(frame.name));
                self.drop.is_match(name) && !self.keep.is_match(name)
            })
        };
        let start = innermost_first.iter().rposition(|frame| !is_dropped(frame)).unwrap_or(0);
        if let Some(last) = innermost_first[..start].iter().rposition(is_dropped) {
            innermost_first[..=last].iter_mut().for_each(|frame| frame.role = FrameRole::Plumbing);
        }
    }
}

fn without_arguments(name: &str) -> &str {
    let is_of_name = |place: usize| {
        name[place..].starts_with("(anonymous namespace)") || name[..place].ends_with("operator")
    };
    let opening = name.match_indices('(').map(|(place, _)| place).find(|&place| !is_of_name(place));
    name[..opening.unwrap_or(name.len())].trim_start_matches('.')
}
