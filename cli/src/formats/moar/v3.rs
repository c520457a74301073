//! Version 3: named blocks, most of them one column in one zstd frame.

use std::io::Read;

use hashbrown::HashMap;

use super::{Columns, Counts, Index, Summary, Tables, narrow, packed_label};
use crate::input::limits;
use crate::input::{Input, Problem, Result};

const OF_SNAPSHOTS: [&str; 8] =
    ["colkind", "colsize", "coltofi", "colrfcnt", "colrfstr", "colusize", "refdescr", "reftrget"];
const OF_TABLES: [&str; 7] = ["strings", "reprname", "typename", "sfname", "sfcuid", "sfline", "sffile"];
const RANKINGS: [&str; 2] = ["topIDs", "topscore"];

/// A block as it is stored.
#[derive(Default)]
struct Block {
    name: String,
    offset: u64,
    /// Of a column's elements.
    width: usize,
    bytes: Vec<u8>,
}

impl Block {
    /// Passes over a frame that is not `wanted`.
    fn read(input: &mut Input, wanted: &[&str]) -> Result<Self> {
        let (offset, name) = (input.offset(), input.array::<8>()?);
        let name = name.split(|&byte| byte == 0).next().unwrap_or_default().escape_ascii().to_string();
        let mut block = Self { name, offset, ..Self::default() };
        match block.name.as_str() {
            "filemeta" | "snapmeta" | "toc" => {
                let count = input.u64()?;
                let length =
                    if block.name == "toc" { count.saturating_mul(24).saturating_add(8) } else { count };
                input.append(
                    limits::check(length, limits::TEXT_BYTES, "bytes of a header", offset)?,
                    &mut block.bytes,
                )?;
            }
            name if [&OF_SNAPSHOTS[..], &OF_TABLES, &RANKINGS].iter().any(|names| names.contains(&name)) => {
                block.width = if name == "strings" { 1 } else { u16::from_le_bytes(input.array()?).into() };
                // The frame's length should stand here, and is 0.
                input.u64()?;
                frame(input, wanted.contains(&name).then_some(&mut block.bytes))?;
            }
            name => return Err(Problem::Damaged(offset, format!("`{name}` is no block of this format"))),
        }
        Ok(block)
    }

    fn damaged(&self, what: impl std::fmt::Display) -> Problem {
        Problem::Damaged(self.offset, format!("the block `{}` {what}", self.name))
    }

    /// Gives `each` the decompressed bytes, in pieces that split no element.
    fn unpack(&self, mut each: impl FnMut(&[u8])) -> Result<()> {
        const PIECE: u64 = 64 << 10;
        let broken = |error| self.damaged(format_args!("does not decompress: {error}"));
        let mut decoder = zstd::Decoder::with_buffer(&self.bytes[..]).map_err(broken)?;
        let mut piece = Vec::with_capacity(PIECE as usize);
        for _ in 0..crate::input::most_unpacked(self.bytes.len() as u64) / PIECE {
            piece.clear();
            if decoder.by_ref().take(PIECE).read_to_end(&mut piece).map_err(broken)? % self.width != 0 {
                return Err(self.damaged("ends within an element"));
            }
            each(&piece);
            if piece.len() < PIECE as usize {
                return Ok(());
            }
        }
        Err(self.damaged(format_args!("is refused: {}", crate::input::EXPANDS_TOO_MUCH)))
    }

    fn column<T>(&self, convert: impl Fn(u64) -> T + Copy) -> Result<Vec<T>> {
        fn of_width<const WIDTH: usize, T>(block: &Block, convert: impl Fn(u64) -> T) -> Result<Vec<T>> {
            let widen = |element: &[u8]| {
                u64::from_le_bytes(std::array::from_fn(|byte| if byte < WIDTH { element[byte] } else { 0 }))
            };
            let mut values = Vec::new();
            block.unpack(|piece| values.extend(piece.chunks_exact(WIDTH).map(widen).map(&convert)))?;
            Ok(values)
        }
        match self.width {
            1 => of_width::<1, T>(self, convert),
            2 => of_width::<2, T>(self, convert),
            4 => of_width::<4, T>(self, convert),
            8 => of_width::<8, T>(self, convert),
            width => Err(self.damaged(format_args!("has elements of {width} bytes"))),
        }
    }

    fn total(&self, key: &str) -> Result<u64> {
        let json = serde_json::from_slice::<serde_json::Value>(
            self.bytes.strip_suffix(b"\0").unwrap_or(&self.bytes),
        );
        json.ok()
            .and_then(|json| json[key].as_u64())
            .ok_or_else(|| self.damaged(format_args!("has no `{key}`")))
    }
}

/// Finds the end of a zstd frame from its headers (RFC 8878), without decompressing it.
fn frame(input: &mut Input, mut copy: Option<&mut Vec<u8>>) -> Result<()> {
    let mut pass = |input: &mut Input, header: &[u8], length: u64| match &mut copy {
        Some(copy) => {
            copy.extend(header);
            input.append(length, copy)
        }
        None => input.go_to(input.offset() + length),
    };
    let header @ [0x28, 0xb5, 0x2f, 0xfd, flags] = input.array()? else {
        return Err(Problem::Damaged(input.offset() - 5, "no zstd frame begins here".into()));
    };
    let (is_one_segment, has_checksum) = (u64::from(flags >> 5 & 1), u64::from(flags >> 2 & 1));
    let (dictionary, content_size) =
        ([0, 1, 2, 4][usize::from(flags & 3)], [is_one_segment, 2, 4, 8][usize::from(flags >> 6)]);
    pass(input, &header, 1 - is_one_segment + dictionary + content_size)?;
    loop {
        let header @ [low, middle, high] = input.array()?;
        let length = match (low >> 1 & 3, u64::from(u32::from_le_bytes([low, middle, high, 0]) >> 3)) {
            (3, _) | (_, 0x20001..) => {
                return Err(Problem::Damaged(input.offset() - 3, "a zstd block is malformed".into()));
            }
            (1, _) => 1,
            (_, length) => length,
        };
        pass(input, &header, length)?;
        if low & 1 != 0 {
            return pass(input, &[], 4 * has_checksum);
        }
    }
}

type Blocks = HashMap<String, Block>;

/// Reads up to and with the next table of contents.
fn section(input: &mut Input, wanted: &[&str]) -> Result<Blocks> {
    let mut blocks = Blocks::new();
    while !blocks.contains_key("toc") {
        let block = Block::read(input, wanted)?;
        if let Some(earlier) = blocks.insert(block.name.clone(), block) {
            return Err(earlier.damaged("comes twice in one snapshot"));
        }
    }
    Ok(blocks)
}

fn add_tables(blocks: &Blocks, tables: &mut Tables) -> Result<()> {
    if let Some(block) = blocks.get("strings") {
        let mut all = Vec::new();
        block.unpack(|piece| all.extend(piece))?;
        let mut rest = &all[..];
        while !rest.is_empty() {
            let split = rest
                .split_first_chunk()
                .and_then(|(length, rest)| rest.split_at_checked(u32::from_le_bytes(*length) as usize));
            let text;
            (text, rest) = split.ok_or_else(|| block.damaged("ends within a string"))?;
            tables.add_string(text, block.offset)?;
        }
    }
    tables.types.extend(rows(blocks, ["reprname", "typename"])?);
    tables.frames.extend(rows(blocks, ["sfname", "sfline", "sffile"])?);
    Ok(())
}

fn rows<const N: usize>(blocks: &Blocks, names: [&str; N]) -> Result<Vec<[u32; N]>> {
    let columns =
        names.iter().map(|&name| blocks.get(name).map_or(Ok(Vec::new()), |block| block.column(narrow)));
    let columns = columns.collect::<Result<Vec<_>>>()?;
    if columns.iter().any(|column| column.len() != columns[0].len()) {
        return Err(blocks["toc"]
            .damaged(format_args!("follows columns `{}` of different lengths", names.join("`, `"))));
    }
    Ok((0..columns[0].len()).map(|row| std::array::from_fn(|column| columns[column][row])).collect())
}

/// Each snapshot ends in a table of its own contents, and then comes one of the
/// whole file's. So do the closing tables, which only a finished file has.
pub(super) fn scan(input: &mut Input, index: &mut Index) -> Result<()> {
    let mut sections_without_snapshot = 0;
    while sections_without_snapshot < 3 - usize::from(index.snapshots.is_empty()) || !input.peek()?.is_empty()
    {
        let (start, blocks) = (input.offset(), section(input, &OF_TABLES)?);
        add_tables(&blocks, &mut index.tables)?;
        sections_without_snapshot += 1;
        if blocks.contains_key("colkind") {
            index.snapshots.push((start, None));
            sections_without_snapshot = 0;
        }
    }
    Ok(())
}

fn find<'b>(blocks: &'b Blocks, name: &str) -> Result<&'b Block> {
    blocks
        .get(name)
        .ok_or_else(|| blocks["toc"].damaged(format_args!("ends a snapshot that has no `{name}`")))
}

/// The header's count of frames misses some, so the kinds are counted.
pub(super) fn summary(input: &mut Input) -> Result<Summary> {
    let (blocks, mut counts) = (section(input, &["colkind"])?, Counts::default());
    let (header, kinds) = (find(&blocks, "snapmeta")?, find(&blocks, "colkind")?);
    kinds
        .column(|kind| kind.try_into().unwrap_or(0))?
        .into_iter()
        .try_for_each(|kind| counts.add(kind, kinds.offset))?;
    Ok(counts.summary(header.total("total_heap_size")?, header.total("total_refs")?))
}

pub(super) fn columns(input: &mut Input) -> Result<Columns> {
    let blocks = section(input, &OF_SNAPSHOTS)?;
    let narrowed = |name| find(&blocks, name)?.column(narrow);
    let (labels, rest) = std::thread::scope(|scope| {
        let labels = scope.spawn(|| {
            let labels = find(&blocks, "refdescr")?.column(|label| packed_label(label, label >> 2))?;
            Ok((labels, narrowed("colrfstr")?, narrowed("colrfcnt")?))
        });
        let rest = (|| {
            let kinds = find(&blocks, "colkind")?.column(|kind| kind.try_into().unwrap_or(0))?;
            let (mut sizes, own) = (find(&blocks, "colusize")?.column(|bytes| bytes)?, narrowed("colsize")?);
            if sizes.len() != own.len() {
                return Err(find(&blocks, "colsize")?.damaged("has not one size for each node"));
            }
            sizes.iter_mut().zip(own).for_each(|(size, own)| *size = size.saturating_add(own.into()));
            Ok(Columns {
                kinds,
                sizes,
                rows: narrowed("coltofi")?,
                targets: narrowed("reftrget")?,
                ..Columns::default()
            })
        })();
        (labels.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)), rest)
    });
    let ((labels, first_edges, edge_counts), rest): (_, Columns) = (labels?, rest?);
    // The frames have no checksum, so this is what shows damage to a size.
    let header = find(&blocks, "snapmeta")?;
    if rest.sizes.iter().fold(0u64, |sum, &size| sum.saturating_add(size))
        != header.total("total_heap_size")?
    {
        return Err(header.damaged("has another total than the nodes that follow it"));
    }
    Ok(Columns { labels, first_edges, edge_counts, ..rest })
}
