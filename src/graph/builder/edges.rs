//! Edges as they arrive, and their sorting by source.

use super::{BuildError, prepend};
use crate::graph::fallible::{OutOfMemory, TryVec, filled};
use crate::graph::storage::next_id;
use crate::graph::{Claim, EdgeTag};

/// Either `sources` or `starts` tells whose they are.
#[derive(Debug, Default)]
pub(super) struct Edges {
    sources: Vec<u32>,
    pub(super) starts: Vec<u32>,
    pub(super) targets: Vec<u32>,
    pub(super) tags: Vec<EdgeTag>,
    /// It ends with the last that is not owning.
    pub(super) claims: Vec<Claim>,
}

impl Edges {
    pub(super) fn reserve(&mut self, count: usize) -> Result<(), OutOfMemory> {
        self.sources.try_reserve_exact(count)?;
        self.targets.try_reserve_exact(count)?;
        Ok(self.tags.try_reserve_exact(count)?)
    }

    #[inline]
    pub(super) fn add(
        &mut self,
        source: u32,
        target: u32,
        tag: EdgeTag,
        claim: Claim,
    ) -> Result<(), OutOfMemory> {
        let edge = next_id(self.targets.len())? as usize;
        self.sources.try_reserve(1)?;
        self.targets.try_reserve(1)?;
        self.tags.try_reserve(1)?;
        if claim != Claim::Owning {
            self.claims.try_lengthen(edge + 1, Claim::Owning)?;
            self.claims[edge] = claim;
        }
        self.sources.push(source);
        self.targets.push(target);
        self.tags.push(tag);
        Ok(())
    }

    pub(super) fn set_sorted(&mut self, starts: Vec<u32>, targets: Vec<u32>, tags: Vec<EdgeTag>) {
        assert!(self.targets.is_empty(), "a graph's edges come one by one, or all at once");
        assert_eq!(targets.len(), tags.len(), "each edge has one target and one tag");
        *self = Self { starts, targets, tags, ..Self::default() };
    }

    /// Afterwards there is a start for node 0, each other node and one past the last.
    pub(super) fn sorted(mut self, node_count: usize) -> Result<Self, BuildError> {
        let count = next_id(self.targets.len())?;
        if !self.claims.is_empty() {
            self.claims.try_lengthen(count as usize, Claim::Owning)?;
        }
        if self.sources.is_empty() {
            let missing = (node_count + 1).saturating_sub(self.starts.len());
            self.starts.try_reserve_exact(missing).map_err(OutOfMemory::from)?;
            prepend(&[0], &mut self.starts)?;
            if self.starts.len() > node_count {
                return Err(BuildError::Invalid("some edges have no source"));
            }
            self.starts.resize(node_count + 1, count);
        } else if self.sources.len() == count as usize {
            self.sort(node_count)?;
        } else {
            return Err(BuildError::Invalid("edges came both one by one and all at once"));
        }
        Ok(self)
    }

    /// A counting sort, which moves one column at a time to keep the peak low.
    fn sort(&mut self, node_count: usize) -> Result<(), BuildError> {
        let mut places = std::mem::take(&mut self.sources);
        let mut ends = filled(0u32, node_count + 1)?;
        for &source in &places {
            let count = ends[..node_count].get_mut(source as usize);
            *count.ok_or(BuildError::Invalid("an edge's source is out of range"))? += 1;
        }
        (1..ends.len()).for_each(|node| ends[node] += ends[node - 1]);
        // Each source becomes its edge's new place, and each end becomes a start.
        for place in places.iter_mut().rev() {
            ends[*place as usize] -= 1;
            *place = ends[*place as usize];
        }
        self.starts = ends;
        move_to(&places, &mut self.targets)?;
        move_to(&places, &mut self.tags)?;
        Ok(move_to(&places, &mut self.claims)?)
    }
}

fn move_to<T: Copy>(places: &[u32], values: &mut Vec<T>) -> Result<(), OutOfMemory> {
    if let Some(&any) = values.first() {
        let mut moved = filled(any, values.len())?;
        places.iter().zip(&*values).for_each(|(&place, &value)| moved[place as usize] = value);
        *values = moved;
    }
    Ok(())
}
