use crate::memory::Address;
use crate::model::{Hint, Runtime};

/// A closure that a walk starts from. An [`Address`] converts into one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Root<'a> {
    pub(super) name: &'a str,
    pub(super) address: Address,
    type_name: Option<&'a str>,
}

impl<'a> Root<'a> {
    /// A root whose paths begin with `name` instead of `root`.
    pub fn named(name: &'a str, address: Address) -> Self {
        Self { name, address, type_name: None }
    }

    /// Says which type of a [`Table`](crate::table::Table) it has, where no tag
    /// tells. Other runtimes ignore it.
    #[must_use]
    pub fn of_type(self, type_name: &'a str) -> Self {
        Self { type_name: Some(type_name), ..self }
    }

    pub(super) fn hint(&self, runtime: &impl Runtime) -> Hint {
        self.type_name.map_or(Hint::NONE, |name| runtime.hint_for(name))
    }
}

impl From<Address> for Root<'_> {
    fn from(address: Address) -> Self {
        Self::named("root", address)
    }
}
