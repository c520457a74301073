//! Version 2: blocks of plain rows, each under a four-letter tag.

use super::{Columns, Counts, Index, Tables, narrow, packed_label};
use crate::input::limits;
use crate::input::{Input, Problem, Result};

struct Node {
    kind: u16,
    row: u32,
    bytes: u64,
    first_edge: u64,
    edge_count: u32,
}

fn little_endian(bytes: &[u8]) -> u64 {
    bytes.iter().rev().fold(0, |value, &byte| value << 8 | u64::from(byte))
}

fn expect(input: &mut Input, tag: &[u8; 4]) -> Result<()> {
    let (offset, found) = (input.offset(), input.array::<4>()?);
    if found == *tag { Ok(()) } else { Err(unexpected(offset, &found, tag)) }
}

fn unexpected(offset: u64, found: &[u8], tag: &[u8]) -> Problem {
    Problem::Damaged(
        offset,
        format!("`{}` stands where a `{}` block must begin", found.escape_ascii(), tag.escape_ascii()),
    )
}

/// The count after a tag. The size of a row that follows it is not always true.
fn row_count(input: &mut Input, limit: u64, what: &str) -> Result<u64> {
    let (offset, count, _) = (input.offset(), input.u64()?, input.u64()?);
    limits::check(count, limit, what, offset)
}

fn nodes(input: &mut Input, mut each: impl FnMut(Node, u64) -> Result<()>) -> Result<()> {
    for _ in 0..row_count(input, limits::NODES, "nodes")? {
        let (offset, row) = (input.offset(), input.array::<28>()?);
        let node = Node {
            kind: little_endian(&row[..2]) as u16,
            row: little_endian(&row[2..6]) as u32,
            bytes: little_endian(&row[6..8]).saturating_add(little_endian(&row[8..16])),
            first_edge: little_endian(&row[16..24]),
            edge_count: little_endian(&row[24..]) as u32,
        };
        each(node, offset)?;
    }
    Ok(())
}

/// Gives `each` a label's kind and value, and a target. Returns their number.
fn edges(input: &mut Input, mut each: impl FnMut(u64, u64, u64)) -> Result<u64> {
    fn numbers<const BOTH: usize>(input: &mut Input) -> Result<(u64, u64)> {
        input.array::<BOTH>().map(|both| (little_endian(&both[..BOTH / 2]), little_endian(&both[BOTH / 2..])))
    }
    expect(input, b"refs")?;
    let count = row_count(input, limits::EDGES, "references")?;
    for _ in 0..count {
        let [width, kind] = input.array()?;
        let (value, target) = match (width, kind) {
            (b'0', ..3) => numbers::<2>(input)?,
            (b'1', ..3) => numbers::<4>(input)?,
            (b'3', ..3) => numbers::<8>(input)?,
            (b'6', ..3) => numbers::<16>(input)?,
            _ => {
                return Err(Problem::Damaged(
                    input.offset() - 2,
                    "a reference has no known width and kind".into(),
                ));
            }
        };
        each(kind.into(), value, target);
    }
    Ok(count)
}

/// Reads from after `strs` to the end of `fram`.
fn tables(input: &mut Input, tables: &mut Tables) -> Result<()> {
    // This counts the strings before the block, or before September 2019 those in it.
    input.u64()?;
    let mut text = Vec::new();
    loop {
        let (offset, low) = (input.offset(), input.array::<4>()?);
        if low == *b"type" {
            break;
        }
        let length = little_endian([low, input.array()?].as_flattened());
        text.clear();
        input.append(limits::check(length, limits::TEXT_BYTES, "bytes of a string", offset)?, &mut text)?;
        tables.add_string(&text, offset)?;
    }
    // The high half of each word is the next field again.
    for _ in 0..row_count(input, limits::NAMES, "types")? {
        tables.types.push([input.u64()? as u32, input.u64()? as u32]);
    }
    expect(input, b"fram")?;
    for _ in 0..row_count(input, limits::NAMES, "frames")? {
        let [name, _, line, file] =
            [input.u64()?, input.u64()?, input.u64()?, input.u64()?].map(|word| word as u32);
        tables.frames.push([name, line, file]);
    }
    Ok(())
}

pub(super) fn scan(input: &mut Input, index: &mut Index) -> Result<()> {
    loop {
        let start = input.offset();
        match &input.array::<4>()? {
            b"coll" => {
                let (mut counts, mut bytes) = (Counts::default(), 0u64);
                nodes(input, |node, offset| {
                    bytes = bytes.saturating_add(node.bytes);
                    counts.add(node.kind, offset)
                })?;
                let references = edges(input, |_, _, _| {})?;
                expect(input, b"strs")?;
                tables(input, &mut index.tables)?;
                index.snapshots.push((start, Some(counts.summary(bytes, references))));
            }
            b"strs" => return trailer(input, index.snapshots.len() as u64),
            other => return Err(unexpected(start, other, b"coll")),
        }
    }
}

/// No snapshot uses the closing tables.
fn trailer(input: &mut Input, snapshots: u64) -> Result<()> {
    tables(input, &mut Tables::default())?;
    input.go_to(input.offset() + 32 * snapshots + 24)?;
    if input.u64()? != snapshots {
        return input.damaged(format!("the trailer does not count the {snapshots} snapshots before it"));
    }
    // Only at its end does a compressed file's checksum show.
    if input.peek()?.is_empty() { Ok(()) } else { input.damaged("it goes on after its trailer") }
}

pub(super) fn columns(input: &mut Input) -> Result<Columns> {
    let mut columns = Columns::default();
    expect(input, b"coll")?;
    nodes(input, |node, _| {
        columns.kinds.push(node.kind);
        columns.rows.push(node.row);
        columns.sizes.push(node.bytes);
        columns.first_edges.push(narrow(node.first_edge));
        columns.edge_counts.push(node.edge_count);
        Ok(())
    })?;
    edges(input, |kind, value, target| {
        columns.labels.push(packed_label(kind, value));
        columns.targets.push(narrow(target));
    })?;
    Ok(columns)
}
