use crate::graph::Graph;
use crate::memory::Address;
use crate::model::{Runtime, Size};
use crate::value::{self, Walk};
use crate::walk::Walker;

/// What an assertion can measure: any [`Walk`] value, or a [`ValueAt`].
#[diagnostic::on_unimplemented(
    message = "heapwalk cannot measure `{Self}`",
    note = "add `#[derive(heapwalk::Walk)]` to it"
)]
pub trait Subject: sealed::Measured {}

impl<T: sealed::Measured + ?Sized> Subject for T {}

pub(super) mod sealed {
    #[allow(unnameable_types, unreachable_pub)]
    pub trait Measured {
        fn heap_size(&self) -> super::Size;
        fn retained_size(&self) -> super::Size;
        fn heap_graph(&self) -> super::Graph;
    }
}

impl<T: Walk + ?Sized> sealed::Measured for T {
    fn heap_size(&self) -> Size {
        value::measure(self)
    }

    fn retained_size(&self) -> Size {
        value::retained(self)
    }

    fn heap_graph(&self) -> Graph {
        value::capture(self)
    }
}

/// A value of another runtime, for the assertions: `assert_size!(walker.value_at(root), <= 4096)`.
#[derive(Debug)]
pub struct ValueAt<'w, R> {
    walker: &'w Walker<R>,
    address: Address,
    other_roots: Vec<Address>,
}

impl<R: Runtime> Walker<R> {
    /// The value at `address`, for the assertions.
    pub fn value_at(&self, address: Address) -> ValueAt<'_, R> {
        ValueAt { walker: self, address, other_roots: Vec::new() }
    }
}

impl<R> ValueAt<'_, R> {
    /// Gives the roots that [`assert_retained!`](crate::assert_retained) takes to live on.
    #[must_use]
    pub fn besides(mut self, other_roots: impl IntoIterator<Item = Address>) -> Self {
        self.other_roots.extend(other_roots);
        self
    }
}

impl<R: Runtime> sealed::Measured for ValueAt<'_, R> {
    fn heap_size(&self) -> Size {
        self.walker.measure([self.address])
    }

    fn retained_size(&self) -> Size {
        self.walker.retained(self.address, self.other_roots.iter().copied())
    }

    fn heap_graph(&self) -> Graph {
        self.walker.capture([self.address])
    }
}
