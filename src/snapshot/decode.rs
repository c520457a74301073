//! The reverse of `encode.rs`. It allocates only for what it has read.

use std::io::{self, BufRead, ErrorKind};

use super::codes::*;
use crate::graph::fallible::{OutOfMemory, TryVec};
use crate::graph::{BuildError, EdgeTag, Graph, GraphBuilder, NONE, Names, Properties, Shape, Site, Type};
use crate::graph::{NamedStacks, Unreached, UnreachedStacks};
use crate::memory::Address;
use crate::model::{Fault, Field, Gap, Location, ObjectFlags, Referrer, Size, Skip};

struct Decoder<'r, R>(&'r mut R);

fn invalid(problem: &str) -> io::Error {
    io::Error::new(ErrorKind::InvalidData, problem)
}

fn within(value: u64, count: usize, what: &str) -> io::Result<u32> {
    if value < count as u64 {
        Ok(value as u32)
    } else {
        Err(invalid(&format!("{what} {value} is out of range")))
    }
}

fn unzigzag(code: u64) -> u64 {
    code >> 1 ^ (code & 1).wrapping_neg()
}

pub(super) fn graph(source: &mut impl BufRead) -> io::Result<Graph> {
    let mut decoder = Decoder(source);
    let flags = u64::from(decoder.below(FLAG_LIMIT, "the set of flags")?);
    let size = decoder.size(flags)?;
    let mut builder = GraphBuilder::new(properties(flags))?;
    for _ in 0..decoder.below(Names::MOST, "the number of names")? {
        builder.names_mut().try_push(&decoder.text()?)?;
    }
    let names = builder.names().count();
    // These two lead from the file's ids to the builder's.
    let types = decoder.counted(|decoder| Ok(builder.add_type(decoder.one_type(names)?)?))?;
    let shapes = decoder.counted(|decoder| Ok(builder.add_shape(decoder.shape(&types)?)?))?;
    let count = decoder.nodes(&mut builder, &shapes)?;
    if flags & HAS_TEXTS != 0 {
        decoder.column(count, names, "the name", |node, name| builder.set_text(node, name))?;
    }
    if flags & HAS_LABELS != 0 {
        decoder.column(count, names, "the name", |node, name| builder.set_label_id(node, name))?;
    }
    if flags & HAS_ORIGINS != 0 {
        decoder.origins(&mut builder, count)?;
    }
    decoder.edges(&mut builder, count, flags)?;
    let unreached = (flags & HAS_UNREACHED != 0).then(|| decoder.unreached()).transpose()?;
    if !decoder.0.fill_buf()?.is_empty() {
        return Err(invalid("it goes on after its last edge"));
    }
    let mut graph = builder.finish(size).map_err(|error| match error {
        BuildError::OutOfMemory => ErrorKind::OutOfMemory.into(),
        BuildError::Invalid(problem) => invalid(problem),
    })?;
    unreached.into_iter().for_each(|unreached| graph.set_unreached(unreached));
    Ok(graph)
}

fn properties(flags: u64) -> Properties {
    let mut properties =
        if flags & IS_HEAP_DUMP == 0 { Properties::default() } else { Properties::OF_HEAP_DUMP };
    property_flags(&mut properties).into_iter().for_each(|(is_set, flag)| *is_set |= flags & flag != 0);
    properties
}

impl<R: BufRead> Decoder<'_, R> {
    #[inline]
    fn number(&mut self) -> io::Result<u64> {
        let mut value = 0;
        for shift in (0..64).step_by(7) {
            let byte = *self.0.fill_buf()?.first().ok_or(ErrorKind::UnexpectedEof)?;
            self.0.consume(1);
            value |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return Ok(value);
            }
        }
        Err(invalid("a number has more than 64 bits"))
    }

    fn below(&mut self, count: usize, what: &str) -> io::Result<u32> {
        within(self.number()?, count, what)
    }

    fn optional(&mut self, count: usize, what: &str) -> io::Result<Option<u32>> {
        self.number()?.checked_sub(1).map(|value| within(value, count, what)).transpose()
    }

    fn one_of<T: Copy>(&mut self, list: &[T], what: &str) -> io::Result<T> {
        Ok(list[self.below(list.len(), what)? as usize])
    }

    fn is_present(&mut self) -> io::Result<bool> {
        self.one_of(&[false, true], "the truth value")
    }

    fn text(&mut self) -> io::Result<String> {
        let (mut missing, mut bytes) = (self.number()?, Vec::new());
        while missing > 0 {
            let ready = self.0.fill_buf()?;
            let count = (ready.len() as u64).min(missing) as usize;
            if count == 0 {
                return Err(ErrorKind::UnexpectedEof.into());
            }
            bytes.try_reserve(count)?;
            bytes.extend_from_slice(&ready[..count]);
            self.0.consume(count);
            missing -= count as u64;
        }
        String::from_utf8(bytes).map_err(|_| invalid("a text is not UTF-8"))
    }

    fn many<T>(
        &mut self,
        count: u32,
        mut read: impl FnMut(&mut Self) -> io::Result<T>,
    ) -> io::Result<Vec<T>> {
        let mut values = Vec::new();
        for _ in 0..count {
            values.try_push(read(self)?)?;
        }
        Ok(values)
    }

    fn counted<T>(&mut self, read: impl FnMut(&mut Self) -> io::Result<T>) -> io::Result<Vec<T>> {
        let count = self.below(NONE as usize, "the count")?;
        self.many(count, read)
    }

    fn after(&mut self, last: &mut u64) -> io::Result<u64> {
        *last = last.wrapping_add(unzigzag(self.number()?));
        Ok(*last)
    }

    fn size(&mut self, flags: u64) -> io::Result<Size> {
        let mut size = Size::default();
        totals(&mut size).into_iter().try_for_each(|total| self.number().map(|number| *total = number))?;
        if flags & HAS_GUESSED_BYTES != 0 {
            size.guessed_bytes = self.number()?;
        }
        for &reason in &GAP_REASONS[..self.below(GAP_REASONS.len() + 1, "the number of reasons")? as usize] {
            size.gap_counts[reason as usize] = self.number()?;
        }
        for &reason in &SKIP_REASONS[..self.below(SKIP_REASONS.len() + 1, "the number of reasons")? as usize]
        {
            size.skip_counts[reason as usize] = self.number()?;
        }
        size.gaps = self.counted(|decoder| {
            let fault = Fault::from_parts(
                decoder.number()?,
                decoder.one_of(GAP_REASONS, "the reason")?,
                decoder.number()?,
            );
            Ok(Gap { fault, address: Address::new(decoder.number()?), referrer: decoder.referrer()? })
        })?;
        size.skips = self.counted(|decoder| {
            let (reason, address) =
                (decoder.one_of(SKIP_REASONS, "the reason")?, Address::new(decoder.number()?));
            let target =
                if decoder.is_present()? { Some((decoder.text()?, decoder.number()?)) } else { None };
            Ok(Skip { reason, address, target, referrer: decoder.referrer()? })
        })?;
        Ok(size)
    }

    fn referrer(&mut self) -> io::Result<Option<Referrer>> {
        if !self.is_present()? {
            return Ok(None);
        }
        Ok(Some(Referrer {
            address: Address::new(self.number()?),
            type_name: self.text()?,
            field: self.text()?,
        }))
    }

    fn one_type(&mut self, names: usize) -> io::Result<Type> {
        let name = self.optional(names, "the name")?.ok_or_else(|| invalid("a type has no name"))?;
        let (representation, group) = (self.optional(names, "the name")?, self.optional(names, "the name")?);
        let location = match self.number()?.checked_sub(1) {
            Some(line) => Some(Location::new(self.text()?, line as u32)),
            None => None,
        };
        Ok(Type { name, location, representation, group })
    }

    fn shape(&mut self, types: &[u32]) -> io::Result<Shape> {
        let type_id = self.optional(types.len(), "the type")?.map_or(NONE, |id| types[id as usize]);
        let kind = self.one_of(KINDS, "the kind")?;
        let bits = self.below(256, "the set of flags")?;
        let (flags, bytes, spare_bytes) =
            (ObjectFlags::from_bits_truncate(bits as u8), self.number()?, self.number()?);
        let external_bytes = if u64::from(bits) & HAS_EXTERNAL_BYTES == 0 { 0 } else { self.number()? };
        Ok(Shape { type_id, kind, flags, bytes, spare_bytes, external_bytes })
    }

    /// Returns their number, which includes node 0.
    fn nodes(&mut self, builder: &mut GraphBuilder, shapes: &[u32]) -> io::Result<u32> {
        let count = self.below(NONE as usize, "the count")?;
        if count == 0 || self.one_of(shapes, "the shape")? != builder.add_shape(Shape::OF_NODE_ZERO)? {
            return Err(invalid("node 0 must have no type"));
        }
        let shapes = self.many(count - 1, |decoder| decoder.one_of(shapes, "the shape"))?;
        let mut address = self.after(&mut 0)?;
        let addresses = self.many(count - 1, |decoder| decoder.after(&mut address).map(Address::new))?;
        builder.add_nodes(addresses, shapes)?;
        Ok(count)
    }

    /// An optional number below `limit` for each node.
    fn column(
        &mut self,
        nodes: u32,
        limit: usize,
        what: &str,
        mut set: impl FnMut(u32, u32) -> Result<(), OutOfMemory>,
    ) -> io::Result<()> {
        for node in 0..nodes {
            if let Some(value) = self.optional(limit, what)? {
                set(node, value)?;
            }
        }
        Ok(())
    }

    fn site(&mut self, earlier: usize, names: usize) -> io::Result<Site> {
        let caller = self.optional(earlier, "the caller")?;
        let (function, file) = (self.below(names, "the name")?, self.below(names, "the name")?);
        Ok(Site { caller, function, file, line: self.number()? as u32 })
    }

    fn unreached(&mut self) -> io::Result<Unreached> {
        let (bytes, is_estimate, mut named) = (self.number()?, self.is_present()?, NamedStacks::default());
        for _ in 0..self.below(Names::MOST, "the number of names")? {
            named.names.try_push(&self.text()?)?;
        }
        for earlier in 0..self.below(NONE as usize, "the count")? as usize {
            named.sites.try_push(self.site(earlier, named.names.count())?)?;
        }
        let sites = named.sites.len();
        named.stacks = self.counted(|decoder| Ok((decoder.below(sites, "the site")?, decoder.number()?)))?;
        let rest = named.stacks.iter().try_fold(bytes, |rest, &(_, bytes)| rest.checked_sub(bytes));
        rest.ok_or_else(|| invalid("its stacks have more than all unreached bytes"))?;
        Ok(Unreached { bytes, is_estimate, stacks: UnreachedStacks::Named(named) })
    }

    fn origins(&mut self, builder: &mut GraphBuilder, nodes: u32) -> io::Result<()> {
        let (names, origins) = (builder.names().count(), builder.origins_mut());
        let sites = self.below(NONE as usize, "the count")? as usize;
        for earlier in 0..sites {
            origins.add_site(self.site(earlier, names)?)?;
        }
        self.column(nodes, sites, "the site", |node, site| origins.set(node, site))?;
        for _ in 0..self.below(NONE as usize, "the count")? {
            let (node, site) = (self.below(nodes as usize, "the node")?, self.below(sites, "the site")?);
            origins.add_share(node, site, self.number()?)?;
        }
        Ok(())
    }

    fn edges(&mut self, builder: &mut GraphBuilder, nodes: u32, flags: u64) -> io::Result<()> {
        let (mut total, mut target, mut index) = (0u64, 0, 0);
        // Where one node's edges end, the next one's start.
        let mut starts = self.many(nodes, |decoder| {
            total = total.saturating_add(decoder.number()?);
            within(total, NONE as usize, "the number of edges")
        })?;
        let count = starts.pop().unwrap_or(0);
        let targets =
            self.many(count, |decoder| within(decoder.after(&mut target)?, nodes as usize, "the node"))?;
        let names = builder.names().count();
        let tags = self.many(count, |decoder| decoder.tag(names, &mut index))?;
        builder.set_edges(starts, targets, tags);
        if flags & HAS_CLAIMS != 0 {
            builder.set_claims(self.many(count, |decoder| decoder.one_of(CLAIMS, "the claim"))?);
        }
        Ok(())
    }

    #[inline]
    fn tag(&mut self, names: usize, last_index: &mut u64) -> io::Result<EdgeTag> {
        let code = self.number()?;
        let with = |field| EdgeTag::new(field, code & IS_WEAK != 0);
        let tag = if code & IS_NAME != 0 {
            with(Field::default()).named(within(code >> 4, names, "the name")?)
        } else if code & IS_ELEMENT != 0 {
            *last_index = last_index.wrapping_add(unzigzag(code >> 4));
            with(Field::element(*last_index))
        } else {
            with(Field::numbered(within(code >> 4, NONE as usize, "the field")?))
        };
        Ok(if code & IS_BOOKKEEPING != 0 { tag.into_bookkeeping() } else { tag })
    }
}
