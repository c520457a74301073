//! What blocks and roots are called.

use hashbrown::HashMap;

use super::Scan;
use crate::model::Kind;
use crate::native::debug::TypeId;
use crate::native::layout::plain_name;

/// A name and a kind. Types that several units describe have one look.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Look(u32);

impl Look {
    pub(super) const UNTYPED: Self = Self(0);

    pub(super) fn index(self) -> usize {
        self.0 as usize
    }
}

/// How a block holds values of a type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Style {
    One,
    /// Several, as `T[]`.
    Array,
    /// The type is the container whose buffer it is. With pointers in it, and without.
    Buffer,
    Payload,
}

pub(super) struct Looks {
    pub(super) all: Vec<(String, Kind)>,
    by_name: HashMap<(String, Kind), Look>,
    /// By the index of the type, and by style.
    of_types: Vec<[Look; 4]>,
    of_tasks: HashMap<[TypeId; 2], Look>,
}

impl Default for Looks {
    fn default() -> Self {
        let all = vec![("(untyped)".to_owned(), Kind::Record)];
        Self { all, by_name: HashMap::new(), of_types: Vec::new(), of_tasks: HashMap::new() }
    }
}

impl Looks {
    pub(super) fn named(&mut self, name: String, kind: Kind) -> Look {
        *self.by_name.entry((name, kind)).or_insert_with_key(|key| {
            self.all.push(key.clone());
            Look(self.all.len() as u32 - 1)
        })
    }

    pub(super) fn name(&self, look: Look) -> &str {
        &self.all[look.index()].0
    }

    /// For each look, its place in the order of their names.
    pub(super) fn ranks(&self) -> Vec<usize> {
        let mut sorted = Vec::from_iter(0..self.all.len());
        sorted.sort_by_key(|&look| &self.all[look].0);
        let mut ranks = vec![0; sorted.len()];
        sorted.into_iter().enumerate().for_each(|(rank, look)| ranks[look] = rank);
        ranks
    }

    pub(super) fn kind(&self, look: Look) -> Kind {
        self.all[look.index()].1
    }
}

impl Scan<'_> {
    #[inline]
    pub(super) fn look(&mut self, id: TypeId, style: Style) -> Look {
        match self.looks.of_types.get(id.index()).map(|looks| looks[style as usize]) {
            None | Some(Look::UNTYPED) => self.new_look(id, style),
            Some(known) => known,
        }
    }

    #[cold]
    fn new_look(&mut self, id: TypeId, style: Style) -> Look {
        let found = self.layouts.debug.get(id);
        let future = found.record().and_then(|record| record.parameter("T"));
        let name = plain_name(&found.name);
        let (name, kind) = match (style, future) {
            (Style::One, Some(future)) if found.name_without_arguments().ends_with("::task::core::Cell") => {
                (format!("task {}", plain_name(&self.layouts.debug.get(future).name)), Kind::Thread)
            }
            (Style::One, _) if name.ends_with("{closure}") || name.ends_with("{lambda}") => {
                (name, Kind::Function)
            }
            (Style::One, _) => (name, Kind::Record),
            (Style::Array, _) => {
                (name + "[]", if self.layouts.plan(id).steps.is_empty() { Kind::Bytes } else { Kind::Array })
            }
            (Style::Buffer, _) => (name, Kind::Array),
            (Style::Payload, _) => (name, Kind::Bytes),
        };
        let look = self.looks.named(name, kind);
        self.looks.of_types.resize(self.looks.of_types.len().max(id.index() + 1), Default::default());
        self.looks.of_types[id.index()][style as usize] = look;
        look
    }

    /// A task goes by the program's outermost future in it, and by the one in which it waits.
    pub(super) fn look_of_task(&mut self, futures: [TypeId; 2]) -> Look {
        if let Some(&known) = self.looks.of_tasks.get(&futures) {
            return known;
        }
        let [outer, inner] = futures.map(|future| plain_name(&self.layouts.debug.get(future).name));
        let name = if outer == inner { format!("task {outer}") } else { format!("task {outer} in {inner}") };
        let look = self.looks.named(name, Kind::Thread);
        *self.looks.of_tasks.entry(futures).or_insert(look)
    }
}
