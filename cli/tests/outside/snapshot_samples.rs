//! Files from MoarVM, Node and Julia, against figures from other readers.

use serde_json::{Value, json};

use crate::common::*;
use crate::sample;

#[test]
fn moar_summaries() {
    for (name, bytes, index, counts) in [
        (
            "audit_v3.mvmheap",
            json!([51_987_308, 55_301_755, 58_627_923, 59_132_938]),
            2,
            [481_215, 2757, 2758, 2589, 1_851_619],
        ),
        (
            "audit_v2.mvmheap.zst",
            json!([51_986_071, 55_295_351, 58_627_312, 58_738_589]),
            2,
            [481_198, 2758, 2759, 2588, 1_864_338],
        ),
        (
            "queue_v2.mvmheap.zst",
            json!([7_561_786, 7_574_355, 9_015_795, 9_281_387, 9_240_463]),
            3,
            [57_112, 316, 317, 904, 233_846],
        ),
        (
            "killed_v2.mvmheap.zst",
            json!([7_903_728, 7_578_533, 9_019_901]),
            2,
            [56_617, 315, 316, 904, 262_245],
        ),
        ("killed_v3.mvmheap", json!([7_175_904, 7_574_083]), 1, [56_122, 315, 316, 904, 254_172]),
    ] {
        let outcome = run("summary {} --json", &[&sample(name)]);
        let snapshots = &serde_json::from_str::<Value>(&outcome.out).unwrap()["snapshots"];
        assert_eq!(
            (column(snapshots, "bytes"), outcome.err.contains("cut off")),
            (bytes, name.starts_with("killed"))
        );
        assert_eq!(
            ["objects", "type_objects", "type_tables", "frames", "references"]
                .map(|key| &snapshots[index][key]),
            counts.map(Value::from).each_ref()
        );
    }
}

fn answers(name: &str, typed: &str) -> Vec<Value> {
    let outcome = outcome(&mut command("shell {} --json", &[&sample(name)]), typed);
    assert!(!outcome.err.contains("error"), "{}", outcome.err);
    outcome.out.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn counts_over_time(name: &str, type_name: &str, snapshots: usize) -> Value {
    let typed: String =
        (0..snapshots).map(|index| format!("snapshot {index}\ncount objects type={type_name}\n")).collect();
    column(&answers(name, &typed).into(), "count")
}

#[test]
fn audit() {
    for name in ["audit_v2.mvmheap.zst", "audit_v3.mvmheap"] {
        assert_eq!(counts_over_time(name, "Ticket", 4), json!([200, 400, 600, 600]));
        let found = answers(
            name,
            "snapshot 2\ntop 3 objects by size\nfind 1 objects type=\"Ticket\"\nfind objects type=\"AuditLog\"\npath 226",
        );
        assert_eq!(column(&found[0]["rows"], "name"), json!(["Buf[uint8]", "NQPArray", "BOOTStaticFrame"]));
        assert_eq!(column(&found[0]["rows"], "bytes"), json!([9_864_000, 9_152_944, 8_312_685]));
        assert_eq!(
            [1, 2].map(|answer| column(&found[answer]["rows"], "retained")),
            [json!([16_592]), json!([9_992_344])]
        );
        if name.contains("v3") {
            assert_eq!(
                column(&found[3]["steps"], "id"),
                json!([0, 8, 11, 488_645, 488_647, 488_648, 24, 225, 226])
            );
        }
        let suspect = first_suspect(&[&sample(name)], "Ticket", "$audit");
        assert_eq!(suspect["growth_bytes"], 400 * (16_592 + 48) + 6144);
        assert_eq!([&suspect["place"], &suspect["level_since"]], [&json!("$audit.(AuditLog)[]"), &json!(2)]);
    }
}

#[test]
fn plumbing_is_folded_and_warming_up_comes_last() {
    let file = &[&*sample("audit_v3.mvmheap")];
    let rows = json("leaks {}", file)["rows"].take();
    let (first, rest) = rows.as_array().unwrap().split_first().unwrap();
    assert!(first["warm_up"].is_null() && rest.len() > 100 && rest.iter().all(|row| row["warm_up"] == true));

    let [folded, raw] =
        ["", " --raw"].map(|flag| text(&format!("path {{}} $audit.(AuditLog)[]{flag}"), file));
    let words = |text: &str, place| {
        Vec::from_iter(
            text.lines().skip(1).take(4).map(|row| row.split_whitespace().nth(place).unwrap().to_owned()),
        )
    };
    assert_eq!(words(&folded, 1), ["(internal)", "$audit", "(attribute)", "[599]"]);
    assert_eq!(words(&folded, 2), ["<unit>", "AuditLog", "Array", "Ticket"]);
    assert!(raw.contains("BOOTHash") && raw.contains("Scalar") && !raw.contains('?'), "{raw}");
}

#[test]
fn queue() {
    assert_eq!(counts_over_time("queue_v2.mvmheap.zst", "Message", 5), json!([0, 250, 500, 750, 750]));
    let found = answers(
        "queue_v2.mvmheap.zst",
        "snapshot 3\nfind objects type=Wide\nshow 13\nfind objects type=RetryQueue",
    );
    assert_eq!(
        [&found[0]["rows"][0]["bytes"], &found[1]["retained"], &found[2]["rows"][0]["retained"]],
        [40_032, 3_148_056, 40]
    );
    let suspect = first_suspect(&[&sample("queue_v2.mvmheap.zst")], "Message", "$queue");
    assert_eq!(suspect["place"], "$queue.(RetryQueue)[]");
}

#[test]
fn node_and_julia() {
    let holders = [("KeyHolder", 1, 800_584), ("MapHolder", 1, 352), ("Owner", 1, 240_632)];
    for (name, totals, classes) in [
        ("listener_0", [48_752, 215_095, 5_683_769], [&[("Widget", 300, 1_296_000)][..], &holders].concat()),
        (
            "listener_1",
            [50_555, 221_103, 7_015_529],
            [&[("Widget", 600, 2_592_000), ("Step", 5001, 200_040)][..], &holders].concat(),
        ),
        (
            "listener_node26",
            [57_270, 239_023, 8_996_049],
            vec![("Widget", 600, 2_601_600), ("KeyHolder", 1, 800_600)],
        ),
        ("julia_registry_cut", [62_004, 196_762, 9_562_161], vec![("Main.Registry", 1, 4_136_336)]),
    ] {
        let found = answers(&format!("{name}.heapsnapshot.zst"), "summary\ntop objects");
        assert_eq!(
            ["objects", "references", "bytes"].map(|key| &found[0]["snapshots"][0][key]),
            totals.map(Value::from).each_ref()
        );
        for (class, count, retained) in classes {
            let row = found[1]["rows"].as_array().unwrap().iter().find(|row| row["name"] == class).unwrap();
            assert_eq!([&row["count"], &row["retained"]], [count, retained], "{name}: {class}");
        }
    }
    let pair = [0, 1].map(|round| sample(&format!("listener_{round}.heapsnapshot.zst")));
    assert_eq!(first_suspect(&[&pair[0], &pair[1]], "Widget", "tick")["place"], "bus._events.tick[]");
    let job = json("show {} (Main.Registry).jobs[]", &[&sample("julia_registry_cut.heapsnapshot.zst")]);
    assert_eq!([&job["name"], &job["retained"]], [&json!("Main.Job"), &json!(8264)]);
}
