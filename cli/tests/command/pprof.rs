//! pprof files, written here from the field numbers of `profile.proto`.

use prost::encoding::{WireType, encode_key, encode_varint};
use serde_json::{Value, json};

use crate::common::*;

const STRINGS: &str = ",alloc_objects,count,alloc_space,bytes,inuse_objects,inuse_space,_ZN5store4loadEv,save,a.so,b.so,main,pool_.*,pool_get(int),pool_kept";

fn string(text: &str) -> u64 {
    STRINGS.split(',').position(|known| known == text).unwrap() as u64
}

/// Fields that are numbers.
fn numbers(fields: &[(u32, u64)]) -> Vec<u8> {
    let mut bytes = Vec::new();
    for &(field, value) in fields {
        encode_key(field, WireType::Varint, &mut bytes);
        encode_varint(value, &mut bytes);
    }
    bytes
}

fn nested(field: u32, content: &[u8]) -> Vec<u8> {
    let mut bytes = Vec::new();
    encode_key(field, WireType::LengthDelimited, &mut bytes);
    encode_varint(content.len() as u64, &mut bytes);
    [&bytes, content].concat()
}

/// A profile with these types and their units, and then `rest`.
fn file(types: &[(&str, &str)], rest: &[Vec<u8>]) -> tempfile::TempPath {
    let types = types.iter().map(|(name, unit)| nested(1, &numbers(&[(1, string(name)), (2, string(unit))])));
    let strings = STRINGS.split(',').map(|text| nested(6, text.as_bytes()));
    holding(Vec::from_iter(types.chain(rest.iter().cloned()).chain(strings).flatten()))
}

#[test]
fn the_default_metric_is_the_one_that_pprof_shows() {
    let types = [
        ("alloc_objects", "count"),
        ("alloc_space", "bytes"),
        ("inuse_objects", "count"),
        ("inuse_space", "bytes"),
    ];
    let sample = nested(2, &numbers(&[(2, 9), (2, 900), (2, 2), (2, 200)]));
    for (default, value) in [("", 200), ("alloc_space", 900), ("inuse_objects", 2), ("save", 200)] {
        let profile = file(&types, &[sample.clone(), numbers(&[(14, string(default))])]);
        assert_eq!(json("top {}", &[&profile])["rows"][0]["value"], value, "{default}");
        assert_eq!(json("top {} --metric allocated_bytes", &[&profile])["rows"][0]["count"], 9);
    }
}

#[test]
fn the_metric_that_was_converted_stays_the_default() {
    let export = tempfile::Builder::new().suffix(".pb.gz").tempfile().unwrap().into_temp_path();
    let profile = holding("bytes allocated, allocations\n700 7 int[] f a.d:3\n");
    for (flags, stack) in [("", "f 700"), (" --metric allocations", "f 7")] {
        text(&format!("convert {{}} -o {{}}{flags}"), &[&profile, &export]);
        assert_eq!(folded(&export, ""), [stack]);
    }
}

#[test]
fn frames_without_a_name_stay_apart() {
    let location = |id, mapping, address, function: Option<u64>| {
        let line = function.map(|function| nested(4, &numbers(&[(1, function)])));
        let sample = nested(2, &numbers(&[(1, id), (2, 100 - id)]));
        [
            nested(4, &[numbers(&[(1, id), (2, mapping), (3, address)]), line.unwrap_or_default()].concat()),
            sample,
        ]
        .concat()
    };
    let profile = file(
        &[("inuse_space", "bytes")],
        &[
            nested(3, &numbers(&[(1, 1), (5, string("a.so"))])),
            nested(3, &numbers(&[(1, 2), (5, string("b.so"))])),
            nested(5, &numbers(&[(1, 1), (3, string("_ZN5store4loadEv"))])),
            nested(5, &numbers(&[(1, 2), (3, string("save"))])),
            nested(5, &numbers(&[(1, 3)])),
            location(1, 1, 0x10, None),
            location(2, 1, 0x20, None),
            location(3, 2, 0x20, None),
            location(4, 1, 0x40, Some(1)),
            location(5, 1, 0x50, Some(2)),
            location(6, 1, 0x60, Some(3)),
        ],
    );
    let rows: Value = json("top {}", &[&profile])["rows"].take();
    assert_eq!(
        column(&rows, "name"),
        json!(["0x10", "0x20", "0x20 in b.so", "store::load()", "save", "0x60"])
    );
    assert_eq!(column(&rows, "value"), json!([99, 98, 97, 96, 95, 94]));
}

/// A function and its location have the id of its name.
fn functions(names: &[&str]) -> Vec<u8> {
    let both = |id| {
        let line = nested(4, &numbers(&[(1, id), (2, 7)]));
        [nested(5, &numbers(&[(1, id), (2, id)])), nested(4, &[numbers(&[(1, id)]), line].concat())].concat()
    };
    names.iter().flat_map(|name| both(string(name))).collect()
}

fn sample(innermost_first: &[&str], values: &[i64]) -> Vec<u8> {
    let locations = innermost_first.iter().map(|name| (1, string(name)));
    nested(2, &numbers(&Vec::from_iter(locations.chain(values.iter().map(|&value| (2, value as u64))))))
}

#[test]
fn a_difference_keeps_its_signs() {
    let types = [("alloc_space", "bytes"), ("inuse_objects", "count"), ("inuse_space", "bytes")];
    let samples = [sample(&["main"], &[1000, 10, 1000]), sample(&["save"], &[200, -3, -300])];
    let profile = file(&types, &[functions(&["main", "save"]), samples.concat()]);
    let metrics = json("summary {}", &[&profile])["metrics"].take();
    assert_eq!(
        ["allocated_bytes", "live_bytes", "live_blocks"].map(|name| metrics[name].clone()),
        [1200, 700, 7]
    );
    let rows = json("top {}", &[&profile])["rows"].take();
    assert_eq!([column(&rows, "bytes"), column(&rows, "count")], [json!([1000, -300]), json!([10, -3])]);
    assert_eq!(
        column(&json("top {} --metric allocated_bytes", &[&profile])["rows"], "value"),
        json!([1000, 200])
    );
    refused("leaks {} {}", &[&profile, &profile], "a difference already");
}

#[test]
fn fields_that_are_unknown_are_passed_over_wherever_they_stand() {
    // One of each wire type: a number, 64 bits, bytes, a group, and 32 bits.
    let unknown = [
        &numbers(&[(99, 1)])[..],
        b"\x81\x0612345678",
        &nested(15, b"ab"),
        b"\xab\x06\x08\x01\xac\x06",
        b"\xb5\x061234",
    ];
    let unknown = unknown.concat();
    let labelled =
        [numbers(&[(1, string("main")), (2, 5)]), nested(3, &numbers(&[(1, 1), (3, 64)])), unknown.clone()];
    let plain = file(
        &[("inuse_space", "bytes")],
        &[functions(&["main"]), unknown.clone(), nested(2, &labelled.concat())],
    );
    let profile = holding([&unknown[..], &std::fs::read(plain).unwrap(), &unknown].concat());
    let outcome = run("convert {} -o -", &[&profile]);
    assert_eq!((&*outcome.out, &*outcome.err), ("main 5\n", ""));
}

#[test]
fn frames_that_the_file_drops_are_folded() {
    let profile = file(
        &[("inuse_space", "bytes")],
        &[
            functions(&["main", "save", "pool_get(int)", "pool_kept"]),
            sample(&["save", "pool_get(int)", "main"], &[1]),
            sample(&["pool_kept", "main"], &[20]),
            sample(&["save", "pool_get(int)"], &[300]),
            numbers(&[(7, string("pool_.*")), (8, string("pool_kept"))]),
        ],
    );
    assert_eq!(folded(&profile, ""), ["main 1", "main;pool_kept 20", "pool_get(int);save 300"]);
}
