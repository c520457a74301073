//! What an answer says of the snapshots that it compared.

use serde_json::{Value, json};

use super::merged;
use super::summary::shown_process;
use crate::output::Answer;
use crate::subject::{Comparison, Runs};

/// Some sentences for people, unless the comparison is just what they asked for.
pub(crate) fn caveats(comparison: &Comparison) -> Option<String> {
    let [first, last] = comparison.ends();
    let mut text = format!("This is from snapshot {first} to snapshot {last}.");
    match comparison.runs {
        Runs::One => {}
        Runs::OneOfSeveral(process) => {
            let which = process.map_or(String::new(), |process| format!(", {}", shown_process(process)));
            text += &format!(" They are of one run{which}; --from or --to chooses another.");
        }
        Runs::Mixed => text += " They are not all of one run of the program.",
    }
    if !comparison.left_out.0.is_empty() {
        text += &format!(" Left out as incomplete: {}.", comparison.left_out);
    }
    if !comparison.gaps.is_empty() {
        text += &format!(" What it compares has gaps: {}.", comparison.gaps);
    }
    if comparison.is_cut {
        text += " A file is cut off or damaged, so snapshots are lost.";
    }
    if let Some(exit) = comparison.unused_exit {
        text += &format!(
            " Snapshot {exit} was taken as the program exited, and is compared only if you ask for it."
        );
    }
    if comparison.ends_at_exit {
        text += &format!(
            " Snapshot {last} was taken as the program exited, and lacks what it had freed by then: \
             take two while it runs, with a shorter --every."
        );
    }
    let meets_exit = comparison.unused_exit.is_some() || comparison.ends_at_exit;
    (!comparison.is_complete() || meets_exit || comparison.runs != Runs::One).then_some(text)
}

pub(crate) fn comparison_json(comparison: &Comparison) -> Value {
    let left_out =
        comparison.left_out.0.iter().map(|(index, gaps)| json!({"index": index, "gaps": gaps.in_words()}));
    json!({
        "complete": comparison.is_complete(),
        "compared": comparison.compared,
        "left_out": Value::from_iter(left_out),
        "gaps": comparison.gaps.in_words(),
        "mixes_runs": comparison.runs == Runs::Mixed,
        "cut_off": comparison.is_cut,
    })
}

pub(crate) fn with_caveats(Answer { text, json }: Answer, comparison: &Comparison) -> Answer {
    Answer {
        text: text + &caveats(comparison).map_or(String::new(), |caveats| format!("\n{caveats}\n")),
        json: merged(json, comparison_json(comparison)),
    }
}
