//! Rust values: the [`Walk`] trait, and the three questions to ask of one.

mod block;
mod deferred;
mod impls;
mod layouts;
mod locked;
mod sharing;
mod type_name;
mod value_graph;
mod visit;

pub use block::Block;
use sharing::Counting;
pub use sharing::Owners;
use type_name::Shortened;
pub(crate) use type_name::shortened;
pub(crate) use value_graph::InnerAddress;
use value_graph::ValueGraph;
pub use visit::Visit;

use crate::graph::{Graph, GraphBuilder};
use crate::model::{GapReason, Size};

/// A type that can tell what heap memory its values own.
///
/// Derive it where you can:
///
/// ```
/// # struct Socket;
/// # struct Image { pixels: Vec<u8> }
/// #[derive(heapwalk::Walk)]
/// struct Session {
///     name: String,
///     #[walk(skip)]
///     socket: Socket,
///     #[walk(with = walk_image)]
///     avatar: Image,
/// }
///
/// fn walk_image<'a>(image: &'a Image, visit: &mut heapwalk::Visit<'a>) {
///     visit.field("pixels", &image.pixels);
/// }
/// ```
///
/// | Attribute | On | Effect |
/// |---|---|---|
/// | `#[walk(skip)]` | a field | Left out, as a skip. Its type need not be `Walk` |
/// | `#[walk(with = path)]` | a field | Walked by that function |
/// | `#[walk(label)]` | a field | Shown in the value's [label](crate::Node::label), through `Display`: `Connection(~ tenant=7 ~)` |
/// | `#[walk(label = path)]` | the type | That `fn(&Self) -> String` makes the label |
/// | `#[walk(bound = "T: Walk")]` | the type | Replaces the bounds inferred for its parameters |
///
/// By hand, tell the [`Visit`] of each field and of each block that the value
/// itself allocated. A mistake gives wrong numbers, never undefined behaviour.
/// `walk` may be called more than once for a value that lies beside locks, and must not wait for one.
/// To use it through `dyn`, make it a supertrait of your trait.
#[diagnostic::on_unimplemented(
    message = "heapwalk cannot measure `{Self}`",
    note = "add `#[derive(heapwalk::Walk)]` to it, or turn on heapwalk's feature for its crate",
    note = "or mark the field that holds it `#[walk(skip)]` or `#[walk(with = function)]`"
)]
pub trait Walk {
    /// Tells `visit` what this value owns. Its own bytes are already counted.
    fn walk<'a>(&'a self, visit: &mut Visit<'a>);

    /// Whether `walk` does nothing for every value of the type. A collection of
    /// such values is then measured without looking at them.
    #[inline]
    fn owns_nothing() -> bool
    where
        Self: Sized,
    {
        false
    }

    /// The one block that `walk` would give to [`Visit::leaf`], if it does no
    /// more. A collection can then keep its sums in registers.
    #[doc(hidden)]
    #[inline]
    fn as_leaf(&self) -> Option<Block> {
        None
    }

    /// References replace this, to look through themselves.
    #[doc(hidden)]
    #[inline]
    fn walk_as_root<'a>(&'a self, visit: &mut Visit<'a>) {
        visit.root(self);
    }

    /// The name of the type behind a `dyn`.
    #[doc(hidden)]
    fn walked_type_name(&self) -> &'static str {
        std::any::type_name::<Self>()
    }
}

/// The heap memory that `value` reaches through what it owns or shares.
///
/// A reference is looked through here, and skipped anywhere deeper. A lock or
/// cell that is held is a gap: nothing is waited for. So is a lack of memory.
///
/// ```
/// let mut text = String::with_capacity(100);
/// text.push_str("heapwalk");
/// let size = heapwalk::measure(&text);
/// assert_eq!((size.bytes(), size.spare_bytes()), (100, 92));
/// ```
#[inline]
pub fn measure<T: Walk + ?Sized>(value: &T) -> Size {
    Visit::run(value, Counting::Once, || None, drop)
}

/// The heap memory that dropping `value` would free. An `Rc` or `Arc` with an
/// owner elsewhere is not retained, nor is what it reaches, nor a strong cycle.
///
/// ```
/// use std::rc::Rc;
///
/// let buffer = Rc::new(vec![0u8; 1000]);
/// let pair = (buffer.clone(), buffer.clone());
/// assert_eq!(heapwalk::retained(&pair).bytes(), 0);
/// drop(buffer);
/// assert_eq!(heapwalk::retained(&pair).bytes(), heapwalk::measure(&pair).bytes());
/// ```
pub fn retained<T: Walk + ?Sized>(value: &T) -> Size {
    Visit::run(value, Counting::IfAllOwnersAreFound, || None, drop)
}

/// The graph of what [`measure`] counts. It can come with what finds the blocks of its nodes.
pub(crate) fn graph_of<T: Walk + ?Sized>(
    value: &T,
    excerpt_bytes: usize,
    wants_inner_addresses: bool,
) -> (Graph, Vec<InnerAddress>) {
    let new_graph = || deferred::boxed(ValueGraph::new(excerpt_bytes, wants_inner_addresses).ok()?).ok();
    let mut graph = None;
    let size = Visit::run(value, Counting::Once, new_graph, |made| graph = made);
    match graph {
        Some(graph) => graph.into_graph(size),
        None => (GraphBuilder::finish_walk(Err(GapReason::OutOfMemory), size), Vec::new()),
    }
}
