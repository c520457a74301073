//! What keeps growing, and where the program keeps it.

mod holders;
mod profiles;
mod sifting;
mod trend;
pub(super) mod unreached;

use anyhow::Result;
use heapwalk::toolkit::inspect::GraphParts;
use heapwalk::toolkit::text::UNREACHABLE;
use heapwalk::{Graph, Growth, Leaks, Size};
pub(crate) use profiles::GrownLines;
use serde_json::{Value, json};
pub(crate) use sifting::{Finding, Sifted};
use trend::Pace;
use unreached::UnreachedGrowth;

use super::neighbours::{steps_json, steps_table};
use super::nodes::{merged, node_json, title};
use super::origins::{how_to_get_lines, origins};
use super::{Page, skips};
use crate::output::{Answer, STRONG, change, painted, short, signed, size, table};
use crate::places::Places;
use crate::subject::{Comparison, Runs, Timeline, id};

const TYPES_SHOWN: usize = 5;

/// What the snapshots of a series say of growth.
pub(crate) struct Grown {
    pub(crate) comparison: Comparison,
    /// Of the last snapshot that was compared.
    pub(crate) graph: Graph,
    pub(crate) leaks: Leaks,
    pub(crate) circumstances: Circumstances,
}

/// What an answer tells beside its suspects.
pub(crate) struct Circumstances {
    /// The heap's bytes and the external ones, in the first snapshot and the last.
    pub(crate) totals: [u64; 2],
    pace: Pace,
    unreached: UnreachedGrowth,
}

impl Grown {
    /// `look` is given each snapshot that is compared, but the last.
    pub(crate) fn of(
        timeline: &mut Timeline,
        from: Option<usize>,
        to: Option<usize>,
        mut look: impl FnMut(&Graph),
    ) -> Result<Self> {
        let total = |size: &Size| size.bytes().saturating_add(size.external_bytes());
        let (mut leaks, mut unreached, mut first_total) =
            (Leaks::default(), UnreachedGrowth::default(), None);
        let comparison = Comparison::for_leaks(timeline, from, to, |graph| {
            look(graph);
            leaks.add(graph);
            unreached.add(graph);
            first_total.get_or_insert(total(graph.size()));
        })?;
        let [first, last] = comparison.ends();
        let graph = timeline.load(last)?;
        unreached.add(&graph);
        let times = timeline.summary(first)?.time.zip(timeline.summary(last)?.time);
        let time = times
            .filter(|_| comparison.runs != Runs::Mixed)
            .and_then(|(start, end)| end.duration_since(start).ok());
        let pace = Pace { noun: "snapshot", compared: comparison.compared.clone(), time };
        let totals = [first_total.unwrap_or(0), total(graph.size())];
        Ok(Self { comparison, graph, leaks, circumstances: Circumstances { totals, pace, unreached } })
    }
}

fn history(sizes: &[u64]) -> String {
    Vec::from_iter(sizes.iter().map(|&bytes| size(bytes))).join(" -> ")
}

fn section(rank: usize, place: &str, details: &str) -> String {
    let indented = details.lines().map(|line| format!("   {line}").trim_end().to_owned() + "\n");
    format!("{rank}. {}\n{}", painted(STRONG, &short(place)), String::from_iter(indented))
}

impl Circumstances {
    pub(crate) fn suspects_json<'g>(&self, graph: &'g Graph, findings: &[Finding<'g>]) -> Value {
        let places = Places::of(graph);
        let growth = |growth: &Growth| json!({"name": growth.type_name(), "growth_count": growth.count(), "growth_bytes": growth.bytes()});
        let row = |Finding { suspect, place, trend, is_warm_up, other_holders }: &Finding<'g>| {
            let lines = origins(graph, suspect.nodes());
            let known = json!({
                "warm_up": is_warm_up.then_some(true),
                "also_held_by": (!other_holders.is_empty()).then_some(other_holders),
                "lines_estimated": lines.as_ref().is_some_and(|lines| lines.is_estimate).then_some(true),
            });
            let row = json!({
                "name": suspect.example().type_name(),
                "place": place,
                "id": id(graph, suspect.example()),
                "retained": suspect.retained_bytes(),
                "owner": suspect.owner().map(|owner| node_json(graph, owner)),
                "types": Value::from_iter(suspect.types().iter().take(TYPES_SHOWN).map(growth)),
                "path": steps_json(&places, &suspect.example().path(), suspect.owner()),
                "lines": lines.map_or(json!([]), |lines| lines.rows),
            });
            merged(merged(row, known), self.pace.json(suspect.growth_bytes(), *trend))
        };
        findings.iter().map(row).collect()
    }

    /// All below a suspect's place.
    fn details<'g>(&self, places: &Places<'g>, finding: &Finding<'g>, is_raw: bool) -> String {
        let (graph, suspect) = (places.graph, &finding.suspect);
        let (example, owner, lines) = (suspect.example(), suspect.owner(), origins(graph, suspect.nodes()));
        let mut facts = vec![self.pace.words(suspect.growth_bytes(), finding.trend)];
        facts.extend(finding.is_warm_up.then(|| "only the runtime warming up".to_owned()));
        facts.extend(lines.as_ref().map(|lines| format!("allocated at {}", lines.heaviest)));
        let also = |place: &String| format!("also held by {}, so clearing one frees nothing", short(place));
        facts.extend(finding.other_holders.iter().map(also));
        // The owner of lost blocks only groups them.
        let holder = owner.filter(|_| !finding.place.starts_with(UNREACHABLE));
        let holder = holder.map_or(String::new(), |owner| format!(", held by {}", title(graph, owner)));
        facts.push(short(example.type_name()) + &holder);
        facts.push(format!("retained: {}", history(suspect.retained_bytes())));

        let growth = |growth: &Growth| {
            vec![change(growth.bytes().into()), signed(growth.count().into()), short(growth.type_name())]
        };
        format!(
            "{}\n\n{}\n{}{}",
            facts.join("\n"),
            table(&["bytes", "count", "<type"], suspect.types().iter().take(TYPES_SHOWN).map(growth)),
            steps_table(places, &example.path(), owner, is_raw),
            lines.map_or(String::new(), |lines| lines.text)
        )
    }

    pub(crate) fn answer<'g>(
        &self,
        graph: &'g Graph,
        sifted: &Sifted<'g>,
        page: Page,
        is_raw: bool,
    ) -> Answer {
        let (all, places, skipped) = (&sifted.accused, Places::of(graph), skips::of(graph.size()));
        let (set_aside, rest) = (sifted.note(), self.unreached.answer(page));
        let section = |(rank, finding): (usize, &Finding<'g>)| {
            section(rank, &finding.place, &self.details(&places, finding, is_raw))
        };
        let suspects = match (all.is_empty(), &set_aside) {
            (true, None) if self.unreached.has_grown() => "Nothing that your roots reach grew.\n".to_owned(),
            (true, None) => "Nothing grew.\n".to_owned(),
            (true, Some(_)) => "Nothing kept growing.\n".to_owned(),
            (false, _) => {
                Vec::from_iter((page.skip + 1..).zip(page.of(all)).map(section)).join("\n")
                    + &page.rest(all.len())
            }
        };
        let rows = self.suspects_json(graph, page.of(all));
        let lacks_lines = rows[0]["lines"] == json!([]) && !graph.properties().addresses_are_ids;
        let advice = if lacks_lines { how_to_get_lines(graph) } else { "" };
        let paragraphs = [&suspects, &set_aside.unwrap_or_default(), advice, &skipped.text, &rest.text];
        Answer {
            text: Vec::from_iter(paragraphs.into_iter().filter(|text| !text.is_empty())).join("\n"),
            json: [sifted.json(), skipped.json, rest.json].into_iter().fold(json!({"rows": rows}), merged),
        }
    }
}
