//! The features for other crates.

#[allow(unused_imports)]
use {crate::*, heapwalk::GapReason};

#[test]
#[cfg(feature = "bytes")]
fn bytes_views_are_lower_bounds_that_count_each_byte_once() {
    use ::bytes::{Bytes, BytesMut};
    let buffer = Bytes::from(bytes(1 << 20));
    assert_eq!(incomplete(&vec![buffer.clone(); 10], GapReason::UnknownSize), (1 << 20) + 320);
    assert_eq!(incomplete(&buffer.slice(..16), GapReason::UnknownSize), 16);
    assert_eq!(
        incomplete(&[10..30, 0..20, 40..50, 0..60].map(|range| buffer.slice(range)), GapReason::UnknownSize),
        60
    );
    assert_eq!(heapwalk::retained(&buffer.clone()).bytes(), 0);
    assert_eq!(incomplete(&BytesMut::with_capacity(100), GapReason::UnknownSize), 100);
    assert!(heapwalk::measure(&Bytes::new()).is_complete());
    assert_eq!(exact(|| (Bytes::new(), BytesMut::new())), 0);
    assert_eq!(exact(|| Bytes::from_static(&[7; 1 << 20])), 0);
    assert_eq!(incomplete(&Bytes::from_owner(b"abc"), GapReason::UnknownSize), 3);
    assert_eq!(incomplete(&BytesMut::new().split(), GapReason::UnknownSize), 0);
}

#[test]
#[cfg(feature = "serde_json")]
fn json() {
    let text =
        format!("[{}null]", r#"{"id": 1, "name": "heapwalk", "tags": ["a", 2.5], "empty": {}},"#.repeat(100));
    // `make test` also runs this with the two features that hide serde_json's storage.
    if serde_json::json!({"b": 0, "a": 0}).to_string().starts_with("{\"b") {
        let parse = || serde_json::from_str::<serde_json::Value>(&text).unwrap();
        let (value, allocated) = allocator::growth_of(parse);
        assert!((allocated / 2..allocated).contains(&(incomplete(&value, GapReason::UnknownSize) as i64)));
        assert_eq!(incomplete(&value[0]["id"], GapReason::UnknownSize), 0);
        return;
    }
    exact(|| serde_json::from_str::<serde_json::Value>(&text).unwrap());
    exact(|| {
        [serde_json::json!({"a": 1})].map(|mut object| (object.as_object_mut().unwrap().remove("a"), object))
    });
}

#[test]
#[cfg(feature = "smallvec")]
fn small_vectors() {
    let of = |count| smallvec::SmallVec::<[Vec<u8>; 2]>::from_iter((0..count).map(|_| bytes(10)));
    assert_eq!([exact(|| of(2)), exact(|| of(3))], [20, 4 * 24 + 30]);
}

#[test]
#[cfg(feature = "parking_lot")]
fn parking_lot_locks() {
    let both = || (parking_lot::Mutex::new(bytes(10)), parking_lot::RwLock::new(bytes(100)));
    assert_eq!(exact(both), 110);
    let both = both();
    assert_eq!((both.0.lock(), both.1.read(), incomplete(&both, GapReason::Locked)).2, 100);
    assert_eq!((both.1.write(), incomplete(&both, GapReason::Locked)).1, 10);
}

#[test]
#[cfg(feature = "dashmap")]
fn dash_maps() {
    let of = |count: usize| (0..count).map(|key| (key, bytes(key))).collect::<dashmap::DashMap<_, _>>();
    drop(of(0));
    let count = if cfg!(miri) { 20 } else { 500 };
    let [empty, full] = [exact(|| of(0)), exact(|| of(count))];
    let map = of(count);
    assert!((empty..full).contains(&(map.get_mut(&(count - 1)), incomplete(&map, GapReason::Locked)).1));
}

#[test]
#[cfg(feature = "hashbrown-0_17")]
fn raw_hash_tables() {
    let of = |count: usize| {
        let mut table = hashbrown::HashTable::new();
        (0..count).for_each(|n| _ = table.insert_unique(n as u64, bytes(n), |entry| entry.len() as u64));
        table
    };
    assert_eq!(exact(|| of(0)), 0);
    assert!(exact(|| of(100)) > 4950 + 128 * 24);
}
