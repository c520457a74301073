use std::fmt;
use std::marker::PhantomData;
use std::ops::Deref;

use super::block::Sums;
use super::breakdown::Rows;
use super::deferred::{Deferred, OnHeap};
use super::limits::Limits;
use super::locked::Care;
use super::sharing::{Counting, Sharing};
use super::value_graph::{ELEMENT, Position, ValueGraph};
use super::{Block, Shortened, Walk};
use crate::graph::fallible::{OutOfMemory, TryVec, copied, shown};
use crate::memory::{Address, prefetch};
use crate::model::{Gap, GapReason, Kind, Referrer, Size, SkipReason};

/// How much of the thread's stack a walk uses before it puts blocks off.
const STACK_ALLOWANCE: usize = FIRST_FRAME + (12 << 10);
/// Within one frame, locals lie in any order.
const FIRST_FRAME: usize = 4 << 10;
/// Allocators put what is built together in a row, and it is mostly walked in that order.
const READ_AHEAD: u64 = 1024;

/// Hears from [`Walk::walk`] what a value owns.
///
/// Go through it for every part, and never call a part's `walk` yourself: it
/// names the parts, and bounds the recursion. A collection that allocates for
/// itself looks like this:
///
/// ```
/// use heapwalk::{Block, Visit, Walk};
///
/// # struct Ring<T>(Vec<T>);
/// # impl<T> Ring<T> {
/// #     fn as_ptr(&self) -> *const T { self.0.as_ptr() }
/// #     fn capacity(&self) -> usize { self.0.capacity() }
/// #     fn iter(&self) -> impl Iterator<Item = &T> { self.0.iter() }
/// # }
/// impl<T: Walk> Walk for Ring<T> {
///     fn walk<'a>(&'a self, visit: &mut Visit<'a>) {
///         let block = Block::new::<Self>(self.as_ptr(), self.capacity() * size_of::<T>());
///         visit.block(block, |visit| visit.elements(self.iter()));
///     }
/// }
/// # assert_eq!(heapwalk::measure(&Ring(vec![Box::new(0u64)])).bytes(), size_of::<usize>() as u64 + 8);
/// ```
pub struct Visit<'a> {
    pub(super) size: Size,
    /// The root can lie within a cycle that it owns a part of, and counts once.
    root: Root,
    stack_base: usize,
    /// 0 in a careful walk, so that one test sends a block down the slow path.
    stack_allowance: usize,
    /// Whether a graph or a budget must hear of each block.
    pub(super) is_careful: bool,
    /// Whether it is careful, or a breakdown must hear of the next field. One test then serves a field and its block.
    pub(super) is_observed: bool,
    pub(super) graph: Option<Box<ValueGraph>>,
    pub(super) rows: Option<Box<Rows>>,
    pub(super) limits: Option<&'a Limits>,
    pub(super) sharing: Sharing,
    pub(super) deferred: Deferred<'a>,
    /// Invariant, or a part that lives less than `'a` could be put off.
    lifetime: PhantomData<fn(&'a ()) -> &'a ()>,
}

/// The values that were given to measure: one, or the elements of a slice.
#[derive(Default)]
struct Root {
    start: usize,
    /// Each begins less than this far from `start`.
    span: usize,
    type_name: &'static str,
    bytes: usize,
}

#[inline(always)]
fn stack_position() -> usize {
    let here = std::mem::MaybeUninit::<u8>::uninit();
    here.as_ptr().addr()
}

#[inline(always)]
pub(super) fn address_of<T: ?Sized>(value: &T) -> Address {
    Address::new(std::ptr::from_ref(value).addr() as u64)
}

impl<'a> Visit<'a> {
    /// A named part of the value.
    #[inline]
    pub fn field<T: Walk + ?Sized>(&mut self, name: &'static str, value: &'a T) {
        self.field_with(name, |visit| visit.inner(value));
    }

    /// A named part that `walk` describes.
    #[inline]
    pub fn field_with(&mut self, name: &'static str, walk: impl FnOnce(&mut Self)) {
        if self.is_observed { self.named(name, walk) } else { walk(self) }
    }

    /// A part that needs no name, like that of an `Option` or a wrapper.
    #[inline]
    pub fn inner<T: Walk + ?Sized>(&mut self, value: &'a T) {
        // Without a destructor it has no part in a cycle.
        if !(std::mem::needs_drop::<T>()
            && std::ptr::from_ref(value).addr().wrapping_sub(self.root.start) < self.root.span
            && self.is_root(value))
        {
            value.walk(self);
        }
    }

    /// The elements of a collection. They are not looked at if their type
    /// [owns nothing](Walk::owns_nothing).
    #[inline]
    pub fn elements<T: Walk + 'a>(&mut self, elements: impl IntoIterator<Item = &'a T>) {
        if T::owns_nothing() {
            return;
        }
        if self.is_careful {
            return self.each_with_care(elements, Self::inner);
        }
        let sums = elements.into_iter().fold(Sums::default(), |sums, element| {
            prefetch(Address::new(address_of(element).get().wrapping_add(READ_AHEAD)));
            self.add_or_walk(sums, element)
        });
        self.count(&Block::of_sums(sums));
    }

    /// The entries of a map.
    #[inline]
    pub fn entries<K: Walk + 'a, V: Walk + 'a>(&mut self, entries: impl IntoIterator<Item = (&'a K, &'a V)>) {
        if K::owns_nothing() && V::owns_nothing() {
            return;
        }
        if self.is_careful {
            return self.each_with_care(entries, |visit, (key, value)| {
                visit.part_of_entry("key", key);
                visit.part_of_entry("value", value);
            });
        }
        let sums = entries.into_iter().fold(Sums::default(), |sums, (key, value)| {
            // A hash table's entries lie in falling order.
            prefetch(address_of(key).minus(READ_AHEAD));
            let sums = self.add_or_walk(sums, key);
            self.add_or_walk(sums, value)
        });
        self.count(&Block::of_sums(sums));
    }

    /// As [`field`](Self::field), and free if the type owns nothing.
    #[doc(hidden)]
    #[inline]
    pub fn sized_field<T: Walk>(&mut self, name: &'static str, value: &'a T) {
        if !T::owns_nothing() {
            self.field(name, value);
        }
    }

    /// Memory that the value alone owns. `contents` describes what lies in it,
    /// and may be called after this returns.
    #[inline]
    pub fn block(&mut self, block: Block, contents: impl FnOnce(&mut Self) + 'a) {
        self.count(&block);
        prefetch(Address::new(block.address.get().wrapping_add(READ_AHEAD)));
        if self.has_stack_left() {
            contents(self);
        } else {
            self.block_slowly(block, contents);
        }
    }

    /// Memory that the value alone owns, in which nothing owns more.
    #[inline]
    pub fn leaf(&mut self, block: Block) {
        self.count(&block);
        if self.is_observed {
            let Block { owner, address, bytes, spare_bytes, kind, .. } = block;
            self.record(owner, address, (bytes, spare_bytes), kind);
        }
    }

    /// Says where a block of [several allocations](Block::with_allocations) lies, by some part of
    /// each. Call it just before [`block`](Self::block). Only the feature `track` looks at the parts.
    #[inline]
    pub fn locate<'p, T: 'p>(&mut self, block: &Block, parts: impl IntoIterator<Item = &'p T>) {
        if let Some(graph) = &mut self.graph {
            graph.add_inner_addresses(block, parts.into_iter().map(address_of), true);
        }
    }

    /// Gives `value` a [label](crate::Node::label), unless that is empty. `contents` describes
    /// its parts. Only a capture calls `label`. The type must not claim to
    /// [own nothing](Walk::owns_nothing), or its values are not looked at.
    #[inline]
    pub fn labelled<T: ?Sized>(
        &mut self,
        value: &T,
        label: impl FnOnce() -> String,
        contents: impl FnOnce(&mut Self),
    ) {
        let Some(graph) = &mut self.graph else { return contents(self) };
        let position = graph.add_labelled(Block::new::<T>(address_of(value), size_of_val(value)), &label());
        self.at(Some(position), contents);
    }

    /// What a lock protects, given the outcome of trying it. `None` is a gap,
    /// named after `Lock`. The guard is kept until all behind it has been walked, and to the
    /// end of the walk if a block behind it is shared with another lock.
    pub fn guarded<Lock: ?Sized, G: Deref<Target: Walk> + 'a>(&mut self, lock: &Lock, guard: Option<G>) {
        match guard.map(OnHeap::new) {
            Some(Some(guard)) => self.while_holding(guard, |visit, guard: &'a G| visit.inner(&**guard)),
            Some(None) => self.run_out_of_memory(),
            None => self.gap(GapReason::Locked, lock),
        }
    }

    /// Says that `owner` holds more memory than it can tell. That is a gap.
    pub fn unknown_size<Owner: ?Sized>(&mut self, owner: &Owner) {
        self.gap(GapReason::UnknownSize, owner);
    }

    /// Says that `value` is left out on purpose.
    #[inline]
    pub fn skip<T: ?Sized>(&mut self, value: &T) {
        self.skip_for(SkipReason::Rule, address_of(value), None);
    }

    /// A reference, which owns nothing and is skipped.
    #[inline]
    pub fn borrow<T: ?Sized>(&mut self, target: &T) {
        self.skip_for(
            SkipReason::Borrow,
            address_of(target),
            Some((std::any::type_name::<T>(), size_of_val(target))),
        );
    }
}

impl<'a> Visit<'a> {
    /// Walks `value` until a walk is sure of its marks, which is nearly always the first.
    /// `end` takes any other result, since returning a pair would copy the size once more.
    #[inline(never)]
    pub(super) fn run<T: Walk + ?Sized>(
        value: &'a T,
        counting: Counting,
        begin: impl Fn(&mut Self),
        end: impl FnOnce(&mut Self),
    ) -> Size {
        let mut care = Care::Least;
        loop {
            let mut visit = Self {
                size: Size::default(),
                root: Root::default(),
                stack_base: stack_position().wrapping_add(FIRST_FRAME),
                stack_allowance: STACK_ALLOWANCE,
                is_careful: false,
                is_observed: false,
                graph: None,
                rows: None,
                limits: None,
                sharing: Sharing::new(counting, care),
                deferred: Deferred::default(),
                lifetime: PhantomData,
            };
            begin(&mut visit);
            visit.with_all_deferred(|visit| value.walk_as_root(visit));
            let Some(more_care) = visit.sharing.locks.needed_care else {
                visit.sharing.count_freed(&mut visit.size);
                end(&mut visit);
                return visit.size;
            };
            care = more_care;
        }
    }

    pub(super) fn take_care(&mut self) {
        (self.is_careful, self.is_observed, self.stack_allowance) = (true, true, 0);
    }

    /// Enters no more blocks, if the walk is to begin again.
    #[inline]
    pub(super) fn stop_if_in_doubt(&mut self) {
        if self.sharing.locks.needed_care.is_some() {
            self.stack_allowance = 0;
        }
    }

    #[inline]
    pub(super) fn root<T: Walk + ?Sized>(&mut self, value: &'a T) {
        self.begin_at(value);
        value.walk(self);
    }

    /// A cycle comes back to a slice's elements, and never to the slice.
    pub(super) fn root_slice<T: Walk>(&mut self, elements: &'a [T]) {
        self.begin_at(elements);
        self.root = Root {
            span: size_of_val(elements),
            type_name: std::any::type_name::<T>(),
            bytes: size_of::<T>(),
            ..self.root
        };
        if !T::owns_nothing() {
            self.each(elements, |visit, element| element.walk(visit));
        }
    }

    #[inline]
    fn begin_at<T: Walk + ?Sized>(&mut self, value: &T) {
        let (type_name, bytes) = (value.walked_type_name(), size_of_val(value));
        self.root = Root { start: std::ptr::from_ref(value).addr(), span: 1, type_name, bytes };
        self.size.inline_bytes = bytes as u64;
        if let Some(graph) = &mut self.graph {
            graph.add_root(type_name, address_of(value), bytes);
        }
    }

    #[inline]
    fn add_or_walk<T: Walk>(&mut self, sums: Sums, value: &'a T) -> Sums {
        match value.as_leaf() {
            Some(leaf) => return leaf.added_to(sums),
            None if !T::owns_nothing() => self.inner(value),
            None => {}
        }
        sums
    }

    /// Where the value lies that was given to measure.
    #[cfg(all(feature = "native", has_registry))]
    pub(crate) fn root_range(&self) -> std::ops::Range<u64> {
        self.root.start as u64..self.root.start as u64 + self.size.inline_bytes
    }

    /// The root's first field has its address too, but not its type.
    #[cold]
    fn is_root<T: Walk + ?Sized>(&self, value: &T) -> bool {
        self.sharing.may_be_in_cycle()
            && size_of_val(value) == self.root.bytes
            && value.walked_type_name() == self.root.type_name
    }

    /// Only a graph names these.
    #[inline]
    fn part_of_entry<T: Walk>(&mut self, name: &'static str, value: &'a T) {
        if self.graph.is_some() { self.sized_field(name, value) } else { self.inner(value) }
    }

    #[inline]
    pub(super) fn each<I: IntoIterator>(&mut self, items: I, walk: impl Fn(&mut Self, I::Item)) {
        if self.is_careful {
            self.each_with_care(items, walk);
        } else {
            items.into_iter().for_each(|item| walk(self, item));
        }
    }

    #[cold]
    #[inline(never)]
    fn each_with_care<I: IntoIterator>(&mut self, items: I, walk: impl Fn(&mut Self, I::Item)) {
        for (index, item) in (0..).zip(items) {
            if !self.may_go_on() {
                break;
            }
            let position = self.graph.as_mut().map(|graph| graph.part(ELEMENT, Some(index)));
            self.at(position, |visit| walk(visit, item));
        }
    }

    #[cold]
    fn named(&mut self, name: &'static str, walk: impl FnOnce(&mut Self)) {
        let position = self.part(name);
        self.at(position, walk);
    }

    fn part(&mut self, name: &'static str) -> Option<Position> {
        if let Some(graph) = &mut self.graph {
            return Some(graph.part(name, None));
        }
        self.rows
            .as_mut()
            .filter(|rows| rows.wants_names())?
            .part(name)
            .inspect_err(|_| self.run_out_of_memory())
            .ok()
            .map(Position::of_row)
    }

    #[inline]
    fn at(&mut self, position: Option<Position>, walk: impl FnOnce(&mut Self)) {
        let outer = position.and_then(|position| self.move_to(position));
        walk(self);
        outer.map(|outer| self.move_to(outer));
    }

    /// Returns where the walk was.
    fn move_to(&mut self, position: Position) -> Option<Position> {
        if let Some(graph) = &mut self.graph {
            return Some(std::mem::replace(&mut graph.position, position));
        }
        let rows = self.rows.as_mut()?;
        let outer = rows.move_to(position.row(), &self.size);
        self.is_observed = self.is_careful || rows.wants_names();
        Some(Position::of_row(outer))
    }

    #[inline(always)]
    pub(super) fn count(&mut self, block: &Block) {
        // Wrapping, because only a wrong impl can claim more than there is.
        self.size.bytes = self.size.bytes.wrapping_add(block.bytes as u64);
        self.size.objects = self.size.objects.wrapping_add(block.allocations as u64);
        self.size.spare_bytes = self.size.spare_bytes.wrapping_add(block.spare_bytes as u64);
    }

    #[inline(always)]
    pub(super) fn has_stack_left(&self) -> bool {
        self.stack_base.wrapping_sub(stack_position()) < self.stack_allowance
    }

    /// Passes the members one by one, or the fast path would build the block in memory.
    #[inline(always)]
    fn block_slowly(&mut self, block: Block, contents: impl FnOnce(&mut Self) + 'a) {
        let Block { owner, address, bytes, spare_bytes, kind, .. } = block;
        self.record_and_descend(owner, address, (bytes, spare_bytes), kind, contents);
    }

    #[cold]
    #[inline(never)]
    fn record_and_descend(
        &mut self,
        owner: &'static str,
        address: Address,
        sizes: (usize, usize),
        kind: Kind,
        contents: impl FnOnce(&mut Self) + 'a,
    ) {
        if let Some(position) = self.record(owner, address, sizes, kind) {
            self.descend(position, contents);
        }
    }

    /// For a block that the budgets allow, gives where its contents lie in the graph, if there is one.
    #[cold]
    #[inline(never)]
    fn record(
        &mut self,
        owner: &'static str,
        address: Address,
        (bytes, spare_bytes): (usize, usize),
        kind: Kind,
    ) -> Option<Option<Position>> {
        let block = Block { owner, address, bytes, spare_bytes, kind, ..Block::NONE };
        self.may_go_on().then(|| self.graph.as_mut().map(|graph| graph.add(block)))
    }

    /// Walks a block's contents now if the stack allows, and otherwise later.
    pub(super) fn descend(&mut self, position: Option<Position>, contents: impl FnOnce(&mut Self) + 'a) {
        if self.sharing.locks.needed_care.is_some() {
            return;
        }
        if self.stack_base.wrapping_sub(stack_position()) < STACK_ALLOWANCE {
            self.at(position, contents);
        } else {
            let position = position.or_else(|| self.rows.as_ref().map(|rows| Position::of_row(rows.current)));
            self.put_off(move |visit| visit.at(position, contents));
        }
    }

    #[inline]
    pub(super) fn skip_for(
        &mut self,
        reason: SkipReason,
        address: Address,
        target: Option<(&'static str, usize)>,
    ) {
        self.size.skip_counts[reason as usize] += 1;
        if let Some(graph) = &self.graph {
            if graph.list_skip(&mut self.size.skips, reason, address, target).is_err() {
                self.run_out_of_memory();
            }
        }
    }

    #[inline]
    pub(crate) fn gap<Owner: ?Sized>(&mut self, reason: GapReason, owner: &Owner) {
        self.gap_at(reason, address_of(owner), std::any::type_name::<Owner>());
    }

    #[cold]
    pub(crate) fn gap_at(&mut self, reason: GapReason, address: Address, owner: &str) {
        self.rows.iter_mut().for_each(|rows| rows.note_gap());
        if self.size.count_gap(reason) && self.list_gap(reason, address, owner).is_err() {
            self.run_out_of_memory();
        }
    }

    fn list_gap(&mut self, reason: GapReason, address: Address, owner: &str) -> Result<(), OutOfMemory> {
        let referrer = match &self.graph {
            Some(graph) => graph.referrer()?,
            // Only a capture knows the field. The owner's type is the next best thing.
            None => Referrer { address, type_name: shown(Shortened(owner))?, field: copied("*")? },
        };
        self.size.gaps.try_push(Gap { fault: reason.into(), address, referrer: Some(referrer) })
    }

    /// One gap stands for all that is left out for this reason.
    #[cold]
    pub(super) fn run_out_of_memory(&mut self) {
        if self.size.gap_count(GapReason::OutOfMemory) == 0 {
            self.size.end_with(GapReason::OutOfMemory);
        }
    }
}

impl fmt::Debug for Visit<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Visit").field("size", &self.size).finish_non_exhaustive()
    }
}
