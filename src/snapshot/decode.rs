//! The reverse of `encode.rs`. It checks every index, and allocates only for what it has read.

use std::io::{self, BufRead, ErrorKind, Read};

use super::codes::*;
use crate::graph::{Graph, Label, NONE, Names, Shape, Site, Storage, Type};
use crate::memory::Address;
use crate::model::{ClosureFlags, Fault, Field, Gap, Location, Referrer, Size, Skip};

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
    let flags = u64::from(decoder.below(32, "the set of flags")?);
    let (size, mut storage) = (decoder.size()?, Storage::default());
    storage.is_imported = flags & IS_IMPORTED != 0;
    storage.last_resorts_retain_nothing = flags & LAST_RESORTS_RETAIN_NOTHING != 0;
    for _ in 0..decoder.below(Names::MOST, "the number of names")? {
        let text = decoder.text()?;
        storage
            .names
            .try_reserve(text.len())
            .then(|| storage.names.push(&text))
            .ok_or(ErrorKind::OutOfMemory)?;
    }
    let names = storage.names.count();
    storage.types = decoder.counted(|decoder| decoder.one_type(names))?;
    storage.shapes = decoder.counted(|decoder| decoder.shape(storage.types.len()))?;
    decoder.nodes(&mut storage, flags)?;
    decoder.edges(&mut storage)?;
    if !decoder.0.fill_buf()?.is_empty() {
        return Err(invalid("it goes on after its last edge"));
    }
    Ok(Graph::new(size, storage))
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
        let (length, mut text) = (self.number()?, String::new());
        let read = self.0.by_ref().take(length).read_to_string(&mut text)?;
        if read as u64 == length { Ok(text) } else { Err(ErrorKind::UnexpectedEof.into()) }
    }

    fn many<T>(
        &mut self,
        count: u32,
        mut read: impl FnMut(&mut Self) -> io::Result<T>,
    ) -> io::Result<Vec<T>> {
        let mut values = Vec::new();
        for _ in 0..count {
            values.try_reserve(1)?;
            values.push(read(self)?);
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

    fn size(&mut self) -> io::Result<Size> {
        let mut size = Size::default();
        totals(&mut size).into_iter().try_for_each(|total| self.number().map(|number| *total = number))?;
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

    fn shape(&mut self, types: usize) -> io::Result<Shape> {
        let (type_id, kind) =
            (self.optional(types, "the type")?.unwrap_or(NONE), self.one_of(KINDS, "the kind")?);
        let flags = ClosureFlags::from_bits_truncate(self.below(256, "the set of flags")? as u8);
        Ok(Shape { type_id, kind, flags, bytes: self.number()?, spare_bytes: self.number()? })
    }

    fn nodes(&mut self, storage: &mut Storage, flags: u64) -> io::Result<()> {
        storage.shape_ids = self.counted(|decoder| decoder.below(storage.shapes.len(), "the shape"))?;
        let count = storage.shape_ids.len() as u32;
        if count == 0
            || *storage.shape(0) != Shape::OF_NODE_ZERO
            || (1..count).any(|node| storage.shape(node).type_id == NONE)
        {
            return Err(invalid("node 0, and no other, must have no type"));
        }
        let (mut address, mut edges) = (0, 0u64);
        storage.addresses = self.many(count, |decoder| decoder.after(&mut address).map(Address::new))?;
        for (flag, ids) in [(HAS_TEXTS, &mut storage.texts), (HAS_LABELS, &mut storage.node_labels)] {
            let name =
                |decoder: &mut Self| Ok(decoder.optional(storage.names.count(), "the name")?.unwrap_or(NONE));
            *ids = self.many(if flags & flag == 0 { 0 } else { count }, name)?;
        }
        if flags & HAS_ORIGINS != 0 {
            self.origins(storage, count)?;
        }
        storage.first_edges = self.many(count, |decoder| {
            edges = edges.saturating_add(decoder.number()?);
            within(edges, NONE as usize, "the number of edges")
        })?;
        storage.first_edges.insert(0, 0);
        Ok(())
    }

    fn origins(&mut self, storage: &mut Storage, nodes: u32) -> io::Result<()> {
        let (names, mut sites) = (storage.names.count(), 0);
        storage.sites = self.counted(|decoder| {
            let caller = decoder.optional(sites, "the caller")?.unwrap_or(NONE);
            sites += 1;
            let (function, file) = (decoder.below(names, "the name")?, decoder.below(names, "the name")?);
            Ok(Site { caller, function, file, line: decoder.number()? as u32 })
        })?;
        storage.origins =
            self.many(nodes, |decoder| Ok(decoder.optional(sites, "the site")?.unwrap_or(NONE)))?;
        storage.shares = self.counted(|decoder| {
            Ok((
                decoder.below(nodes as usize, "the node")?,
                decoder.below(sites, "the site")?,
                decoder.number()?,
            ))
        })?;
        Ok(())
    }

    fn edges(&mut self, storage: &mut Storage) -> io::Result<()> {
        let (nodes, count) = (storage.addresses.len(), storage.first_edges[storage.addresses.len()]);
        let (mut target, mut index) = (0, 0u64);
        storage.targets =
            self.many(count, |decoder| within(decoder.after(&mut target)?, nodes, "the node"))?;
        if storage.targets.contains(&0)
            || storage.is_imported && storage.targets[..storage.edges(0).len()] != [1]
        {
            return Err(invalid("its roots are wrong"));
        }
        storage.labels = self.many(count, |decoder| {
            let code = decoder.number()?;
            let with = |field| Label::new(field, code & IS_WEAK != 0);
            let label = if code & IS_NAME != 0 {
                with(Field::default()).named(within(code >> 4, storage.names.count(), "the name")?)
            } else if code & IS_ELEMENT != 0 {
                index = index.wrapping_add(unzigzag(code >> 4));
                with(Field::element(index))
            } else {
                with(Field::numbered(within(code >> 4, NONE as usize, "the field")?))
            };
            Ok(if code & IS_BOOKKEEPING != 0 { label.into_bookkeeping() } else { label })
        })?;
        Ok(())
    }
}
