//! The three details that `xctrace export` gives of allocations. A row is one element with no stack, told by its attributes.

use anyhow::{Context, Result, bail, ensure};
use quick_xml::events::BytesStart;

use super::Reading;
use super::lines::whole_number;

/// These rows of the statistics are sums of the others.
const TOTALS: [&str; 4] =
    ["All Heap & Anonymous VM", "All Heap Allocations", "All Anonymous VM", "All VM Regions"];
const METRICS: [(&str, &str); 4] = [
    ("live_bytes", "bytes"),
    ("live_blocks", "count"),
    ("allocated_bytes", "bytes"),
    ("allocations", "count"),
];

#[derive(Clone, Copy, PartialEq, Eq)]
enum Detail {
    List,
    Statistics,
    Leaks,
}

#[derive(Default)]
pub(super) struct Allocations {
    detail: Option<Detail>,
    has_warned_of_counts: bool,
}

impl Allocations {
    /// Returns whether the row was of allocations.
    pub(super) fn read_row(&mut self, row: &BytesStart<'_>, reading: &mut Reading) -> Result<bool> {
        let optional = |name: &str| {
            anyhow::Ok(row.try_get_attribute(name)?.map(|found| found.unescape_value()).transpose()?)
        };
        let text = |name: &str| optional(name)?.with_context(|| format!("a row has no `{name}`"));
        let number = |name: &str| whole_number(&text(name)?);
        let detail = match () {
            () if optional("leaked-object")?.is_some() => Detail::Leaks,
            () if optional("persistent-bytes")?.is_some() => Detail::Statistics,
            () if optional("category")?.is_some() => Detail::List,
            () => return Ok(false),
        };
        ensure!(
            *self.detail.get_or_insert(detail) == detail,
            "it has several details of allocations, which count the same blocks; export one at a time"
        );

        let (category, caller, values) = match detail {
            Detail::List => {
                let (bytes, live) = (number("size")?, text("live")?);
                let is_live = match &*live {
                    "true" => 1,
                    "false" => 0,
                    other => bail!("`live` is `{}`, and neither true nor false", crate::output::short(other)),
                };
                (text("category")?, optional("responsible-caller")?, vec![is_live * bytes, is_live, bytes, 1])
            }
            Detail::Statistics => {
                let values =
                    ["persistent-bytes", "count-persistent", "total-bytes", "count-total"].map(number);
                (text("category")?, None, values.into_iter().collect::<Result<_>>()?)
            }
            Detail::Leaks => (
                text("leaked-object")?,
                optional("responsible-frame")?,
                vec![number("size")?, number("count")?],
            ),
        };
        if detail == Detail::Leaks
            && values[1] > 1
            && !std::mem::replace(&mut self.has_warned_of_counts, true)
        {
            reading.warn(
                "a leak's size is taken to be that of all its blocks, which Instruments does not say"
                    .to_owned(),
            );
        }
        let library = optional("responsible-library")?.unwrap_or_default();
        let caller =
            caller.filter(|caller| !caller.is_empty()).map(|caller| reading.frame(&caller, "", 0, &library));
        let frames = Vec::from_iter(caller.into_iter().chain([reading.frame(&category, "", 0, "")]));
        let call =
            (detail != Detail::Statistics || !TOTALS.contains(&&*category)).then(|| reading.stack(&frames));
        for ((name, unit), value) in METRICS.into_iter().zip(values) {
            let metric = reading.profile.metric(name, unit);
            call.map_or(Ok(()), |call| reading.add(metric, call, value))?;
        }
        Ok(true)
    }

    pub(super) fn has_rows(&self) -> bool {
        self.detail.is_some()
    }
}
