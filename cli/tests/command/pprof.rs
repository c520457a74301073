//! pprof files, written here from the field numbers of `profile.proto`.

use prost::encoding::{WireType, encode_key, encode_varint};
use serde_json::{Value, json};

use crate::common::*;

const STRINGS: &str =
    ",alloc_objects,count,alloc_space,bytes,inuse_objects,inuse_space,_ZN5store4loadEv,save,a.so,b.so";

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
