//! Totals by field, which need no graph.

use hashbrown::HashMap;

use crate::graph::fallible::{OutOfMemory, TryMap, TryVec, reserved, shown};
use crate::model::{GapReason, Size};

/// A value's size, and how much of it each field has. See [`ValueWalker::breakdown`](crate::ValueWalker::breakdown).
#[derive(Clone, Debug)]
#[must_use]
pub struct Breakdown {
    size: Size,
    fields: Vec<FieldSize>,
}

/// What lies behind one field, in all the values that have it.
#[derive(Clone, Debug, Default)]
pub struct FieldSize {
    path: String,
    above: u32,
    depth: usize,
    bytes: u64,
    objects: u64,
    has_gap: bool,
}

impl Breakdown {
    /// That of the whole value.
    pub fn size(&self) -> &Size {
        &self.size
    }

    /// In the order of their paths, so each stands before the fields within it.
    pub fn fields(&self) -> &[FieldSize] {
        &self.fields
    }

    /// The field with this path, if the walk met it.
    pub fn field(&self, path: &str) -> Option<&FieldSize> {
        self.fields.binary_search_by(|field| field.path().cmp(path)).ok().map(|index| &self.fields[index])
    }

    /// `rows` is `None` if there was no memory for them.
    pub(super) fn new(mut size: Size, rows: Option<Box<Rows>>) -> Self {
        let mut fields = rows.map(|rows| rows.all).unwrap_or_default();
        // These end a walk, or strike anywhere in it.
        let ends = [
            GapReason::ObjectBudget,
            GapReason::TimeBudget,
            GapReason::ScratchBudget,
            GapReason::OutOfMemory,
        ];
        let is_cut_short = ends.into_iter().any(|reason| size.gap_count(reason) > 0);
        for index in (1..fields.len()).rev() {
            fields[index].has_gap |= is_cut_short;
            let FieldSize { above, bytes, objects, has_gap, .. } = fields[index];
            let above = &mut fields[above as usize];
            above.add(bytes, objects);
            above.has_gap |= has_gap;
        }
        if fields.is_empty() && size.gap_count(GapReason::OutOfMemory) == 0 {
            size.end_with(GapReason::OutOfMemory);
        }
        fields.retain(|field| field.depth > 0);
        fields.sort_unstable_by(|one, other| one.path.cmp(&other.path));
        Self { size, fields }
    }
}

impl FieldSize {
    /// The names of the fields that lead to it, as `sessions.history`. Collections add no name.
    pub fn path(&self) -> &str {
        &self.path
    }

    /// How many fields lead to it, itself included.
    pub fn depth(&self) -> usize {
        self.depth
    }

    /// Its heap bytes, with those of the fields within it. What is shared counts where it was first found.
    pub fn bytes(&self) -> u64 {
        self.bytes
    }

    /// How many heap objects those are.
    pub fn objects(&self) -> u64 {
        self.objects
    }

    /// Whether there was no gap behind it.
    pub fn is_complete(&self) -> bool {
        !self.has_gap
    }

    fn add(&mut self, bytes: u64, objects: u64) {
        (self.bytes, self.objects) = (self.bytes.wrapping_add(bytes), self.objects.wrapping_add(objects));
    }
}

/// The fields during a walk. Each has only what was counted while it was the current one.
#[derive(Debug)]
pub(super) struct Rows {
    /// The first is the whole value.
    all: Vec<FieldSize>,
    below: HashMap<(u32, &'static str), u32>,
    pub(super) current: u32,
    max_depth: usize,
    /// The walk's bytes and objects that some row already has.
    given: (u64, u64),
}

impl Rows {
    pub(super) fn new(max_depth: usize) -> Result<Self, OutOfMemory> {
        let mut all = reserved(1)?;
        all.push(FieldSize::default());
        Ok(Self { all, below: HashMap::new(), current: 0, max_depth, given: (0, 0) })
    }

    pub(super) fn wants_names(&self) -> bool {
        self.all[self.current as usize].depth < self.max_depth
    }

    /// The row of a field within the current one.
    pub(super) fn part(&mut self, name: &'static str) -> Result<u32, OutOfMemory> {
        let Self { all, below, current, .. } = self;
        below.get_or_make((*current, name), || {
            let (FieldSize { path, depth, .. }, row) = (&all[*current as usize], all.len());
            let path = shown(format_args!("{path}{}{name}", if *depth == 0 { "" } else { "." }))?;
            all.try_push(FieldSize { path, above: *current, depth: depth + 1, ..FieldSize::default() })?;
            u32::try_from(row).map_err(|_| OutOfMemory)
        })
    }

    /// Returns the row that was current.
    pub(super) fn move_to(&mut self, row: u32, size: &Size) -> u32 {
        let (bytes, objects) = std::mem::replace(&mut self.given, (size.bytes, size.objects));
        self.all[self.current as usize]
            .add(size.bytes.wrapping_sub(bytes), size.objects.wrapping_sub(objects));
        std::mem::replace(&mut self.current, row)
    }

    pub(super) fn note_gap(&mut self) {
        self.all[self.current as usize].has_gap = true;
    }

    pub(super) fn scratch_bytes(&self) -> usize {
        let longest_path = self.all.last().map_or(0, |row| row.path.capacity());
        self.all.capacity() * (size_of::<FieldSize>() + longest_path) + self.below.allocation_size()
    }
}
