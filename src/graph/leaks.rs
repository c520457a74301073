//! What grew from one graph to the next, and who holds it.

use std::cmp::Reverse;

use hashbrown::HashMap;

use super::fallible::{OrPanic, OutOfMemory, TryMap, TryVec, all_collected, collected, copied, filled};
use super::gains::gains;
use super::place::place_of;
use super::{Graph, Node, Outline, Path, Tally, ocaml};

/// Compares graphs of one program, taken as it ran. It keeps a small tally of
/// each, so only one need be in memory at a time. If memory runs out, it panics and does not abort.
///
/// ```
/// #[derive(heapwalk::Walk)]
/// struct Server { table: Vec<u8>, log: Vec<String> }
///
/// let mut server = Server { table: vec![0; 1 << 20], log: Vec::with_capacity(100) };
/// let mut leaks = heapwalk::Leaks::default();
/// leaks.add(&heapwalk::capture(&server));
/// server.log.resize(100, "request".to_owned());
///
/// let last = heapwalk::capture(&server);
/// let suspects = leaks.suspects(&last);
/// assert_eq!((suspects.len(), suspects[0].growth_bytes()), (1, 700));
/// assert_eq!(suspects[0].place(), "Server.log[]");
/// ```
#[derive(Debug)]
pub struct Leaks {
    outline: Outline,
    tallies: Vec<Tally>,
}

impl Default for Leaks {
    fn default() -> Self {
        Self { outline: Outline::new(true).or_panic(), tallies: Vec::new() }
    }
}

/// A part of the heap that grew: things that pile up under one owner, or one that swells.
#[derive(Clone, Debug)]
pub struct Suspect<'g> {
    example: Node<'g>,
    /// One of the outermost things that grew, and whether there are more and more of those.
    head: (Node<'g>, bool),
    owner: Option<Node<'g>>,
    growth_bytes: u64,
    retained_bytes: Vec<u64>,
    types: Vec<Growth>,
    /// The ids of its nodes, in order.
    nodes: Vec<u32>,
}

/// How much one type grew within a [`Suspect`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Growth {
    type_name: String,
    count: i64,
    bytes: u64,
}

impl Growth {
    /// The type's name.
    pub fn type_name(&self) -> &str {
        &self.type_name
    }

    /// How many more there are.
    pub fn count(&self) -> i64 {
        self.count
    }

    /// How many more bytes of their own they have.
    pub fn bytes(&self) -> u64 {
        self.bytes
    }
}

impl<'g> Suspect<'g> {
    /// One of the things that grew, of the type that says most about them. Its
    /// [path](Node::path) shows the field that holds them.
    pub fn example(&self) -> Node<'g> {
        self.example
    }

    /// Where they are kept, in the program's own names: `Server.store.receipts[]`.
    pub fn place(&self) -> String {
        self.try_place().or_panic()
    }

    fn try_place(&self) -> Result<String, OutOfMemory> {
        place_of(self.head.0, &Path::to(self.head.0)?, self.head.1)
    }

    pub(crate) fn own_head(&self) -> (Node<'g>, bool) {
        self.head
    }

    /// The node that retains them, unless several roots do.
    pub fn owner(&self) -> Option<Node<'g>> {
        self.owner
    }

    /// The bytes that it gained from the first graph to the last.
    pub fn growth_bytes(&self) -> u64 {
        self.growth_bytes
    }

    /// Its retained size in each graph.
    pub fn retained_bytes(&self) -> &[u64] {
        &self.retained_bytes
    }

    /// The types that grew in it, the one that gained most bytes first.
    pub fn types(&self) -> &[Growth] {
        &self.types
    }

    /// All its nodes in the last graph.
    pub fn nodes(&self) -> impl Iterator<Item = Node<'g>> {
        self.nodes.iter().map(|&id| Node { graph: self.example.graph, id })
    }

    fn absorb(&mut self, other: Self) -> Result<(), OutOfMemory> {
        self.growth_bytes = self.growth_bytes.saturating_add(other.growth_bytes);
        for (own, more) in self.retained_bytes.iter_mut().zip(other.retained_bytes) {
            *own = own.saturating_add(more);
        }
        for growth in other.types {
            match self.types.iter_mut().find(|own| own.type_name == growth.type_name) {
                Some(own) => {
                    (own.count, own.bytes) =
                        (own.count + growth.count, own.bytes.saturating_add(growth.bytes))
                }
                None => self.types.try_push(growth)?,
            }
        }
        self.types.sort_unstable_by_key(|growth| Reverse(growth.bytes));
        other.nodes.into_iter().try_for_each(|node| self.nodes.try_push(node))
    }

    /// A leak grows again and again, where a cache or a large job grows once.
    fn gravity(&self) -> u128 {
        let rises = self.retained_bytes.windows(2).filter(|pair| pair[1] > pair[0]).count();
        u128::from(self.growth_bytes) * rises.max(1) as u128
    }
}

impl Leaks {
    /// Adds the next graph but the last.
    pub fn add(&mut self, graph: &Graph) {
        self.outline.tally(graph).and_then(|(tally, _)| self.tallies.try_push(tally)).or_panic();
    }

    /// All that grew, the worst first: by their growth, times the number of graphs in which they grew.
    pub fn suspects(mut self, last: &Graph) -> Vec<Suspect<'_>> {
        self.try_suspects(last).or_panic()
    }

    #[cfg(feature = "toolkit")]
    pub(crate) fn is_empty(&self) -> bool {
        self.tallies.is_empty()
    }

    /// It does not add `last`.
    pub(crate) fn try_suspects<'g>(&mut self, last: &'g Graph) -> Result<Vec<Suspect<'g>>, OutOfMemory> {
        let (tally, places) = self.outline.tally(last)?;
        self.tallies.iter_mut().try_for_each(|tally| tally.resize(self.outline.count()))?;
        let (outline, tallies) = (&self.outline, || self.tallies.iter().chain([&tally]));
        let comparison = Comparison::new(outline, self.tallies.first().unwrap_or(&tally), &tally)?;

        let (suspect_of, mut members) = comparison.group()?;
        members.retain(|_, places| places.iter().any(|&place| comparison.gains[place] > 0));
        let examples = examples(last, &places, outline.count())?;
        let is_cell = cells(last, &places, comparison.last)?;
        let (members, mut rank_of) = (collected(members)?, filled(u32::MAX, outline.count())?);
        (0..).zip(&members).for_each(|(rank, (_, own))| own.iter().for_each(|&place| rank_of[place] = rank));
        let mut nodes = filled(Vec::new(), members.len())?;
        for (node, &place) in (0..).zip(&places) {
            nodes.get_mut(rank_of[place as usize] as usize).map_or(Ok(()), |own| own.try_push(node))?;
        }
        let mut suspects = all_collected(members.into_iter().zip(nodes).map(|((head, members), nodes)| {
            let example = Node { graph: last, id: examples[comparison.most_telling(&members, &is_cell)] };
            let is_inside = |node: &Node<'_>| suspect_of[places[node.id as usize] as usize] == head;
            let is_below_head = |node: &Node<'_>| {
                is_inside(node) && !comparison.is_container(places[node.id as usize] as usize, head)
            };
            let sum =
                |values: &[u64]| members.iter().fold(0u64, |sum, &place| sum.saturating_add(values[place]));
            Ok(Suspect {
                example,
                head: (last.node(examples[head].into()).unwrap_or(example), comparison.piles_up(head)),
                owner: std::iter::successors(example.dominator(), |node| node.dominator())
                    .find(|node| !is_below_head(node)),
                growth_bytes: sum(&comparison.gains),
                retained_bytes: collected(tallies().map(|tally| sum(&tally.bytes)))?,
                types: comparison.types(&members)?,
                nodes,
            })
        }))?;
        suspects.sort_unstable_by_key(|suspect| (Reverse(suspect.gravity()), suspect.example.id));
        if last.storage.properties.is_of_whole_process {
            suspects = merged_by_place(suspects)?;
            suspects.sort_unstable_by_key(|suspect| (Reverse(suspect.gravity()), suspect.example.id));
        }
        Ok(suspects)
    }
}

/// The fields of one collection's elements are one suspect, which the gravest stands for.
fn merged_by_place(suspects: Vec<Suspect<'_>>) -> Result<Vec<Suspect<'_>>, OutOfMemory> {
    let (mut merged, mut indexes) = (Vec::<Suspect<'_>>::new(), HashMap::new());
    for suspect in suspects {
        let index = indexes.get_or_make(suspect.try_place()?, || Ok(merged.len()))?;
        match merged.get_mut(index) {
            Some(gravest) => gravest.absorb(suspect)?,
            None => merged.try_push(suspect)?,
        }
    }
    merged.iter_mut().for_each(|suspect| suspect.nodes.sort_unstable());
    Ok(merged)
}

/// For each place, one of its nodes. Ids that a runtime gave out show the newest,
/// which cannot be an old and innocent neighbour.
fn examples(graph: &Graph, places: &[u32], count: usize) -> Result<Vec<u32>, OutOfMemory> {
    let (storage, mut examples) = (&graph.storage, filled(0, count)?);
    let dominators = graph.dominators();
    for &node in &dominators.order[1..] {
        let known = &mut examples[places[node as usize] as usize];
        // What several modules share hangs from the top, where unrelated blocks have one place.
        let is_weightier = || {
            dominators.immediate[node as usize] == 0
                && dominators.retained[node as usize] > dominators.retained[*known as usize]
                && ocaml::is_plain(Node { graph, id: node }.type_name())
        };
        if *known == 0
            || is_weightier()
            || storage.properties.greater_addresses_are_newer
                && storage.addresses[node as usize] > storage.addresses[*known as usize]
        {
            *known = node;
        }
    }
    Ok(examples)
}

/// For each place, whether it has the small links of a list or a tree, which say less than what they hold.
fn cells(graph: &Graph, places: &[u32], tally: &Tally) -> Result<Vec<bool>, OutOfMemory> {
    const LARGEST: u64 = 48;
    let mut links = filled(0, tally.counts.len())?;
    for (&place, &dominator) in places.iter().zip(&graph.dominators().immediate).skip(1) {
        links[place as usize] += u64::from(places[dominator as usize] == place);
    }
    let is_cell = |place: usize| {
        2 * links[place] > tally.counts[place] && tally.bytes[place] <= LARGEST * tally.counts[place]
    };
    collected((0..links.len()).map(is_cell))
}

/// The places of each suspect, in order, by the place that it is named after.
type Members = HashMap<usize, Vec<usize>>;

struct Comparison<'c> {
    outline: &'c Outline,
    first: &'c Tally,
    last: &'c Tally,
    /// For each place, the own bytes that it gained and did not merely take over from another.
    gains: Vec<u64>,
    gains_below: Vec<u64>,
    counts_by_type: Vec<u64>,
}

impl<'c> Comparison<'c> {
    fn new(outline: &'c Outline, first: &'c Tally, last: &'c Tally) -> Result<Self, OutOfMemory> {
        let gains = gains(outline, first, last)?;
        let mut counts_by_type = filled(0, outline.type_id_count())?;
        (0..outline.count()).for_each(|place| counts_by_type[outline.type_id(place)] += last.counts[place]);
        Ok(Self {
            outline,
            first,
            last,
            gains_below: outline.with_all_below(collected(gains.iter().copied())?, u64::saturating_add),
            gains,
            counts_by_type,
        })
    }

    /// Whether there are more of it than before, and several to each owner.
    fn piles_up(&self, place: usize) -> bool {
        let count = self.last.counts[place];
        let more = count.saturating_sub(self.first.counts[place]);
        // A few more of something that is new are only a new structure's fields.
        let is_many = self.first.counts[place] > 0 || count > 4;
        more > 0 && is_many && count > self.last.counts[self.outline.parent(place)].max(1)
    }

    fn is_container(&self, place: usize, head: usize) -> bool {
        place != head && place == self.outline.parent(head)
    }

    /// Gives each place its suspect, named after the topmost place that piles up,
    /// and each suspect its places. A container that swells goes with its contents.
    fn group(&self) -> Result<(Vec<usize>, Members), OutOfMemory> {
        let mut heads = collected(0..self.outline.count())?;
        let mut is_in_pile = filled(false, heads.len())?;
        for place in 1..heads.len() {
            let parent = self.outline.parent(place);
            is_in_pile[place] = is_in_pile[parent] || self.piles_up(place);
            let gain = |head: usize| if head == parent { 0 } else { self.gains_below[head] };
            if is_in_pile[parent] {
                heads[place] = heads[parent];
            } else if is_in_pile[place] && self.gains[parent] > 0 && gain(place) > gain(heads[parent]) {
                heads[parent] = place;
            }
        }
        let mut members = Members::new();
        (1..heads.len())
            .filter(|&place| self.gains_below[heads[place]] > 0)
            .try_for_each(|place| members.with_room()?.entry(heads[place]).or_default().try_push(place))?;
        Ok((heads, members))
    }

    /// The outermost place that holds most of the growth, and whose type is found
    /// mostly here. That passes over the cells and boxes that all code uses.
    fn most_telling(&self, members: &[usize], is_cell: &[bool]) -> usize {
        let present = || members.iter().copied().filter(|&place| self.last.counts[place] > 0);
        let growth = present().map(|place| self.gains[place]).fold(0, u64::saturating_add);
        let is_heavy = |&place: &usize| self.gains_below[place] >= growth / 2;
        let is_own_type =
            |&place: &usize| 2 * self.last.counts[place] > self.counts_by_type[self.outline.type_id(place)];
        let is_named = |&place: &usize| self.outline.type_name(place).contains(char::is_alphabetic);
        let more = |place: usize| self.last.counts[place].saturating_sub(self.first.counts[place]);
        let most = present().filter(is_heavy).map(more).max().unwrap_or(0);
        let has_multiplied = |&place: &usize| more(place) > most / 100;
        let telling = present().filter(is_heavy).filter(has_multiplied).filter(is_own_type).filter(is_named);
        let name = |place: usize| self.outline.type_name(place);
        let closure = telling.clone().filter(|&place| ocaml::is_named_closure(name(place))).max();
        let telling = telling.min_by_key(|&place| is_cell[place] || ocaml::is_container_part(name(place)));
        let telling = closure.filter(|_| telling.map(name).is_some_and(ocaml::may_wrap_closure)).or(telling);
        telling.or_else(|| present().max_by_key(|&place| self.gains[place])).unwrap_or(members[0])
    }

    fn types(&self, members: &[usize]) -> Result<Vec<Growth>, OutOfMemory> {
        let mut sums = HashMap::<_, (i64, u64)>::new();
        for &place in members {
            let (count, bytes) = sums.with_room()?.entry(self.outline.type_name(place)).or_default();
            *count += self.last.counts[place] as i64 - self.first.counts[place] as i64;
            *bytes = bytes.saturating_add(self.gains[place]);
        }
        let grown = sums.into_iter().filter(|(_, (_, bytes))| *bytes > 0);
        let mut types = all_collected(
            grown.map(|(name, (count, bytes))| Ok(Growth { type_name: copied(name)?, count, bytes })),
        )?;
        types
            .sort_unstable_by(|one, other| (other.bytes, &one.type_name).cmp(&(one.bytes, &other.type_name)));
        Ok(types)
    }
}
