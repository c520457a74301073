//! The body of a `.heapwalk` snapshot, behind checksums that are right.
#![no_main]

use std::io::{Cursor, Write};

fn checksum(bytes: &[u8]) -> [u8; 4] {
    let mut sum = flate2::Crc::new();
    sum.update(bytes);
    sum.sum().to_le_bytes()
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut body = flate2::write::DeflateEncoder::new(Vec::new(), flate2::Compression::none());
    body.write_all(bytes).unwrap();
    let body = body.finish().unwrap();
    let header = [&b"SNAP"[..], &checksum(&body), &(body.len() as u64).to_le_bytes(), &[0; 44]].concat();
    let file = [&b"\x89heapwalk\r\n\x1a\x01\0\0\0"[..], &header, &checksum(&header), &body].concat();
    if let Ok(graph) = heapwalk::snapshot::Series::new(Cursor::new(file)).unwrap().load(0) {
        heapwalk_fuzz::ask_graph(&graph);
    }
});
