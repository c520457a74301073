//! Instruments' details of allocations, written from descriptions of their rows.

use serde_json::json;

use crate::common::*;

const LIST: &str = r#"<row address="0x10" category="Malloc 48 Bytes" live="true" size="48" responsible-caller="load&lt;T&gt;" responsible-library="Shop"/>
<row size="48" live="false" category="Malloc 48 Bytes" responsible-library="Shop" responsible-caller="load&lt;T&gt;" index="1"/>
<row address="0x30" category="VM: Stack" live="true" size="4096" responsible-caller="&lt;Call stack limit reached&gt;" responsible-library=""/>"#;
const STATISTICS: &str = r#"<row category="All Heap &amp; Anonymous VM" persistent-bytes="900" count-persistent="9" total-bytes="2000" count-total="20"/>
<row category="All Heap Allocations" persistent-bytes="900" count-persistent="9" total-bytes="2000" count-total="20"/>
<row category="Order" persistent-bytes="800" count-persistent="8" total-bytes="1500" count-total="15" count-events="22"/>
<row category="CFString" persistent-bytes="100" count-persistent="1" total-bytes="500" count-total="5"/>"#;
const LEAKS: &str = r#"<row leaked-object="Order" size="300" count="3" address="0x10" responsible-frame="check_out" responsible-library="Shop"/>"#;

fn export(rows: &str) -> String {
    format!(
        "<?xml version=\"1.0\"?>\n<trace-query-result>\n<node xpath='//trace-toc[1]'>\n{rows}\n</node></trace-query-result>\n"
    )
}

#[test]
fn each_detail_gives_its_totals_and_stacks_however_it_was_saved() {
    let all = |live_bytes, live_blocks, allocated_bytes, allocations| json!({"live_bytes": live_bytes, "live_blocks": live_blocks, "allocated_bytes": allocated_bytes, "allocations": allocations});
    for (rows, metrics, stacks) in [
        (
            LIST,
            all(4144, 2, 4192, 3),
            &["Malloc 48 Bytes;load<T>", "VM: Stack;<Call stack limit reached>"][..],
        ),
        (STATISTICS, all(900, 9, 2000, 20), &["CFString", "Order"]),
        (LEAKS, json!({"live_bytes": 300, "live_blocks": 3}), &["Order;check_out"]),
    ] {
        for form in messy_forms(&export(rows)).into_iter().chain([export(rows)]) {
            assert_eq!(json("summary {}", &[&holding(&form)])["metrics"], metrics, "{form}");
        }
        let found = folded(&holding(export(rows)), "--raw");
        assert!(
            found.len() == stacks.len()
                && found.iter().zip(stacks).all(|(found, stack)| found.starts_with(stack)),
            "{found:?}"
        );
    }
    assert!(run("top {}", &[&holding(export(LEAKS))]).err.contains("that of all its blocks"));
}

#[test]
fn what_cannot_be_counted_is_refused() {
    for (rows, message) in [
        (format!("{LIST}\n{STATISTICS}"), "line 7: it has several details"),
        (LIST.replace("size=\"4096\"", "size=\"4 KiB\""), "line 6: `4 KiB` is no whole number"),
        (LIST.replace("\"false\"", "\"no\""), "`live` is `no`"),
        (LEAKS.replace("count=", "number="), "a row has no `count`"),
        (String::new(), "no row of allocations"),
    ] {
        refused("summary {}", &[&holding(export(&rows))], message);
    }
}
