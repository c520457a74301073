//! From a tag to the types that it may mean.

use super::Type;

/// The tags, cut wherever a type's range begins or ends.
#[derive(Debug)]
pub(super) struct Dispatch {
    starts: Vec<u64>,
    /// For each piece, the indexes of its types in the order of their declaration.
    candidates: Vec<Vec<u16>>,
}

impl Dispatch {
    pub(super) fn new(types: &[Type], index_of: impl Fn(&Type) -> u16) -> Self {
        let tagged = || types.iter().filter_map(|found| Some((index_of(found), found.tags.as_ref()?)));
        let mut starts: Vec<_> =
            tagged().flat_map(|(_, tags)| [*tags.start(), tags.end().wrapping_add(1)]).chain([0]).collect();
        starts.sort_unstable();
        starts.dedup();
        let mut candidates = vec![Vec::new(); starts.len()];
        for (index, tags) in tagged() {
            let pieces = starts.partition_point(|start| start < tags.start())
                ..starts.partition_point(|start| start <= tags.end());
            candidates[pieces].iter_mut().for_each(|piece| piece.push(index));
        }
        Self { starts, candidates }
    }

    #[inline]
    pub(super) fn candidates(&self, tag: u64) -> &[u16] {
        &self.candidates[self.starts.partition_point(|&start| start <= tag) - 1]
    }
}
