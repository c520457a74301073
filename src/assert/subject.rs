use super::breakdown::TypeNames;
use crate::graph::Graph;
use crate::graph::fallible::{OrPanic, TryVec};
use crate::model::{Runtime, Size};
use crate::value::{self, Walk};
use crate::walk::{Root, Walker};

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
        fn type_names(&self) -> super::TypeNames;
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
        crate::capture::capture(self)
    }

    fn type_names(&self) -> TypeNames {
        TypeNames::Exact
    }
}

/// A value of another runtime, for the assertions: `assert_size!(walker.value_at(root), <= 4096)`.
#[derive(Debug)]
pub struct ValueAt<'w, R> {
    walker: &'w Walker<R>,
    value: Root<'w>,
    other_roots: Vec<Root<'w>>,
}

impl<R: Runtime> Walker<R> {
    /// The value at `root`, for the assertions.
    pub fn value_at<'w>(&'w self, root: impl Into<Root<'w>>) -> ValueAt<'w, R> {
        ValueAt { walker: self, value: root.into(), other_roots: Vec::new() }
    }
}

impl<'w, R> ValueAt<'w, R> {
    /// Gives the roots that [`assert_retained!`](crate::assert_retained) takes to live on.
    #[must_use]
    pub fn besides(mut self, other_roots: impl IntoIterator<Item = impl Into<Root<'w>>>) -> Self {
        other_roots.into_iter().try_for_each(|root| self.other_roots.try_push(root.into())).or_panic();
        self
    }
}

impl<R: Runtime> sealed::Measured for ValueAt<'_, R> {
    fn heap_size(&self) -> Size {
        self.walker.measure([self.value])
    }

    fn retained_size(&self) -> Size {
        self.walker.retained(self.value, self.other_roots.iter().copied())
    }

    fn heap_graph(&self) -> Graph {
        self.walker.capture([self.value])
    }

    fn type_names(&self) -> TypeNames {
        TypeNames::Loose
    }
}

#[cfg(feature = "native")]
impl<T: ?Sized> sealed::Measured for crate::native::Value<'_, T> {
    fn heap_size(&self) -> Size {
        crate::native::measure(self.0)
    }

    fn retained_size(&self) -> Size {
        self.heap_size()
    }

    fn heap_graph(&self) -> Graph {
        crate::native::capture(self.0)
    }

    fn type_names(&self) -> TypeNames {
        TypeNames::Exact
    }
}
