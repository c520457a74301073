//! Limits on growth, for CI. Where the files cannot settle the question, there is no verdict, and so no pass.

use anyhow::{Result, ensure};

use super::arguments::Limits;
use crate::output::{number, short};
use crate::places::covers;
use crate::subject::{Comparison, NoVerdict, Runs, Timeline};

/// Each limit that was given, beside the growth that counts against it.
pub(super) struct Gate(Vec<Check>);

struct Check {
    subject: String,
    growth: u64,
    limit: u64,
    /// How the user gave the limit, if not in bytes.
    as_given: String,
}

impl Gate {
    /// Each suspect is a place and its growth. The totals are those of the first snapshot and the last.
    pub(super) fn new<'s>(
        limits: &Limits,
        suspects: impl Iterator<Item = (&'s str, u64)>,
        [first, last]: [u64; 2],
    ) -> Self {
        let (allowed, others): (Vec<_>, Vec<_>) =
            suspects.partition(|(place, _)| limits.allow.iter().any(|allowed| covers(allowed, place)));
        let total =
            allowed.iter().fold(last.saturating_sub(first), |rest, (_, growth)| rest.saturating_sub(*growth));
        let of_total =
            |limit, as_given| Check { subject: "the total".to_owned(), growth: total, limit, as_given };

        let worst = others.into_iter().max_by_key(|&(_, growth)| growth);
        let of_suspect = limits.fail_over.map(|limit| Check {
            subject: worst.map_or(String::new(), |(place, _)| format!("{}: a suspect", short(place))),
            growth: worst.map_or(0, |(_, growth)| growth),
            limit,
            as_given: String::new(),
        });
        let in_percent = limits.fail_over_percent.map(|percent| {
            of_total((first as f64 * percent / 100.0) as u64, format!(", or {percent}% of {}", number(first)))
        });
        let in_bytes = limits.fail_over_total.map(|limit| of_total(limit, String::new()));
        Self([of_suspect, in_bytes, in_percent].into_iter().flatten().collect())
    }

    pub(super) fn has_limits(&self) -> bool {
        !self.0.is_empty()
    }

    pub(super) fn failures(&self) -> impl Iterator<Item = String> {
        self.0.iter().filter(|check| check.growth > check.limit).map(
            |Check { subject, growth, limit, as_given }| {
                format!(
                    "{subject} grew by {} bytes, and the limit is {}{as_given}",
                    number(*growth),
                    number(*limit)
                )
            },
        )
    }

    /// A check must not pass on the strength of a series' beginning.
    pub(super) fn must_have_seen_the_end(
        &self,
        timeline: &mut Timeline,
        comparison: &Comparison,
        is_open_ended: bool,
    ) -> Result<()> {
        let Some(margin) = self.0.iter().map(|check| check.limit.saturating_sub(check.growth)).min() else {
            return Ok(());
        };
        ensure!(
            !comparison.is_cut,
            NoVerdict("a file is cut off or damaged, and its lost snapshots may have grown".into())
        );
        let newest = timeline.count() - 1;
        let skips_newest_run =
            matches!(comparison.runs, Runs::OneOfSeveral(run) if run != timeline.process(newest));
        ensure!(
            !(is_open_ended && skips_newest_run),
            NoVerdict(format!(
                "snapshot {newest} is of a later run than those that were compared; give --from and --to"
            ))
        );
        let [_, last] = comparison.ends();
        ensure!(
            !comparison.ends_at_exit,
            NoVerdict(format!(
                "snapshot {last} was taken as the program exited, which may have freed a leak; \
                 take two while it runs, or give --to {last}"
            ))
        );
        if comparison.left_out.0.range(last..).next().is_none() {
            return Ok(());
        }
        let last_bytes = timeline.total_bytes(last)?;
        // A gap only hides bytes, so an incomplete snapshot still shows the least that there was.
        for (&index, gaps) in comparison.left_out.0.range(last..) {
            let more = timeline.total_bytes(index)?.saturating_sub(last_bytes);
            ensure!(
                more <= margin,
                NoVerdict(format!(
                    "snapshot {index} is incomplete ({gaps}), yet has {} bytes more than snapshot {last}",
                    number(more)
                ))
            );
        }
        Ok(())
    }
}
