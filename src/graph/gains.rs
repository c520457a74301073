//! Tells growth from movement. When something gains or loses a second holder, it
//! leaves one place of the outline and turns up in another, and nothing grows.

use hashbrown::HashMap;

use super::fallible::{OutOfMemory, TryMap, collected};
use super::{Outline, Tally};

/// What one place gained or lost, less what has been matched with another's.
#[derive(Clone, Copy, Default)]
struct Change {
    bytes: f64,
    count: f64,
}

impl Change {
    fn between(before: &Tally, after: &Tally, place: usize) -> Self {
        let rise = |before: &[u64], after: &[u64]| after[place].saturating_sub(before[place]) as f64;
        Self { bytes: rise(&before.bytes, &after.bytes), count: rise(&before.counts, &after.counts) }
    }

    fn is_of_nodes(self) -> bool {
        self.bytes > 0.0 && self.count > 0.0
    }

    fn shrink(&mut self, by: f64) {
        *self = Self { bytes: self.bytes * (1.0 - by), count: self.count * (1.0 - by) };
    }
}

/// For each place, the own bytes that it gained and did not take over from another.
pub(super) fn gains(outline: &Outline, first: &Tally, last: &Tally) -> Result<Vec<u64>, OutOfMemory> {
    let places = 0..outline.count();
    let mut gains = collected(places.clone().map(|place| Change::between(first, last, place)))?;
    let mut losses = collected(places.clone().map(|place| Change::between(last, first, place)))?;
    // Nodes of one type and about one size are matched first. The rest are matched
    // one for one, so that a large node that was freed hides no leak of small ones.
    for is_by_size in [true, false] {
        let pool = |place, change: Change| {
            (outline.type_id(place), if is_by_size { (change.bytes / change.count).log2() as u32 } else { 0 })
        };
        // Between two places that both live on, a gain is a gain.
        for is_into_new in [true, false] {
            let takers =
                collected(places.clone().filter(|&place| {
                    gains[place].is_of_nodes() && (first.counts[place] == 0) == is_into_new
                }))?;
            let givers =
                collected(places.clone().filter(|&place| {
                    losses[place].is_of_nodes() && (is_into_new || last.counts[place] == 0)
                }))?;
            let mut sides = [(takers, &mut gains), (givers, &mut losses)];
            let mut pools = HashMap::<_, [Change; 2]>::new();
            for (side, (members, changes)) in sides.iter().enumerate() {
                for &place in members {
                    let sum = &mut pools.with_room()?.entry(pool(place, changes[place])).or_default()[side];
                    *sum = Change {
                        bytes: sum.bytes + changes[place].bytes,
                        count: sum.count + changes[place].count,
                    };
                }
            }
            for (side, (members, changes)) in sides.iter_mut().enumerate() {
                for &place in &*members {
                    let sums @ [gained, lost] = pools[&pool(place, changes[place])];
                    let most = if is_by_size {
                        gained.bytes
                    } else {
                        gained.bytes * (lost.count / gained.count).min(1.0)
                    };
                    changes[place].shrink(lost.bytes.min(gained.bytes).min(most) / sums[side].bytes);
                }
            }
        }
    }
    collected(gains.iter().map(|gain| gain.bytes.round() as u64))
}
