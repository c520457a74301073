//! A graph as numbers and texts. `decode.rs` reads them in the same order.

use std::io::{self, Write};

use super::codes::*;
use crate::graph::{Graph, Label, NONE, Storage};
use crate::model::{Kind, Referrer, Size};

struct Encoder<W> {
    out: W,
    buffer: Vec<u8>,
}

pub(super) fn graph(graph: &Graph, keeps_payloads: bool, out: impl Write) -> io::Result<()> {
    let (storage, mut encoder) = (graph.storage(), Encoder { out, buffer: Vec::new() });
    let text_of =
        |node| storage.text_id(node).filter(|_| keeps_payloads || storage.shape(node).kind != Kind::Bytes);
    let flag = |is_set, bit| if is_set { bit } else { 0 };
    encoder.number(
        flag(storage.is_imported, IS_IMPORTED)
            | flag(storage.last_resorts_retain_nothing, LAST_RESORTS_RETAIN_NOTHING)
            | flag(!storage.texts.is_empty(), HAS_TEXTS)
            | flag(!storage.node_labels.is_empty(), HAS_LABELS)
            | flag(!storage.origins.is_empty(), HAS_ORIGINS),
    )?;
    encoder.size(graph.size())?;
    let nodes = || 0..storage.node_count();
    let ids =
        encoder.names(storage, nodes().flat_map(|node| [text_of(node), storage.label_id(node)]).flatten())?;
    let name = |id: Option<u32>| id.map(|id| u64::from(ids[id as usize]));
    encoder.types_and_shapes(storage, name)?;

    encoder.number(nodes().len() as u64)?;
    storage.shape_ids.iter().try_for_each(|&id| encoder.number(id.into()))?;
    encoder.differences(storage.addresses.iter().map(|address| address.get()))?;
    if !storage.texts.is_empty() {
        nodes().try_for_each(|node| encoder.optional(name(text_of(node))))?;
    }
    if !storage.node_labels.is_empty() {
        nodes().try_for_each(|node| encoder.optional(name(storage.label_id(node))))?;
    }
    if !storage.origins.is_empty() {
        encoder.origins(storage, &ids)?;
    }
    nodes().try_for_each(|node| encoder.number(storage.edges(node).len() as u64))?;
    encoder.differences(storage.targets.iter().map(|&target| target.into()))?;
    let mut index = 0;
    for &label in &storage.labels {
        encoder.number(label_code(label, name(label.name()), &mut index))?;
    }
    encoder.out.write_all(&encoder.buffer)
}

/// An index is stored as its difference from the last, so that an array's compress to nothing.
fn label_code(label: Label, name: Option<u64>, last_index: &mut u64) -> u64 {
    let value = u64::from(label.field().value());
    let (value, sort) = match (name, label.field().number()) {
        (Some(name), _) => (name, IS_NAME),
        (None, Some(_)) => (value, 0),
        (None, None) => (zigzag(value.wrapping_sub(std::mem::replace(last_index, value))), IS_ELEMENT),
    };
    value << 4
        | sort
        | (u64::from(label.is_weak()) * IS_WEAK)
        | (u64::from(label.is_bookkeeping()) * IS_BOOKKEEPING)
}

fn zigzag(difference: u64) -> u64 {
    difference << 1 ^ (difference as i64 >> 63) as u64
}

impl<W: Write> Encoder<W> {
    #[inline]
    fn number(&mut self, mut value: u64) -> io::Result<()> {
        while value >= 0x80 {
            self.buffer.push(value as u8 | 0x80);
            value >>= 7;
        }
        self.buffer.push(value as u8);
        if self.buffer.len() >= 1 << 16 {
            self.out.write_all(&self.buffer)?;
            self.buffer.clear();
        }
        Ok(())
    }

    fn optional(&mut self, value: Option<u64>) -> io::Result<()> {
        self.number(value.map_or(0, |value| value + 1))
    }

    fn text(&mut self, text: &str) -> io::Result<()> {
        self.number(text.len() as u64)?;
        self.buffer.extend(text.as_bytes());
        Ok(())
    }

    fn differences(&mut self, mut values: impl Iterator<Item = u64>) -> io::Result<()> {
        let mut last = 0;
        values.try_for_each(|value| {
            self.number(zigzag(value.wrapping_sub(std::mem::replace(&mut last, value))))
        })
    }

    fn size(&mut self, size: &Size) -> io::Result<()> {
        totals(&mut size.clone()).into_iter().try_for_each(|total| self.number(*total))?;
        self.number(GAP_REASONS.len() as u64)?;
        GAP_REASONS.iter().try_for_each(|&reason| self.number(size.gap_count(reason)))?;
        self.number(SKIP_REASONS.len() as u64)?;
        SKIP_REASONS.iter().try_for_each(|&reason| self.number(size.skip_count(reason)))?;
        self.number(size.gaps.len() as u64)?;
        for gap in &size.gaps {
            let (sort, reason, detail) = gap.fault.to_parts();
            [sort, code(GAP_REASONS, reason), detail, gap.address.get()]
                .into_iter()
                .try_for_each(|number| self.number(number))?;
            self.referrer(gap.referrer())?;
        }
        self.number(size.skips.len() as u64)?;
        for skip in &size.skips {
            [code(SKIP_REASONS, skip.reason), skip.address.get(), skip.target.is_some().into()]
                .into_iter()
                .try_for_each(|number| self.number(number))?;
            skip.target.iter().try_for_each(|(name, bytes)| self.text(name).and(self.number(*bytes)))?;
            self.referrer(skip.referrer())?;
        }
        Ok(())
    }

    fn referrer(&mut self, referrer: Option<&Referrer>) -> io::Result<()> {
        self.number(referrer.is_some().into())?;
        let Some(Referrer { address, type_name, field }) = referrer else { return Ok(()) };
        self.number(address.get()).and(self.text(type_name)).and(self.text(field))
    }

    /// Writes only the names that are used, since the others may be payloads, and gives their new ids.
    fn names(&mut self, storage: &Storage, texts: impl Iterator<Item = u32>) -> io::Result<Vec<u32>> {
        let mut ids = Vec::new();
        ids.try_reserve_exact(storage.names.count())?;
        ids.resize(storage.names.count(), NONE);
        let of_types =
            storage.types.iter().flat_map(|found| [Some(found.name), found.representation, found.group]);
        let used = of_types.chain(storage.labels.iter().map(|label| label.name())).flatten().chain(texts);
        let used = used.chain(storage.sites.iter().flat_map(|site| [site.function, site.file]));
        used.for_each(|id| ids[id as usize] = 0);
        self.number(ids.iter().filter(|&&id| id != NONE).count() as u64)?;
        for (new, (old, id)) in (0..).zip((0..).zip(&mut ids).filter(|(_, id)| **id != NONE)) {
            *id = new;
            self.text(storage.names.text(old))?;
        }
        Ok(ids)
    }

    fn origins(&mut self, storage: &Storage, name_ids: &[u32]) -> io::Result<()> {
        let known = |site: u32| (site != NONE).then_some(site.into());
        self.number(storage.sites.len() as u64)?;
        for site in &storage.sites {
            self.optional(known(site.caller))?;
            let numbers = [name_ids[site.function as usize], name_ids[site.file as usize], site.line];
            numbers.into_iter().try_for_each(|number| self.number(number.into()))?;
        }
        storage.origins.iter().try_for_each(|&site| self.optional(known(site)))?;
        self.number(storage.shares.len() as u64)?;
        let mut numbers =
            storage.shares.iter().flat_map(|&(node, site, bytes)| [node.into(), site.into(), bytes]);
        numbers.try_for_each(|number| self.number(number))
    }

    fn types_and_shapes(
        &mut self,
        storage: &Storage,
        name: impl Fn(Option<u32>) -> Option<u64>,
    ) -> io::Result<()> {
        self.number(storage.types.len() as u64)?;
        for found in &storage.types {
            [Some(found.name), found.representation, found.group]
                .into_iter()
                .try_for_each(|id| self.optional(name(id)))?;
            self.optional(found.location.as_ref().map(|location| location.line().into()))?;
            found.location.iter().try_for_each(|location| self.text(location.file()))?;
        }
        self.number(storage.shapes.len() as u64)?;
        for shape in &storage.shapes {
            self.optional((shape.type_id != NONE).then_some(shape.type_id.into()))?;
            let numbers =
                [code(KINDS, shape.kind), shape.flags.bits().into(), shape.bytes, shape.spare_bytes];
            numbers.into_iter().try_for_each(|number| self.number(number))?;
        }
        Ok(())
    }
}
