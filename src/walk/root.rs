use crate::memory::Address;

/// A closure that a walk starts from. An [`Address`] converts into one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Root<'a> {
    pub(super) name: &'a str,
    pub(super) address: Address,
}

impl<'a> Root<'a> {
    /// A root whose paths begin with `name` instead of `root`.
    pub fn named(name: &'a str, address: Address) -> Self {
        Self { name, address }
    }
}

impl From<Address> for Root<'_> {
    fn from(address: Address) -> Self {
        Self::named("root", address)
    }
}
