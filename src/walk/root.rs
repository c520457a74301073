use crate::memory::Address;
use crate::model::{Runtime, TypeHint};

/// An object that a walk starts from. An [`Address`] converts into one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Root<'a> {
    pub(super) name: &'a str,
    pub(super) address: Address,
    type_name: Option<&'a str>,
    /// Whether it explains only what no other root reaches.
    pub(super) is_last_resort: bool,
}

impl<'a> Root<'a> {
    /// A root whose paths begin with `name` instead of `root`.
    pub fn named(name: &'a str, address: Address) -> Self {
        Self { name, address, type_name: None, is_last_resort: false }
    }

    /// Says which type of a [`Table`](crate::table::Table) it has, where no tag
    /// tells. Another runtime ignores it, unless it has [hints](Runtime::hint_for).
    #[must_use]
    pub fn of_type(self, type_name: &'a str) -> Self {
        Self { type_name: Some(type_name), ..self }
    }

    pub(super) fn into_last_resort(self) -> Self {
        Self { is_last_resort: true, ..self }
    }

    pub(super) fn hint<R: Runtime>(&self, runtime: &R) -> TypeHint {
        self.type_name.filter(|_| R::HAS_HINTS).map_or(TypeHint::NONE, |name| runtime.hint_for(name))
    }
}

impl From<Address> for Root<'_> {
    fn from(address: Address) -> Self {
        Self::named("root", address)
    }
}
