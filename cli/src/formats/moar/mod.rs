//! MoarVM's `.mvmheap`, versions 2 and 3.
//!
//! Both are read forward, since a killed process leaves no table of contents.
//! One pass finds the snapshots and reads the tables that they all share.

mod graph;
mod v2;
mod v3;

use anyhow::bail;
use heapwalk::toolkit::build::{EdgeTag, Names, OutOfMemory};
use heapwalk::{Field, Graph};

use super::{FRAMES, Reader, Summary, TYPE_OBJECTS, TYPE_TABLES};
use crate::input::limits;
use crate::input::{Input, Problem, Result};

pub(super) const MAGIC: &[u8] = b"MoarHeapDumpv";

const OBJECT: u16 = 1;
const TYPE_OBJECT: u16 = 2;
const TYPE_TABLE: u16 = 3;
const FRAME: u16 = 4;
const INTER_GENERATIONAL_ROOTS: u16 = 10;
const LAST_KIND: u16 = 11;

/// Each snapshot adds its new rows. Texts are indexes into `strings`.
#[derive(Default)]
struct Tables {
    strings: Names,
    /// A representation and a name.
    types: Vec<[u32; 2]>,
    /// A name, a line and a file.
    frames: Vec<[u32; 3]>,
}

impl Tables {
    fn add_string(&mut self, bytes: &[u8], offset: u64) -> Result<()> {
        limits::check(self.strings.count() as u64, limits::NAMES, "strings", offset)?;
        self.strings
            .try_push(&String::from_utf8_lossy(bytes))
            .map_err(|error| Problem::Other(error.into()))?;
        Ok(())
    }
}

/// One snapshot as the file has it. Its edges are not in the order of its nodes.
#[derive(Default)]
struct Columns {
    kinds: Vec<u16>,
    rows: Vec<u32>,
    sizes: Vec<u64>,
    first_edges: Vec<u32>,
    edge_counts: Vec<u32>,
    /// A label's value times 4, plus its kind.
    labels: Vec<u32>,
    targets: Vec<u32>,
}

/// One too large stays so, to be refused or shown as such later.
fn narrow(value: u64) -> u32 {
    value.try_into().unwrap_or(u32::MAX)
}

fn packed_label(kind: u64, value: u64) -> u32 {
    (value.min((1 << 30) - 1) << 2 | kind & 3) as u32
}

fn tag(packed: u32, unknown: u32) -> Option<EdgeTag> {
    let plain = EdgeTag::new(Field::element((packed >> 2).into()), false);
    [Some(plain.named(unknown)), Some(plain), Some(plain.named(packed >> 2)), None][packed as usize & 3]
}

/// How many nodes there are of each kind.
#[derive(Default)]
struct Counts([u64; LAST_KIND as usize + 1]);

impl Counts {
    fn add(&mut self, kind: u16, offset: u64) -> Result<()> {
        let count = self.0.get_mut(usize::from(kind)).filter(|_| kind > 0);
        *count.ok_or_else(|| Problem::Damaged(offset, format!("a node has the unknown kind {kind}")))? += 1;
        Ok(())
    }

    fn summary(&self, bytes: u64, references: u64) -> Summary {
        let of = |kind| self.0[usize::from(kind)];
        let more = vec![(TYPE_OBJECTS, of(TYPE_OBJECT)), (TYPE_TABLES, of(TYPE_TABLE)), (FRAMES, of(FRAME))];
        Summary { bytes, objects: of(OBJECT), references, more, ..Summary::default() }
    }
}

#[derive(Default)]
struct Index {
    /// Where each whole snapshot begins, and its summary if the pass gave it.
    snapshots: Vec<(u64, Option<Summary>)>,
    tables: Tables,
}

pub(super) struct Moar {
    input: Input,
    is_version_3: bool,
    index: Index,
    cut_off_at: Option<u64>,
}

impl Moar {
    pub(super) fn open(mut input: Input) -> anyhow::Result<Self> {
        let is_version_3 = match &input.array::<16>()?[MAGIC.len()..] {
            b"002" => false,
            b"003" => true,
            other => {
                bail!("it is a .mvmheap of version {}, and this heapwalk knows 2 and 3", other.escape_ascii())
            }
        };
        let mut index = Index::default();
        let cut_off_at = match if is_version_3 {
            v3::scan(&mut input, &mut index)
        } else {
            v2::scan(&mut input, &mut index)
        } {
            Ok(()) => None,
            Err(Problem::Cut(offset)) => Some(offset),
            Err(problem) => return Err(problem.into()),
        };
        Ok(Self { input, is_version_3, index, cut_off_at })
    }
}

impl Reader for Moar {
    fn count(&self) -> usize {
        self.index.snapshots.len()
    }

    fn cut_off_at(&self) -> Option<u64> {
        self.cut_off_at
    }

    fn summary(&mut self, index: usize) -> anyhow::Result<Option<Summary>> {
        let (offset, known) = &self.index.snapshots[index];
        if known.is_some() {
            return Ok(known.clone());
        }
        self.input.go_to(*offset)?;
        Ok(Some(v3::summary(&mut self.input)?))
    }

    fn load(&mut self, index: usize) -> anyhow::Result<Graph> {
        let offset = self.index.snapshots[index].0;
        self.input.go_to(offset)?;
        let columns =
            if self.is_version_3 { v3::columns(&mut self.input) } else { v2::columns(&mut self.input) }?;
        graph::build(columns, &self.index.tables).map_err(|error| match error.is::<OutOfMemory>() {
            true => error,
            false => Problem::Damaged(offset, format!("in snapshot {index}, {error}")).into(),
        })
    }
}
