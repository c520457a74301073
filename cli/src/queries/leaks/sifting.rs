//! Sets aside the growth that every running program has.
//!
//! A whole process has requests in flight, rings whose contents change, and tables that it builds once.
//! A runtime compiles code as it goes.

use heapwalk::toolkit::inspect::{GraphParts, SuspectParts};
use heapwalk::toolkit::text::Counted;
use heapwalk::{Graph, Suspect};
use serde_json::{Value, json};

use super::holders::find_other_holders;
use super::trend::Trend;
use crate::output::{change_in_words, short};
use crate::places::{Place, Places};

/// Less growth than either of these can be chance.
const MANY_BYTES: u64 = 64 << 10;
const MANY_OBJECTS: i64 = 64;
/// A runtime that gains more and does not stop is leaking, as by a program that keeps compiling code.
const MOST_WARM_UP: u64 = 1 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Excuse {
    Wavers,
    GrewOnce,
}

/// `sizes` has one for each snapshot.
fn excuse(sizes: &[u64], more_objects: i64) -> Option<Excuse> {
    let (first, last) = (*sizes.first()?, *sizes.last()?);
    let (growth, steps) = (last.saturating_sub(first), sizes.len() - 1);
    let rises = || sizes.windows(2).map(|pair| pair[1].saturating_sub(pair[0]));
    let fallen: u64 = sizes.windows(2).map(|pair| pair[0].saturating_sub(pair[1])).sum();

    let is_large =
        growth >= MANY_BYTES && (more_objects > 0 || growth >= first / 8) || more_objects >= MANY_OBJECTS;
    let is_steady = steps >= 3 && rises().all(|rise| rise > 0) && more_objects >= 2 * steps as i64;
    let has_settled = steps >= 2 && rises().next().is_some_and(|rise| growth.abs_diff(rise) <= growth / 100);
    match () {
        () if !is_large && !is_steady || fallen > growth / 2 => Some(Excuse::Wavers),
        // A buffer that doubles may stand still for long, so that needs a longer look.
        () if has_settled && (more_objects > 0 || first == 0 || steps >= 4) => Some(Excuse::GrewOnce),
        () => None,
    }
}

/// A suspect, and what the whole series says of it.
pub(crate) struct Finding<'g> {
    pub(crate) suspect: Suspect<'g>,
    pub(crate) place: String,
    pub(super) trend: Option<Trend>,
    pub(super) is_warm_up: bool,
    pub(super) other_holders: Vec<String>,
}

impl<'g> Finding<'g> {
    /// In the order of the suspects, but with the runtime's warming up last.
    pub(crate) fn all(graph: &'g Graph, suspects: Vec<Suspect<'g>>) -> Vec<Self> {
        let places = Places::of(graph);
        let mut all = Vec::from_iter(suspects.into_iter().map(|suspect| {
            let ((head, is_one_of_many), trend) = (suspect.head(), Trend::of(suspect.retained_bytes()));
            let Place { text: place, is_in_runtime } = places.along(head, &head.path(), is_one_of_many);
            let is_bounded =
                suspect.growth_bytes() <= MOST_WARM_UP || matches!(trend, Some(Trend::Levelled(_)));
            Self { suspect, place, trend, is_warm_up: is_in_runtime && is_bounded, other_holders: Vec::new() }
        }));
        all.sort_by_key(|finding| finding.is_warm_up);
        all
    }
}

pub(crate) struct Sifted<'g> {
    pub(crate) accused: Vec<Finding<'g>>,
    excused: Vec<(Finding<'g>, Excuse)>,
}

impl<'g> Sifted<'g> {
    pub(crate) fn of(graph: &'g Graph, findings: Vec<Finding<'g>>, accuses_all: bool) -> Self {
        let mut sifted = Self { accused: Vec::new(), excused: Vec::new() };
        for finding in findings {
            let more_objects = finding.suspect.types().iter().map(|growth| growth.count()).sum();
            match excuse(finding.suspect.retained_bytes(), more_objects)
                .filter(|_| !accuses_all && graph.properties().is_of_whole_process)
            {
                Some(excuse) => sifted.excused.push((finding, excuse)),
                None => sifted.accused.push(finding),
            }
        }
        find_other_holders(&Places::of(graph), &mut sifted.accused);
        sifted
    }

    fn largest_excused(&self) -> Option<&(Finding<'g>, Excuse)> {
        self.excused.iter().max_by_key(|(finding, _)| finding.suspect.growth_bytes())
    }

    pub(crate) fn note(&self) -> Option<String> {
        let (largest, excuse) = self.largest_excused()?;
        Some(format!(
            "Set aside: {}. The largest, {} in {}, {}. `--all` shows them.\n",
            Counted(self.excused.len() as u64, "place"),
            change_in_words(largest.suspect.growth_bytes().into()),
            short(&largest.place),
            if *excuse == Excuse::Wavers { "may be chance" } else { "grew once and stayed" }
        ))
    }

    pub(super) fn json(&self) -> Value {
        let summary = |(largest, _): &(Finding<'_>, Excuse)| json!({"count": self.excused.len(), "most_growth_bytes": largest.suspect.growth_bytes()});
        json!({"set_aside": self.largest_excused().map(summary)})
    }
}

#[cfg(test)]
mod tests {
    use super::Excuse::{GrewOnce, Wavers};
    use super::excuse;

    #[test]
    fn a_leak_has_no_excuse() {
        assert_eq!(excuse(&[0, 100_000], 10), None);
        assert_eq!(excuse(&[0, 800, 1600, 2400], 30), None, "slow and steady");
        assert_eq!(excuse(&[1 << 20, 2 << 20, 2 << 20], 0), None, "a buffer that doubles");
        assert_eq!(excuse(&[0, 1 << 20, 2 << 20, 2 << 20, 2 << 20], 9000), None, "until the load ended");
    }

    #[test]
    fn a_ring_a_queue_and_a_table_have_one() {
        assert_eq!(excuse(&[50_000, 50_400, 50_900, 51_000], 0), Some(Wavers));
        assert_eq!(excuse(&[9_000_000, 9_100_000], 0), Some(Wavers));
        assert_eq!(excuse(&[0, 900_000, 10_000, 400_000], 400), Some(Wavers));
        assert_eq!(excuse(&[0, 9_000_000, 9_000_000], 50_000), Some(GrewOnce));
    }
}
