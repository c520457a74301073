//! A flame graph of a heap that is large in every way.

use heapwalk::{Address, Fault, Field, Header, Kind, Memory, Runtime, Visitor, Walker};

const CLOSURES: u64 = 10_000_000;

/// A tree in memory that is never written, since the distance from this address says all.
/// It has a thousand types, and each tenth is an indirection.
struct Numbers(u64);

impl Runtime for Numbers {
    type Cache = ();

    fn header(&self, _: &mut (), _: &Memory, address: Address) -> Result<Header, Fault> {
        let key = ((address.get() - self.0) / 16).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 54;
        Ok(Header::new(if key % 10 == 0 { Kind::Indirection } else { Kind::Record }, key, 16))
    }

    fn pointers(
        &self,
        _: &mut (),
        _: &Memory,
        address: Address,
        visitor: &mut impl Visitor,
    ) -> Result<(), Fault> {
        let children = (0..2000).map(|index| (index, 2000 * ((address.get() - self.0) / 16 - 1) + 2 + index));
        for (index, child) in children.take_while(|&(_, child)| child <= CLOSURES) {
            visitor.pointer(Field::element(index), Address::new(self.0 + 16 * child));
        }
        Ok(())
    }

    fn type_name(&self, _: &Memory, key: u64) -> String {
        if key % 10 == 0 { "Forward".to_owned() } else { format!("Type{key}") }
    }
}

#[test]
fn ten_million_closures_fit_in_two_megabytes() {
    let memory = vec![0u128; CLOSURES as usize + 1];
    let base = Address::from(memory.as_ptr());
    let mut walker = Walker::new(Numbers(base.get()));
    walker.label_with("Type1", |_, address| format!("at={address}"));
    let svg = walker.capture([base.plus(16)]).flame_graph();
    assert!(svg.contains("all\n160,000,000 bytes") && svg.contains("Type1(~ at=0x"));
    assert!(!svg.contains("<title>Forward") && svg.contains("Folded into it: Forward"));
    assert!((500_000..2_000_000).contains(&svg.len()), "{}", svg.len());
}
