//! From bytes to text.

use std::io::{self, Read};

use encoding_rs_io::DecodeReaderBytesBuilder;

/// UTF-8 with no byte-order mark, from UTF-8 or from UTF-16 with a mark. Bytes that are neither pass as they are.
pub(crate) fn as_utf8(bytes: impl Read) -> impl Read {
    DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes)
}

pub(crate) fn read_text(path: &std::path::Path) -> io::Result<String> {
    io::read_to_string(as_utf8(std::fs::File::open(path)?))
}
