//! Rust values: the [`Walk`] trait, and the three questions to ask of one.

mod block;
mod breakdown;
mod deferred;
pub(crate) mod for_derive;
#[cfg(feature = "native")]
mod found_elsewhere;
mod impls;
mod layouts;
mod limits;
mod locked;
mod sharing;
mod type_name;
mod value_graph;
mod visit;
mod walker;

pub use block::Block;
pub use breakdown::{Breakdown, FieldSize};
use sharing::Counting;
pub use sharing::Owners;
use type_name::Shortened;
pub(crate) use type_name::shortened;
#[cfg(feature = "track")]
pub(crate) use value_graph::InnerAddress;
pub use visit::Visit;
pub use walker::ValueWalker;

use crate::model::Size;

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
/// | `#[walk(native)]` | a field | Measured from debug information, whatever its type. It needs the feature `native` |
/// | `#[walk(opaque)]` | a field | Not measured, so the result has a gap |
/// | `#[walk(skip)]` | a field | Left out on purpose. The result is complete without it |
/// | `#[walk(with = path)]` | a field | Walked by that function |
/// | `#[walk(label)]` | a field | Shown in the value's [label](crate::Node::label), through `Display`: `Connection(~ tenant=7 ~)` |
/// | `#[walk(label = path)]` | the type | That `fn(&Self) -> String` makes the label |
/// | `#[walk(bound = "T: Walk")]` | the type | Replaces the bounds inferred for its parameters |
/// | `#[walk(remote = Type)]` | the type | It repeats the public fields of a foreign type, and gets a function `walk` for `with` |
///
/// A field whose type has no destructor owns nothing, and needs neither an impl nor an attribute.
/// If that type has one of your parameters in it, it must be `Copy`. Raw pointers are refused.
///
/// ```
/// mod other_crate {
///     pub struct Id(pub u128);
///     pub struct Image { pub width: u32, pub pixels: Vec<u8> }
/// }
///
/// #[derive(heapwalk::Walk)]
/// #[walk(remote = other_crate::Image)]
/// struct ImageFields { width: u32, pixels: Vec<u8> }
///
/// #[derive(heapwalk::Walk)]
/// struct User {
///     id: other_crate::Id,
///     #[walk(with = ImageFields::walk)]
///     avatar: other_crate::Image,
/// }
/// ```
///
/// By hand, tell the [`Visit`] of each field and of each block that the value
/// itself allocated. A mistake gives wrong numbers, never undefined behaviour.
/// `walk` may be called more than once for a value that lies beside locks, and must not wait for one.
/// To use it through `dyn`, make it a supertrait of your trait.
#[diagnostic::on_unimplemented(
    message = "heapwalk cannot measure `{Self}`",
    note = "mark the field that holds it `#[walk(native)]` to measure it from debug information, or `#[walk(opaque)]` to count it as a gap",
    note = "or add `#[derive(heapwalk::Walk)]` to it, describe it with `#[walk(remote = Type)]`, or turn on heapwalk's feature for its crate",
    note = "if it is only a marker of a generic type, give that type `#[walk(bound = \"...\")]` with the bounds that its fields need, or with none"
)]
#[cfg_attr(doc, doc = include_str!("reference.md"))]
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
/// cell that is held is a gap: only a [`ValueWalker`] can wait. So is a lack of memory.
///
/// ```
/// let mut text = String::with_capacity(100);
/// text.push_str("heapwalk");
/// let size = heapwalk::measure(&text);
/// assert_eq!((size.bytes(), size.spare_bytes()), (100, 92));
/// ```
#[inline]
pub fn measure<T: Walk + ?Sized>(value: &T) -> Size {
    Visit::run(value, Counting::Once, |_| {}, |_| {})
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
    Visit::run(value, Counting::IfAllOwnersAreFound, |_| {}, |_| {})
}
