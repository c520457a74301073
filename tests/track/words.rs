//! The smallest runtime.

use heapwalk::{Address, Fault, Header, Kind, Memory, Runtime, Visitor};

/// Every word is an object with no pointers. Its type has no name, which takes no memory.
pub(crate) struct Words;

impl Runtime for Words {
    type Cache = ();

    fn header(&self, _: &mut (), _: &Memory, _: Address) -> Result<Header, Fault> {
        Ok(Header::new(Kind::Bytes, 0, 8))
    }

    fn pointers(&self, _: &mut (), _: &Memory, _: Address, _: &mut impl Visitor) -> Result<(), Fault> {
        Ok(())
    }

    fn type_name(&self, _: &Memory, _: u64) -> String {
        String::new()
    }
}
