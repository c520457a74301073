//! A dominator tree with like siblings merged, so that heaps can be drawn and compared.
//!
//! A *place* is a type, a field and the place above. Indexes are left out of it,
//! and a list or a tree is one place however deep it is. So places mean the same
//! in every snapshot of a program, where addresses and ids do not.

use hashbrown::HashMap;

use super::fallible::{OutOfMemory, TryMap, TryVec, all_collected, collected, filled, shown};
use super::holder::{Holder, holder_of};
use super::storage::{NONE, Storage};
use super::{EdgeTag, Graph, Names, Type, is_key};
use crate::model::Kind;

/// Below this, places hang beside each other.
const DEEPEST: u32 = 64;
/// So many children of one type are a collection, whatever their fields are called.
const MOST_FIELDS_OF_A_TYPE: u32 = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct Place {
    parent: u32,
    /// Ids in the outline's names. An element has `NONE` for a field.
    field: u32,
    type_name: u32,
    /// Tells types of one name apart.
    variety: u32,
    /// The caller's own number, 0 for none.
    label: u32,
    is_indirection: bool,
}

/// The places of all graphs that were tallied. Place 0 is the top, and each comes after its parent.
#[derive(Debug)]
pub(crate) struct Outline {
    places: Vec<Place>,
    depths: Vec<u32>,
    /// Also leads from a repetition to the place that it repeats.
    below: HashMap<Place, u32>,
    names: Names,
    /// Whether places must tell what grew. A node that is the only one of its type then hangs from the
    /// top, whatever holds it, and shared nodes of one type are told apart by their [holders](holder_of).
    is_for_growth: bool,
}

/// What one graph has in each place.
#[derive(Debug, Default)]
pub(crate) struct Tally {
    /// How many nodes.
    pub(crate) counts: Vec<u64>,
    /// Their own bytes.
    pub(crate) bytes: Vec<u64>,
}

impl Outline {
    pub(crate) fn new(is_for_growth: bool) -> Result<Self, OutOfMemory> {
        let mut names = Names::default();
        let top = Place {
            parent: 0,
            field: NONE,
            type_name: names.try_intern("all")?,
            variety: NONE,
            label: 0,
            is_indirection: false,
        };
        let (places, depths) = (collected([top])?, collected([0])?);
        Ok(Self { places, depths, below: HashMap::new(), names, is_for_growth })
    }

    /// Every place is less.
    pub(crate) fn count(&self) -> usize {
        self.places.len()
    }

    /// The place above, or for the top itself.
    pub(crate) fn parent(&self, place: usize) -> usize {
        self.places[place].parent as usize
    }

    /// The name of its type.
    pub(crate) fn type_name(&self, place: usize) -> &str {
        self.names.text(self.places[place].type_name)
    }

    /// The field that leads there, unless it holds elements.
    pub(crate) fn field(&self, place: usize) -> Option<&str> {
        Some(self.places[place].field).filter(|&id| id != NONE).map(|id| self.names.text(id))
    }

    pub(crate) fn label(&self, place: usize) -> u32 {
        self.places[place].label
    }

    pub(crate) fn is_indirection(&self, place: usize) -> bool {
        self.places[place].is_indirection
    }

    /// A small number that all places of one type share.
    pub(super) fn type_id(&self, place: usize) -> usize {
        self.places[place].type_name as usize
    }

    pub(super) fn type_id_count(&self) -> usize {
        self.names.count()
    }

    /// Adds to each place's value those of all the places below it.
    pub(crate) fn with_all_below<T: Copy>(&self, mut values: Vec<T>, add: impl Fn(T, T) -> T) -> Vec<T> {
        for place in (1..values.len()).rev() {
            values[self.parent(place)] = add(values[self.parent(place)], values[place]);
        }
        values
    }

    /// Also gives each node's place.
    pub(crate) fn tally(&mut self, graph: &Graph) -> Result<(Tally, Vec<u32>), OutOfMemory> {
        self.tally_by_label(graph, |_| 0)
    }

    /// Nodes with different labels are in different places.
    pub(crate) fn tally_by_label(
        &mut self,
        graph: &Graph,
        label_of: impl Fn(u32) -> u32,
    ) -> Result<(Tally, Vec<u32>), OutOfMemory> {
        let (storage, dominators) = (&graph.storage, graph.try_dominators()?);
        let tops = all_collected(storage.types.iter().map(|found| self.top_place(found, storage)))?;
        let mut counts = filled(0u32, tops.len())?;
        (1..storage.node_count()).for_each(|node| counts[storage.type_id(node) as usize] += 1);
        let is_element = elements(storage, &dominators.immediate)?;
        let (arrivals, mut fields) = (&graph.try_routes()?.arrivals, HashMap::new());
        // A runtime's ids show which of a place's nodes is new, so there a mixed place does no harm.
        let tells_holders = self.is_for_growth && !storage.properties.greater_addresses_are_newer;
        let mut holders = HashMap::new();
        let (mut tally, mut places) = (Tally::default(), storage.per_node(0)?);
        for &node in &dominators.order[1..] {
            let (shape, arrival) = (storage.shape(node), arrivals[node as usize]);
            let is_from_dominator = || storage.edges(dominators.immediate[node as usize]).contains(&arrival);
            // Typed fields never stand for indexes, so a ring stays apart from a list of its type beside it.
            let is_by_field = storage.properties.is_of_whole_process
                && is_from_dominator()
                && !storage.tags[arrival as usize]
                    .name()
                    .is_some_and(|name| is_key(storage.names.text(name)));
            let tag =
                storage.tags.get(arrival as usize).filter(|_| is_by_field || !is_element[node as usize]);
            let field = match tag {
                Some(&tag) => fields.get_or_make(tag, || self.field_id(tag, storage))?,
                None if tells_holders && !is_from_dominator() => match holder_of(node, storage, arrivals) {
                    Some(holder) => holders.get_or_make(holder, || self.holder_id(holder, storage))?,
                    None => NONE,
                },
                None => NONE,
            };
            let parent = places[dominators.immediate[node as usize] as usize];
            let (top, is_unique) = (tops[shape.type_id as usize], counts[shape.type_id as usize] == 1);
            let place = self.place(if is_unique && self.is_for_growth {
                top
            } else {
                Place {
                    parent,
                    field,
                    label: label_of(node),
                    is_indirection: shape.kind == Kind::Indirection,
                    ..top
                }
            })?;
            places[node as usize] = place;
            tally.resize(self.count())?;
            tally.counts[place as usize] += 1;
            tally.bytes[place as usize] = tally.bytes[place as usize].saturating_add(shape.weight());
        }
        tally.resize(self.count())?;
        Ok((tally, places))
    }

    fn top_place(&mut self, found: &Type, storage: &Storage) -> Result<Place, OutOfMemory> {
        let [group, representation] =
            [found.group, found.representation].map(|id| id.map(|id| storage.names.text(id)));
        let variety =
            self.names.try_intern(&shown(format_args!("{:?}", (group, representation, &found.location)))?)?;
        Ok(Place {
            parent: 0,
            field: NONE,
            type_name: self.names.try_intern(storage.names.text(found.name))?,
            variety,
            ..self.places[0]
        })
    }

    fn field_id(&mut self, tag: EdgeTag, storage: &Storage) -> Result<u32, OutOfMemory> {
        let has_slots = storage.properties.numbered_fields_are_slots;
        match (tag.name().map(|name| storage.names.text(name)), tag.field().number()) {
            (Some(name), _) if has_slots && name.starts_with(|first: char| first.is_ascii_digit()) => {
                Ok(NONE)
            }
            (Some(name), _) => self.names.try_intern(name),
            (None, Some(number)) if !has_slots => self.names.try_intern(&shown(number)?),
            (None, _) => Ok(NONE),
        }
    }

    fn holder_id(&mut self, holder: Holder, storage: &Storage) -> Result<u32, OutOfMemory> {
        let name = storage.names.text(holder.name);
        self.names.try_intern(&shown(format_args!("{name}{}", if holder.is_within { "[]" } else { "" }))?)
    }

    fn place(&mut self, wanted: Place) -> Result<u32, OutOfMemory> {
        if let Some(&place) = self.below.get(&wanted) {
            return Ok(place);
        }
        let above = self.places[wanted.parent as usize];
        let place = match self.repeated(wanted) {
            Some(place) if self.places[place as usize].label == wanted.label => place,
            // The links of a chain lie beside each other, each under its own label.
            Some(place) => self.beside(place, wanted.label)?,
            None if self.depths[wanted.parent as usize] == DEEPEST => {
                self.place(Place { parent: above.parent, field: NONE, ..wanted })?
            }
            None => self.add(wanted)?,
        };
        Ok(*self.below.with_room()?.entry(wanted).or_insert(place))
    }

    fn beside(&mut self, place: u32, label: u32) -> Result<u32, OutOfMemory> {
        let wanted = Place { label, ..self.places[place as usize] };
        let place = self.below.get(&wanted).copied().map_or_else(|| self.add(wanted), Ok)?;
        Ok(*self.below.with_room()?.entry(wanted).or_insert(place))
    }

    fn add(&mut self, place: Place) -> Result<u32, OutOfMemory> {
        self.depths.try_reserve(1)?;
        self.places.try_push(place)?;
        self.depths.push(self.depths[place.parent as usize] + 1);
        Ok(self.places.len() as u32 - 1)
    }

    /// The ancestor where a recursive structure began, if `wanted` goes on with it.
    fn repeated(&self, wanted: Place) -> Option<u32> {
        let type_of = |place: u32| self.places[place as usize].type_name;
        let ancestors =
            std::iter::successors(Some(wanted.parent), |&place| Some(self.places[place as usize].parent));
        ancestors.take_while(|&place| place != 0).find(|&place| {
            let Place { parent, field, type_name, variety, .. } = self.places[place as usize];
            let is_reached_alike = field == wanted.field && type_of(parent) == type_of(wanted.parent);
            (type_name, variety) == (wanted.type_name, wanted.variety)
                && (place == wanted.parent || is_reached_alike)
        })
    }
}

impl Tally {
    /// A labelled part of a Rust value lies within a block, whose bytes then count as the part's.
    pub(crate) fn give_inline_values_their_bytes(
        &mut self,
        graph: &Graph,
        places: &[u32],
    ) -> Result<(), OutOfMemory> {
        let (storage, dominators) = (&graph.storage, graph.try_dominators()?);
        let mut is_in_block = storage.per_node(false)?;
        for &node in &dominators.order[1..] {
            let (shape, outer) = (storage.shape(node), dominators.immediate[node as usize] as usize);
            is_in_block[node as usize] = shape.is_on_heap() || shape.is_inline() && is_in_block[outer];
            if shape.is_inline() && is_in_block[outer] {
                let (from, to) = (places[outer] as usize, places[node as usize] as usize);
                let bytes = shape.bytes.min(self.bytes[from]);
                self.bytes[from] -= bytes;
                self.bytes[to] = self.bytes[to].saturating_add(bytes);
            }
        }
        Ok(())
    }

    #[inline]
    pub(super) fn resize(&mut self, places: usize) -> Result<(), OutOfMemory> {
        self.counts.try_lengthen(places, 0)?;
        self.bytes.try_lengthen(places, 0)
    }
}

/// For each node, whether its dominator has many more of its type.
fn elements(storage: &Storage, dominators: &[u32]) -> Result<Vec<bool>, OutOfMemory> {
    let (mut first_child, mut sibling) = (storage.per_node(NONE)?, storage.per_node(NONE)?);
    for node in 1..storage.node_count() {
        sibling[node as usize] =
            std::mem::replace(&mut first_child[dominators[node as usize] as usize], node);
    }
    let (mut is_element, mut counts) = (storage.per_node(false)?, filled(0, storage.types.len())?);
    for first in first_child {
        let known = |node: u32| (node != NONE).then_some(node);
        let children = || std::iter::successors(known(first), |&node| known(sibling[node as usize]));
        if children().nth(MOST_FIELDS_OF_A_TYPE as usize).is_some() {
            let type_of = |node: u32| storage.shape(node).type_id as usize;
            children().for_each(|node| counts[type_of(node)] += 1);
            children()
                .for_each(|node| is_element[node as usize] = counts[type_of(node)] > MOST_FIELDS_OF_A_TYPE);
            children().for_each(|node| counts[type_of(node)] = 0);
        }
    }
    Ok(is_element)
}
