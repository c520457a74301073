//! What a walk left out on purpose, where that can hide any amount of the heap.

use heapwalk::toolkit::text::Counted;
use heapwalk::{Size, Skip, SkipReason};
use serde_json::{Value, json};

use crate::output::{Answer, short};

/// What a weak pointer or a borrow leads to has another owner, and statics do not grow.
const HIDING: [(SkipReason, &str); 2] = [(SkipReason::Rule, "skip"), (SkipReason::Thread, "running thread")];

/// Its text is empty if there is nothing.
pub(crate) fn of(size: &Size) -> Answer {
    let (mut text, mut rows) = (String::new(), Vec::new());
    for (reason, noun) in HIDING.into_iter().filter(|&(reason, _)| size.skip_count(reason) > 0) {
        let listed = size.skips().iter().filter(|skip| skip.reason() == reason);
        let mut places = Vec::from_iter(
            listed.filter_map(Skip::referrer).map(|at| format!("{}.{}", at.type_name(), at.field())),
        );
        places.sort();
        places.dedup();
        let count = size.skip_count(reason);
        let named = Vec::from_iter(places.iter().map(|place| short(place))).join(", ");
        let named = if named.is_empty() { named } else { format!(" ({named})") };
        text += &format!("Not counted: what lies behind {}{named}.\n", Counted(count, noun));
        rows.push(json!({"reason": reason.to_string(), "count": count, "places": places}));
    }
    Answer { text, json: json!({"skipped": (!rows.is_empty()).then(|| Value::from(rows))}) }
}
