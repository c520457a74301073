//! The units of all files, and the way from one entry to another.

use std::ffi::OsStr;
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::sync::Arc;

use gimli::{AttributeValue, DwAt, DwTag, UnitOffset};
use hashbrown::HashMap;

use super::elf::{self, Elf, Parsed};
use super::{Bytes, Dwarf};

/// Only damaged information has a longer chain of origins, or of scopes.
const LONGEST_CHAIN: usize = 64;

/// One entry of debug information: a type, a variable, a function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(in crate::native) struct Entry {
    pub(super) unit: u32,
    pub(super) offset: u32,
}

pub(super) struct Unit {
    pub(super) dwarf: Arc<Dwarf>,
    pub(super) parsed: gimli::Unit<Bytes>,
    /// The units of its section, and those of the supplementary file.
    neighbours: [Range<u32>; 2],
    /// 95 for Rust 1.95. `None` for other languages.
    pub(super) rust_version: Option<u32>,
    /// The offsets of entries that have a name and a scope, each with that of the scope. Sorted.
    pub(super) parents: Vec<(u32, u32)>,
}

#[derive(Default)]
pub(super) struct Units {
    all: Vec<Unit>,
    by_signature: HashMap<u64, Entry>,
    pub(super) split: HashMap<gimli::DwoId, Arc<Dwarf>>,
}

fn load(file: &Parsed, name: fn(gimli::SectionId) -> Option<&'static str>) -> Dwarf {
    let Ok(dwarf) = Dwarf::load(|id| Ok::<_, std::convert::Infallible>(elf::section(file, name(id))));
    dwarf
}

fn parsed_units(dwarf: &Dwarf) -> Vec<gimli::Unit<Bytes>> {
    let (mut units, mut type_units) = (dwarf.units(), dwarf.type_units());
    let headers =
        std::iter::from_fn(|| units.next().ok()?).chain(std::iter::from_fn(|| type_units.next().ok()?));
    headers.filter_map(|header| dwarf.unit(header).ok()).collect()
}

fn rust_version(dwarf: &Dwarf, unit: &gimli::Unit<Bytes>) -> Option<u32> {
    let top = unit.entry(unit.entries_raw(None).ok()?.next_offset()).ok()?;
    if top.attr_value(gimli::DW_AT_language).ok()?? != AttributeValue::Language(gimli::DW_LANG_Rust) {
        return None;
    }
    let minor = || {
        let producer = dwarf.attr_string(unit, top.attr_value(gimli::DW_AT_producer).ok()??).ok()?;
        producer.to_string().ok()?.split_once("rustc version 1.")?.1.split('.').next()?.parse().ok()
    };
    Some(minor().unwrap_or(u32::MAX))
}

impl Units {
    /// Gives the file's own sections, and the numbers of the new units.
    pub(super) fn add_all(&mut self, elf: &Elf) -> (Arc<Dwarf>, Range<u32>) {
        let first = self.all.len() as u32;
        let mut dwarf = load(elf.with_debug_information(), |id| Some(id.name()));
        dwarf.populate_abbreviations_cache(gimli::AbbreviationsCacheStrategy::Duplicates);
        dwarf.sup = elf.supplement().map(|file| Arc::new(load(&file, |id| Some(id.name()))));
        let supplement = dwarf.sup.clone().map_or(0..0, |dwarf| self.add(dwarf, 0..0));
        let dwarf = Arc::new(dwarf);
        let own = self.add(dwarf.clone(), supplement);

        let mut package_path = elf.path.clone().into_os_string();
        package_path.push(".dwp");
        let package = elf::read(package_path.as_ref()).and_then(|file| {
            let section = |id: gimli::SectionId| Ok::<_, gimli::Error>(elf::section(&file, id.dwo_name()));
            gimli::DwarfPackage::load(section, Bytes::default()).ok()
        });
        for skeleton in own {
            self.add_split(skeleton, package.as_ref(), &elf.path);
        }
        (dwarf, first..self.all.len() as u32)
    }

    fn add(&mut self, dwarf: Arc<Dwarf>, supplement: Range<u32>) -> Range<u32> {
        let (first, units) = (self.all.len() as u32, parsed_units(&dwarf));
        let in_section = units.iter().filter(|unit| unit.header.offset().as_debug_info_offset().is_some());
        let neighbours = [first..first + in_section.count() as u32, supplement];
        for parsed in units {
            use gimli::UnitType::{SplitType, Type};
            if let Type { type_signature, type_offset } | SplitType { type_signature, type_offset } =
                parsed.header.type_()
            {
                let entry = Entry { unit: self.all.len() as u32, offset: type_offset.0 as u32 };
                self.by_signature.insert(type_signature.0, entry);
            }
            self.all.push(Unit {
                rust_version: rust_version(&dwarf, &parsed),
                dwarf: dwarf.clone(),
                parsed,
                neighbours: neighbours.clone(),
                parents: Vec::new(),
            });
        }
        first..self.all.len() as u32
    }

    /// Adds what a unit left in a `.dwo` file, or in the package of those.
    fn add_split(
        &mut self,
        skeleton: u32,
        package: Option<&gimli::DwarfPackage<Bytes>>,
        program: &Path,
    ) -> Option<()> {
        let Unit { dwarf, parsed, .. } = self.get(skeleton);
        let id = parsed.dwo_id?;
        let split = package.and_then(|package| package.find_cu(id, dwarf).ok()?).or_else(|| {
            let path_of = |bytes: Bytes| Path::new(OsStr::from_bytes(bytes.slice()));
            let name = path_of(dwarf.attr_string(parsed, parsed.dwo_name().ok()??).ok()?);
            let paths = [
                path_of(parsed.comp_dir.unwrap_or_default()).join(name),
                program.with_file_name(name.file_name()?),
            ];
            let mut split = load(&paths.iter().find_map(|path| elf::read(path))?, gimli::SectionId::dwo_name);
            split.make_dwo(dwarf);
            parsed_units(&split).iter().any(|unit| unit.dwo_id == Some(id)).then_some(split)
        })?;
        let split = Arc::new(split);
        self.split.insert(id, split.clone());
        let added = self.add(split, 0..0);
        let (earlier, later) = self.all.split_at_mut(added.start as usize);
        later
            .iter_mut()
            .for_each(|unit| unit.parsed.copy_relocated_attributes(&earlier[skeleton as usize].parsed));
        Some(())
    }

    pub(super) fn get(&self, unit: u32) -> &Unit {
        &self.all[unit as usize]
    }

    pub(super) fn get_mut(&mut self, unit: u32) -> &mut Unit {
        &mut self.all[unit as usize]
    }

    pub(super) fn read(&self, entry: Entry) -> Option<gimli::DebuggingInformationEntry<'_, '_, Bytes>> {
        self.get(entry.unit).parsed.entry(UnitOffset(entry.offset as usize)).ok()
    }

    pub(super) fn tag(&self, entry: Entry) -> DwTag {
        self.read(entry).map_or(gimli::DW_TAG_null, |found| found.tag())
    }

    pub(super) fn own_attribute(&self, entry: Entry, name: DwAt) -> Option<AttributeValue<Bytes>> {
        self.read(entry)?.attr_value(name).ok()?
    }

    pub(super) fn own_reference(&self, entry: Entry, name: DwAt) -> Option<Entry> {
        let among = |which: usize, offset: gimli::DebugInfoOffset| {
            let units = self.get(entry.unit).neighbours[which].clone();
            let start_of = |unit: &Unit| unit.parsed.header.offset().as_debug_info_offset();
            let before = self.all[units.start as usize..units.end as usize]
                .partition_point(|unit| start_of(unit) <= Some(offset));
            let unit = units.start + before.checked_sub(1)? as u32;
            Some(Entry { unit, offset: offset.to_unit_offset(&self.get(unit).parsed.header)?.0 as u32 })
        };
        match self.own_attribute(entry, name)? {
            AttributeValue::UnitRef(offset) => Some(Entry { offset: offset.0 as u32, ..entry }),
            AttributeValue::DebugInfoRef(offset) => among(0, offset),
            AttributeValue::DebugInfoRefSup(offset) => among(1, offset),
            AttributeValue::DebugTypesRef(signature) => self.by_signature.get(&signature.0).copied(),
            _ => None,
        }
    }

    /// An entry leaves out what the one that it is an instance or a definition of already says.
    pub(super) fn with_origins(&self, entry: Entry) -> impl Iterator<Item = Entry> {
        let origin = |&entry: &Entry| {
            (self.own_reference(entry, gimli::DW_AT_abstract_origin))
                .or_else(|| self.own_reference(entry, gimli::DW_AT_specification))
        };
        std::iter::successors(Some(entry), origin).take(LONGEST_CHAIN)
    }

    pub(super) fn declaration(&self, entry: Entry) -> Entry {
        self.with_origins(entry).last().unwrap_or(entry)
    }

    pub(super) fn reference(&self, entry: Entry, name: DwAt) -> Option<Entry> {
        self.with_origins(entry).find_map(|entry| self.own_reference(entry, name))
    }

    pub(super) fn number(&self, entry: Entry, name: DwAt) -> Option<u64> {
        self.own_attribute(entry, name)?.udata_value()
    }

    pub(super) fn text(&self, entry: Entry, name: DwAt) -> Option<&'static str> {
        self.with_origins(entry).find_map(|entry| {
            let Unit { dwarf, parsed, .. } = self.get(entry.unit);
            dwarf.attr_string(parsed, self.own_attribute(entry, name)?).ok()?.to_string().ok()
        })
    }

    pub(super) fn name(&self, entry: Entry) -> Option<&'static str> {
        self.text(entry, gimli::DW_AT_name)
    }

    pub(super) fn parent(&self, entry: Entry) -> Option<Entry> {
        let parents = &self.get(entry.unit).parents;
        let place = parents.binary_search_by_key(&entry.offset, |&(child, _)| child).ok()?;
        Some(Entry { offset: parents[place].1, ..entry })
    }

    /// With its modules, classes and functions: `app::Store`. A scope that has no name is left out.
    pub(super) fn qualified_name(&self, entry: Entry) -> String {
        let scopes = std::iter::successors(Some(entry), |&entry| self.parent(self.declaration(entry)));
        let mut names = Vec::from_iter(scopes.take(LONGEST_CHAIN).filter_map(|scope| self.name(scope)));
        names.reverse();
        names.join("::")
    }

    pub(super) fn children(&self, entry: Entry) -> Vec<(Entry, DwTag)> {
        let mut found = Vec::new();
        let mut collect = || {
            let mut tree =
                self.get(entry.unit).parsed.entries_tree(Some(UnitOffset(entry.offset as usize)))?;
            let mut children = tree.root()?.children();
            while let Some(child) = children.next()? {
                found.push((Entry { offset: child.entry().offset().0 as u32, ..entry }, child.entry().tag()));
            }
            gimli::Result::Ok(())
        };
        _ = collect();
        found
    }
}
