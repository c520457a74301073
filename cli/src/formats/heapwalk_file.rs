//! `.heapwalk` files, which the library reads.

use anyhow::Result;
use heapwalk::Graph;
use heapwalk::snapshot::Series;

use super::{Marks, Reader, Summary};
use crate::input::Input;

pub(super) struct HeapwalkFile(Series<Input>);

impl HeapwalkFile {
    pub(super) fn open(input: Input) -> Result<Self> {
        Ok(Self(Series::new(input)?))
    }
}

impl Reader for HeapwalkFile {
    fn count(&self) -> usize {
        self.0.summaries().len()
    }

    fn cut_off_at(&self) -> Option<u64> {
        self.0.cut_off_at()
    }

    fn summary(&mut self, index: usize) -> Result<Option<Summary>> {
        Ok(self.0.summaries().get(index).map(|found| Summary {
            time: found.time(),
            process: found.process(),
            name: self.0.name(index).map(str::to_owned),
            resident_bytes: found.resident_bytes(),
            unreached_bytes: found.unreached_bytes(),
            is_at_exit: found.is_at_exit(),
            bytes: found.bytes(),
            objects: found.objects(),
            references: found.references(),
            more: vec![("gaps", found.gaps())],
        }))
    }

    fn load(&mut self, index: usize) -> Result<Graph> {
        Ok(self.0.load(index)?)
    }

    fn marks(&self, index: usize) -> Marks {
        let found = self.0.summaries()[index];
        Marks {
            time: found.time(),
            process: found.process(),
            has_gaps: found.gaps() > 0,
            is_at_exit: found.is_at_exit(),
        }
    }

    fn damaged_at(&self) -> &[u64] {
        self.0.damaged_at()
    }

    fn is_damaged(&mut self, index: usize) -> Result<bool> {
        Ok(self.0.is_damaged(index)?)
    }
}
