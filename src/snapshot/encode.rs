//! A graph as numbers and texts. `decode.rs` reads them in the same order.

use std::io::{self, Write};

use super::codes::*;
use super::streams::Buffered;
use crate::graph::fallible::filled;
use crate::graph::{EdgeTag, Graph, NONE, NamedStacks, Node, Site, Unreached, UnreachedStacks};
use crate::model::{Kind, Referrer, Size};

struct Encoder<W>(Buffered<W>);

pub(super) fn graph(graph: &Graph, keeps_payloads: bool, out: impl Write) -> io::Result<()> {
    let mut encoder = Encoder(Buffered::new(out)?);
    let text_of = |node: Node<'_>| node.text_id().filter(|_| keeps_payloads || node.kind() != Kind::Bytes);
    encoder.number(flags(graph))?;
    encoder.size(graph.size())?;
    let nodes = || graph.all_nodes();
    let ids = encoder.names(graph, nodes().flat_map(|node| [text_of(node), node.label_id()]).flatten())?;
    let name = |id: Option<u32>| id.map(|id| u64::from(ids[id as usize]));
    encoder.types_and_shapes(graph, name)?;

    encoder.number(nodes().len() as u64)?;
    nodes().try_for_each(|node| encoder.number(node.shape_id().into()))?;
    encoder.differences(nodes().map(|node| node.address().get()))?;
    if graph.has_texts() {
        nodes().try_for_each(|node| encoder.optional(name(text_of(node))))?;
    }
    if graph.has_labels() {
        nodes().try_for_each(|node| encoder.optional(name(node.label_id())))?;
    }
    if !graph.origins().sites().is_empty() {
        encoder.origins(graph, &ids)?;
    }
    nodes().try_for_each(|node| encoder.number(node.edges().len() as u64))?;
    encoder.differences(graph.all_edges().map(|edge| edge.target().id()))?;
    let mut index = 0;
    for tag in graph.all_edges().map(|edge| edge.own_tag()) {
        encoder.number(tag_code(tag, name(tag.name()), &mut index))?;
    }
    if graph.has_claims() {
        graph.all_edges().try_for_each(|edge| encoder.number(code(CLAIMS, edge.claim())))?;
    }
    graph.unreached().map_or(Ok(()), |unreached| encoder.unreached(unreached))?;
    encoder.0.flush()
}

fn flags(graph: &Graph) -> u64 {
    let contents = [
        (graph.has_texts(), HAS_TEXTS),
        (graph.has_labels(), HAS_LABELS),
        (!graph.origins().sites().is_empty(), HAS_ORIGINS),
        (graph.has_claims(), HAS_CLAIMS),
        (graph.size().guessed_bytes() > 0, HAS_GUESSED_BYTES),
        (graph.unreached().is_some(), HAS_UNREACHED),
    ];
    let properties = property_flags(&mut graph.own_properties()).map(|(&mut is_set, flag)| (is_set, flag));
    contents.into_iter().chain(properties).map(|(is_set, flag)| u64::from(is_set) * flag).sum()
}

/// An index is stored as its difference from the last, so that an array's compress to nothing.
fn tag_code(tag: EdgeTag, name: Option<u64>, last_index: &mut u64) -> u64 {
    let value = u64::from(tag.field().value());
    let (value, sort) = match (name, tag.field().number()) {
        (Some(name), _) => (name, IS_NAME),
        (None, Some(_)) => (value, 0),
        (None, None) => (zigzag(value.wrapping_sub(std::mem::replace(last_index, value))), IS_ELEMENT),
    };
    value << 4
        | sort
        | (u64::from(tag.is_weak()) * IS_WEAK)
        | (u64::from(tag.is_bookkeeping()) * IS_BOOKKEEPING)
}

fn zigzag(difference: u64) -> u64 {
    difference << 1 ^ (difference as i64 >> 63) as u64
}

impl<W: Write> Encoder<W> {
    #[inline]
    fn number(&mut self, mut value: u64) -> io::Result<()> {
        while value >= 0x80 {
            self.0.write_byte(value as u8 | 0x80)?;
            value >>= 7;
        }
        self.0.write_byte(value as u8)
    }

    fn optional(&mut self, value: Option<u64>) -> io::Result<()> {
        self.number(value.map_or(0, |value| value + 1))
    }

    fn text(&mut self, text: &str) -> io::Result<()> {
        self.number(text.len() as u64)?;
        self.0.write_all(text.as_bytes())
    }

    fn differences(&mut self, mut values: impl Iterator<Item = u64>) -> io::Result<()> {
        let mut last = 0;
        values.try_for_each(|value| {
            self.number(zigzag(value.wrapping_sub(std::mem::replace(&mut last, value))))
        })
    }

    fn size(&mut self, size: &Size) -> io::Result<()> {
        let mut numbers = Size { gaps: Vec::new(), skips: Vec::new(), ..*size };
        totals(&mut numbers).into_iter().try_for_each(|total| self.number(*total))?;
        if size.guessed_bytes() > 0 {
            self.number(size.guessed_bytes())?;
        }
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
    fn names(&mut self, graph: &Graph, texts: impl Iterator<Item = u32>) -> io::Result<Vec<u32>> {
        let mut ids = filled(NONE, graph.all_names().count())?;
        let used = (graph.all_types().iter().flat_map(|found| found.names()))
            .chain(graph.all_edges().filter_map(|edge| edge.own_tag().name()))
            .chain(texts)
            .chain(graph.origins().sites().iter().flat_map(|site| [site.function, site.file]));
        used.for_each(|id| ids[id as usize] = 0);
        self.number(ids.iter().filter(|&&id| id != NONE).count() as u64)?;
        for (new, (old, id)) in (0..).zip((0..).zip(&mut ids).filter(|(_, id)| **id != NONE)) {
            *id = new;
            self.text(graph.all_names().text(old))?;
        }
        Ok(ids)
    }

    fn sites(&mut self, sites: &[Site], name_id: impl Fn(u32) -> u32) -> io::Result<()> {
        self.number(sites.len() as u64)?;
        for site in sites {
            self.optional(site.caller.map(u64::from))?;
            let numbers = [name_id(site.function), name_id(site.file), site.line];
            numbers.into_iter().try_for_each(|number| self.number(number.into()))?;
        }
        Ok(())
    }

    fn unreached(&mut self, unreached: &Unreached) -> io::Result<()> {
        self.number(unreached.bytes).and(self.number(unreached.is_estimate.into()))?;
        let NamedStacks { names, sites, stacks } = match &unreached.stacks {
            UnreachedStacks::Named(named) => named,
            #[cfg(feature = "track")]
            UnreachedStacks::OfTracker { stacks, clears } => &crate::track::named_stacks(stacks, *clears)?,
        };
        self.number(names.count() as u64)?;
        (0..names.count() as u32).try_for_each(|id| self.text(names.text(id)))?;
        self.sites(sites, |id| id)?;
        self.number(stacks.len() as u64)?;
        stacks.iter().try_for_each(|&(site, bytes)| self.number(site.into()).and(self.number(bytes)))
    }

    fn origins(&mut self, graph: &Graph, name_ids: &[u32]) -> io::Result<()> {
        let shares = graph.origins().shares();
        self.sites(graph.origins().sites(), |id| name_ids[id as usize])?;
        graph.all_nodes().try_for_each(|node| self.optional(node.origin().map(u64::from)))?;
        self.number(shares.len() as u64)?;
        let mut numbers = shares.iter().flat_map(|share| [share.node.into(), share.site.into(), share.bytes]);
        numbers.try_for_each(|number| self.number(number))
    }

    fn types_and_shapes(
        &mut self,
        graph: &Graph,
        name: impl Fn(Option<u32>) -> Option<u64>,
    ) -> io::Result<()> {
        self.number(graph.all_types().len() as u64)?;
        for found in graph.all_types() {
            [Some(found.name), found.representation, found.group]
                .into_iter()
                .try_for_each(|id| self.optional(name(id)))?;
            self.optional(found.location.as_ref().map(|location| location.line().into()))?;
            found.location.iter().try_for_each(|location| self.text(location.file()))?;
        }
        self.number(graph.all_shapes().len() as u64)?;
        for shape in graph.all_shapes() {
            self.optional((shape.type_id != NONE).then_some(shape.type_id.into()))?;
            let external = Some(shape.external_bytes).filter(|&bytes| bytes > 0);
            let flags = u64::from(shape.flags.bits()) | external.map_or(0, |_| HAS_EXTERNAL_BYTES);
            let numbers = [code(KINDS, shape.kind), flags, shape.bytes, shape.spare_bytes];
            numbers.into_iter().chain(external).try_for_each(|number| self.number(number))?;
        }
        Ok(())
    }
}
