//! Reading and writing files, whatever their format.

use std::io::Write;

use crate::common::*;
use crate::{Folder, survives_damage};

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn each_format_is_known_by_its_content_plain_or_compressed() {
    let folder = Folder::new();
    let heaps = [
        std::fs::read(folder.series()).unwrap(),
        crate::moar::version_2(2),
        crate::moar::version_3(2),
        crate::v8::heap().into(),
    ];
    for plain in heaps {
        let answers = |bytes: &[u8]| {
            ["summary {}", "top {}", "find {} --snapshot 0"].map(|words| text(words, &[&folder.file(bytes)]))
        };
        let (first, second) = plain.split_at(100);
        for packed in
            [zstd::encode_all(&plain[..], 1).unwrap(), gzip(&plain), [gzip(first), gzip(second)].concat()]
        {
            assert_eq!(answers(&packed), answers(&plain));
        }
    }
    for form in utf16_forms(&crate::v8::heap()) {
        assert_eq!(text("top {}", &[&holding(gzip(&form))]), text("top {}", &[&holding(crate::v8::heap())]));
    }
    let piped = outcome(&mut command("top /dev/stdin", &[]), &crate::v8::heap());
    assert!(piped.out.contains("Widget"), "{piped:?}");
}

#[test]
fn what_is_no_heap_is_refused() {
    let folder = Folder::new();
    for (bytes, message) in [
        (&b""[..], "it is empty"),
        (b"hello", "it is no .heapwalk, .mvmheap"),
        (b"{\"traceEvents\": []}", "it is JSON, but no .heapsnapshot"),
        (b"MoarHeapDumpv004", "version 004"),
        (b"\x89heapwalk\r\n\x1a\x03\0\0\0", "format version 3, and this heapwalk knows only up to 2"),
        (
            b"\x28\xb5\x2f\xfd\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff",
            "it does not decompress",
        ),
    ] {
        refused("summary {}", &[&folder.file(bytes)], message);
    }
    refused("summary {}", &[&folder.path("missing")], "missing: No such file");
    refused("summary {}", &[&folder.path("")], "directory");
}

#[test]
fn a_bomb_is_refused_before_it_has_gone_off() {
    let start = zstd::encode_all(&b"{\"other\": ["[..], 1).unwrap();
    let bomb = [start, zstd::encode_all(&vec![b' '; 1 << 24][..], 1).unwrap().repeat(10_000)].concat();
    refused("summary {}", &[&Folder::new().file(bomb)], "expands more than 1,000 times");
}

#[test]
fn a_series_that_is_cut_off_or_damaged() {
    let folder = Folder::new();
    let mut bytes = std::fs::read(folder.series()).unwrap();
    let cut = run("summary {} --json", &[&folder.file(&bytes[..bytes.len() - 1])]);
    assert!(
        cut.code == 0
            && cut.err.contains("reading its 2 whole snapshots")
            && cut.out.matches("index").count() == 2,
        "{cut:?}"
    );
    survives_damage(&bytes, 23);
    bytes[90] ^= 1;
    refused(
        "top {} --snapshot 0",
        &[&folder.file(&bytes)],
        "damaged at offset 80: snapshot 0 fails its checksum",
    );
}

#[test]
fn converting_keeps_every_answer() {
    let folder = Folder::new();
    let converted = folder.path("out.heapwalk");
    for bytes in
        [std::fs::read(folder.series()).unwrap(), crate::moar::version_3(2), crate::v8::heap().into()]
    {
        let original = folder.file(bytes);
        text("convert {} -o {} --payloads", &[&original, &converted]);
        for words in ["top {}", "find {} --snapshot 0", "show {} 1"] {
            assert_eq!(json(words, &[&converted]), json(words, &[&original]));
        }
        text("convert {} -o {}", &[&original, &folder.path("out.heapsnapshot")]);
        let [before, after] =
            [&original, &folder.path("out.heapsnapshot")].map(|file| json("summary {}", &[file]));
        assert_eq!(
            after["snapshots"][0]["bytes"],
            before["snapshots"].as_array().unwrap().last().unwrap()["bytes"]
        );
    }
    assert!(text("find {}", &[&converted]).contains("secret"));
    text("convert {} -o {}", &[&folder.path("file"), &converted]);
    assert!(
        !text("find {}", &[&converted]).contains("secret")
            && text("find {}", &[&converted]).contains("onTick")
    );
}

#[test]
#[cfg(unix)]
fn output_is_replaced_whole_and_is_never_the_input() {
    let folder = Folder::new();
    let (series, link, report) = (folder.series(), folder.path("link.heapwalk"), folder.path("report.html"));
    std::os::unix::fs::symlink(&series, &link).unwrap();
    refused("convert {} -o {}", &[&series, &link], "would replace the input");
    refused("report {} -o {}", &[&link, &series], "would replace the input");
    refused("convert {} -o {}", &[&series, &report], "must end in .heapwalk or .heapsnapshot");
    refused("report {} -o {}", &[&series, &folder.path("")], "it is a directory");

    std::fs::write(&report, "earlier").unwrap();
    refused("report {} -o {}", &[&folder.file(&crate::v8::heap()[..900]), &report], "cut off");
    assert_eq!(std::fs::read_to_string(&report).unwrap(), "earlier");
    text("report {} -o {}", &[&series, &report]);
    assert!(std::fs::read_to_string(&report).unwrap().starts_with("<!doctype html>"));
    assert_eq!(folder.path("").read_dir().unwrap().count(), 4);
}
