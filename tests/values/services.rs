//! The features for the crates that services use. Each case needs its own feature.
#![allow(unused_imports, dead_code)]

use std::sync::Arc;

use heapwalk::{GapReason, Walk};

use crate::{allocator, bytes, exact, incomplete};

/// Checks after each of some runs of insertions and removals.
fn exact_through_changes<T: Walk>(new: impl Fn() -> T, change: impl Fn(&mut T, usize, bool)) {
    for (insertions, removals) in [(0, 0), (1, 0), (1, 1), (3, 1), (7, 0), (100, 0), (448, 440), (900, 900)] {
        exact(|| {
            let mut value = new();
            (0..insertions).for_each(|number| change(&mut value, number, true));
            (0..removals).for_each(|number| change(&mut value, number, false));
            value
        });
    }
}

/// It must say that it is incomplete, and count no more than there is. Returns both numbers.
#[track_caller]
fn lower_bound<T: Walk>(build: impl FnOnce() -> T) -> (u64, u64) {
    let (value, allocated) = allocator::growth_of(build);
    let counted = incomplete(&value, GapReason::UnknownSize);
    assert!(counted <= allocated as u64, "{counted} of {allocated}");
    (counted, allocated as u64)
}

#[derive(Clone, Copy, Default, Walk)]
#[repr(align(64))]
struct Wide(u8);

/// `$check!(value)` for values of several sizes, alignments and niches.
#[allow(unused_macros, reason = "only some features have a use for it")]
macro_rules! for_each_layout {
    ($check:ident) => {
        $check!(());
        $check!(0u8);
        $check!([0u8; 5]);
        $check!(true);
        $check!(0u128);
        $check!(Wide(0));
        $check!(Box::new(0u8));
        $check!(bytes(3));
        $check!((bytes(3), 0u8));
    };
}

macro_rules! plain {
    ($($feature:literal, $test:ident: $value:expr;)*) => {$(
        #[test]
        #[cfg(feature = $feature)]
        fn $test() {
            assert_eq!(exact(|| vec![$value; 3]), 3 * size_of_val(&$value) as u64);
        }
    )*};
}

plain! {
    "chrono", chrono_dates: (chrono::DateTime::UNIX_EPOCH, chrono::NaiveDate::MIN, chrono::TimeDelta::zero());
    "half", halves: (half::f16::ONE, half::bf16::ONE);
    "jiff", jiff_dates: (jiff::Timestamp::MIN, jiff::Span::new(), jiff::ZonedDateTime::default());
    "ordered-float", ordered_floats: ordered_float::OrderedFloat(1.0f64);
    "rust_decimal", decimals: rust_decimal::Decimal::TEN;
    "time", time_dates: (time::OffsetDateTime::UNIX_EPOCH, time::Duration::DAY);
    "uuid", uuids: uuid::Uuid::nil();
}

#[test]
#[cfg(feature = "anyhow")]
fn anyhow_errors() {
    lower_bound(|| anyhow::Error::msg("no"));
}

#[test]
#[cfg(feature = "arc-swap")]
fn swapped_arcs() {
    use arc_swap::{ArcSwap, ArcSwapOption};
    // A thread's first load allocates for good.
    drop(ArcSwap::from_pointee(0).load());
    assert_eq!(exact(|| (ArcSwap::from_pointee(bytes(10)), ArcSwapOption::from_pointee(bytes(1)))), 91);
    let shared = || Arc::new(bytes(10));
    assert_eq!(
        exact(|| [shared()].map(|one| (ArcSwap::new(one.clone()), one, ArcSwapOption::<u8>::empty()))),
        50
    );

    let swap = ArcSwap::new(shared());
    let loads = Vec::from_iter((0..20).map(|_| swap.load()));
    assert!(!heapwalk::retained(&swap).is_complete());
    drop(loads);
    std::thread::scope(|scope| {
        let writer = scope.spawn(|| (0..20_000).for_each(|_| swap.store(shared())));
        while !writer.is_finished() {
            assert_eq!(heapwalk::measure(&swap).to_string(), "50 bytes in 2 objects");
        }
    });
}

#[test]
#[cfg(feature = "arcstr")]
fn counted_strings() {
    let shared = || [arcstr::ArcStr::from("heapwalk")].map(|text| (text.substr(..4), text));
    assert_eq!([exact(shared), exact(|| (arcstr::literal!("static"), arcstr::ArcStr::new()))], [24, 0]);
}

#[test]
#[cfg(feature = "arrayvec")]
fn array_vectors() {
    let both =
        || (arrayvec::ArrayVec::<_, 4>::from_iter([bytes(1), bytes(2)]), arrayvec::ArrayString::<8>::new());
    assert_eq!(exact(both), 3);
}

#[test]
#[cfg(feature = "bitvec")]
fn bit_vectors() {
    use bitvec::prelude::*;
    exact_through_changes(
        BitVec::<u16, Msb0>::new,
        |bits, _, adds| if adds { bits.push(true) } else { _ = bits.pop() },
    );
    exact(|| bitvec![u8, Lsb0; 1; 100][3..77].to_bitvec());
    exact(|| (bitvec![1; 1000].into_boxed_bitslice(), BitBox::from_bitslice(&bitvec![1; 200][63..130])));
}

#[test]
#[cfg(feature = "bumpalo")]
fn arenas() {
    exact_through_changes(
        bumpalo::Bump::new,
        |arena, _, adds| if adds { _ = arena.alloc([0u8; 100]) } else { arena.reset() },
    );
    let arena = bumpalo::Bump::with_capacity(10);
    arena.alloc([0u8; 10_000]);
    assert_eq!(heapwalk::measure(&arena).objects(), 2);
}

#[test]
#[cfg(feature = "compact_str")]
fn compact_strings() {
    use compact_str::CompactString;
    exact_through_changes(
        CompactString::default,
        |text, _, adds| if adds { text.push('x') } else { _ = text.pop() },
    );
    exact(|| {
        vec![CompactString::const_new("a static text that is too long to be inline"), "x".repeat(25).into()]
    });
}

#[test]
#[cfg(feature = "crossbeam-utils")]
fn padded_and_atomic_cells() {
    use crossbeam_utils::{CachePadded, atomic::AtomicCell};
    assert_eq!(exact(|| (CachePadded::new(bytes(5)), AtomicCell::new(0u64))), 5);
    lower_bound(|| AtomicCell::new(bytes(5)));
}

#[test]
#[cfg(feature = "either")]
fn eithers() {
    assert_eq!(exact(|| [either::Left(bytes(1)), either::Right(Box::new(0u16))]), 3);
}

macro_rules! hashbrown {
    ($($feature:literal, $version:ident;)*) => {$(
        #[test]
        #[cfg(feature = $feature)]
        fn $version() {
            type Seed = std::hash::RandomState;
            macro_rules! check {
                ($value:expr) => {
                    exact_through_changes($version::HashMap::<_, _, Seed>::default, |map, key, adds| {
                        _ = if adds { map.insert(key as u16, $value) } else { map.remove(&(key as u16)) }
                    })
                };
            }
            for_each_layout!(check);
            exact_through_changes($version::HashSet::<_, Seed>::default, |set, key, adds| {
                _ = if adds { set.insert(key as u8) } else { set.remove(&(key as u8)) }
            });
            exact_through_changes($version::HashTable::new, |table, key, adds| match adds {
                true => drop(table.insert_unique(key as u64, bytes(key), |entry| entry.len() as u64)),
                false => table.retain(|entry| entry.len() != key),
            });
        }
    )*};
}

hashbrown! {
    "hashbrown-0_14", hashbrown_0_14;
    "hashbrown-0_15", hashbrown_0_15;
    "hashbrown-0_16", hashbrown_0_16;
    "hashbrown-0_17", hashbrown;
}

#[test]
#[cfg(feature = "http")]
fn http_messages() {
    let method = |length| http::Method::from_bytes(&vec![b'A'; length]).unwrap();
    assert_eq!(exact(|| (method(15), method(16), http::StatusCode::OK, http::HeaderMap::new())), 16);
    let request = || http::Request::post("/orders").header("x-tenant", "7").body(bytes(1000)).unwrap();
    assert!(lower_bound(request).0 > 1000);
    assert_eq!(lower_bound(|| http::Response::new(bytes(10))).0, 10);
}

#[test]
#[cfg(feature = "jiff")]
fn only_a_zone_with_rules_is_a_gap() {
    use jiff::tz::{self, TimeZone};
    assert_eq!(exact(|| (TimeZone::UTC, TimeZone::fixed(tz::offset(2)), TimeZone::unknown())), 0);
    assert!(lower_bound(|| TimeZone::posix("EST5EDT,M3.2.0,M11.1.0").unwrap()).1 > 0);
}

#[test]
#[cfg(feature = "lru")]
fn lru_caches() {
    use lru::LruCache;
    macro_rules! check {
        ($value:expr) => {
            for capacity in [0, 1, 3, 7, 100] {
                let new = || std::num::NonZero::new(capacity).map_or_else(LruCache::unbounded, LruCache::new);
                exact_through_changes(new, |cache, key, adds| {
                    _ = if adds { cache.put(key as u16, $value) } else { cache.pop(&(key as u16)) }
                });
            }
        };
    }
    for_each_layout!(check);
    let seedless = std::hash::BuildHasherDefault::<std::hash::DefaultHasher>::default;
    exact_through_changes(
        || LruCache::unbounded_with_hasher(seedless()),
        |cache, key, _| _ = cache.put(key, 0),
    );
}

#[test]
#[cfg(feature = "ndarray")]
fn arrays() {
    use ndarray::{Array, Array1, Array2, ArrayD, Axis, Slice};
    for length in [0, 1, 2, 100] {
        exact(|| {
            (Array1::<f64>::zeros(length), Array2::<u8>::zeros((length, 3)), Array1::from_elem(length, ()))
        });
        exact(|| Array::from_shape_fn((2, length, 2), |_| bytes(3)).reversed_axes());
    }
    exact(|| {
        Array1::from(
            [vec![1.0; 3]].map(|mut elements| (elements.reserve(50), elements).1).into_iter().next().unwrap(),
        )
    });
    assert_eq!(exact(|| Array2::<u8>::zeros((10, 10)).slice_axis_move(Axis(0), Slice::from(4..6))), 100);
    assert_eq!(exact(|| ArrayD::<u8>::zeros(vec![2, 3, 4])), 24);
    lower_bound(|| ArrayD::<u8>::zeros(vec![2; 5]));
    lower_bound(|| Array1::from_elem(9, bytes(3)).slice_axis_move(Axis(0), Slice::from(4..6)));
}

#[test]
#[cfg(feature = "num-bigint")]
fn big_numbers() {
    exact_through_changes(
        || num_bigint::BigInt::from(-1),
        |number, _, adds| if adds { *number *= 1000 } else { *number /= 1000 },
    );
    assert_eq!(exact(|| num_bigint::BigUint::ZERO), 0);
}

#[test]
#[cfg(feature = "once_cell")]
fn cells_that_are_set_once() {
    use once_cell::{sync, unsync};
    assert_eq!(exact(|| (sync::OnceCell::with_value(bytes(1)), unsync::OnceCell::with_value(bytes(2)))), 3);
    let lazy = || sync::Lazy::new(|| bytes(10));
    assert_eq!([exact(lazy), exact(|| [lazy()].map(|lazy| (lazy.len(), lazy)))], [0, 10]);
    lower_bound(|| [bytes(10)].map(|captured| unsync::Lazy::new(move || captured)));
}

#[test]
#[cfg(feature = "ordermap")]
fn order_maps() {
    type Seed = std::hash::RandomState;
    exact_through_changes(ordermap::OrderMap::<_, _, Seed>::default, |map, key, adds| {
        _ = if adds { map.insert(key, bytes(3)) } else { map.swap_remove(&key) }
    });
    exact(|| ordermap::OrderSet::<_, Seed>::from_iter(0..100u8));
}

#[test]
#[cfg(feature = "petgraph")]
fn graphs() {
    macro_rules! check {
        ($value:expr) => {
            check!($value, petgraph::graph::UnGraph::<_, _, u16>::default);
            check!($value, petgraph::stable_graph::StableDiGraph::<_, _>::default);
        };
        ($value:expr, $new:expr) => {
            exact_through_changes($new, |graph, _, adds| {
                let node = if adds { graph.add_node($value) } else { graph.node_indices().next().unwrap() };
                if adds { _ = graph.add_edge(node, node, $value) } else { _ = graph.remove_node(node) }
            })
        };
    }
    for_each_layout!(check);
}

#[test]
#[cfg(feature = "portable-atomic")]
fn portable_atomics() {
    assert_eq!(exact(|| Box::new(portable_atomic::AtomicU32::new(0))), 4);
}

#[test]
#[cfg(feature = "roaring")]
fn roaring_bitmaps_are_close_lower_bounds() {
    let (counted, allocated) = lower_bound(|| roaring::RoaringBitmap::from_iter((0..200_000).step_by(3)));
    assert!(counted > allocated * 9 / 10, "{counted} of {allocated}");
    assert_eq!(lower_bound(|| roaring::RoaringTreemap::from_iter([1, 1 << 40])).0, 4);
}

#[test]
#[cfg(feature = "semver")]
fn versions() {
    for length in [1, 8, 9, 127, 128, 20_000] {
        let name = "a".repeat(length);
        exact(|| semver::Version::parse(&format!("1.2.3-{name}+{name}")).unwrap());
        exact(|| semver::VersionReq::parse(&format!(">=1.2.3-{name}, <2")).unwrap());
    }
}

#[test]
#[cfg(feature = "slab")]
fn slabs() {
    macro_rules! check {
        ($value:expr) => {
            exact_through_changes(slab::Slab::new, |slab, key, adds| {
                if adds { _ = slab.insert($value) } else { _ = slab.remove(key) }
            })
        };
    }
    for_each_layout!(check);
}

#[test]
#[cfg(feature = "slotmap")]
fn slot_maps() {
    use slotmap::*;
    macro_rules! check {
        ($value:expr) => {
            let new =
                || (SlotMap::new(), DenseSlotMap::new(), SecondaryMap::new(), SparseSecondaryMap::new());
            exact_through_changes(new, |(main, dense, secondary, sparse), _, adds| {
                if adds {
                    let key = main.insert($value);
                    _ = (dense.insert($value), secondary.insert(key, $value), sparse.insert(key, $value));
                } else {
                    let key = main.keys().next().unwrap();
                    _ = (main.remove(key), dense.remove(key), secondary.remove(key), sparse.remove(key));
                }
            })
        };
    }
    for_each_layout!(check);
}

#[test]
#[cfg(feature = "smol_str")]
fn small_strings() {
    use smol_str::SmolStr;
    let long = || SmolStr::new("x".repeat(30));
    assert_eq!(
        exact(|| [long()].map(|text| (text.clone(), Arc::<str>::from(text), SmolStr::new("short")))),
        48
    );
    let kept = long();
    assert_eq!((exact(long), heapwalk::retained(&kept.clone()).bytes()), (48, 0));
}

#[test]
#[cfg(feature = "thin-vec")]
fn thin_vectors() {
    macro_rules! check {
        ($value:expr) => {
            exact_through_changes(
                thin_vec::ThinVec::new,
                |all, _, adds| if adds { all.push($value) } else { _ = all.pop() },
            )
        };
    }
    for_each_layout!(check);
}

#[test]
#[cfg(feature = "tinyvec")]
fn tiny_vectors() {
    let new = tinyvec::TinyVec::<[Vec<u8>; 3]>::new;
    exact_through_changes(new, |all, _, adds| if adds { all.push(bytes(2)) } else { _ = all.pop() });
    assert_eq!(exact(|| tinyvec::ArrayVec::from_array_len([bytes(1), bytes(2)], 1)), 3);
}

#[test]
#[cfg(feature = "tokio")]
fn tokio_locks_and_channels() {
    use tokio::sync::*;
    let locks = || (Mutex::new(bytes(10)), RwLock::new(bytes(100)), OnceCell::from(bytes(1)), Notify::new());
    assert_eq!(exact(locks), 111);
    exact(|| [Arc::new(Semaphore::new(1))].map(|all| (all.clone().try_acquire_owned().unwrap(), all)));
    let locks = locks();
    assert_eq!((locks.0.try_lock(), locks.1.try_read(), incomplete(&locks, GapReason::Locked)).2, 101);
    assert_eq!((locks.1.try_write(), incomplete(&locks, GapReason::Locked)).1, 11);
    lower_bound(|| (mpsc::channel::<u8>(1), watch::channel(0), oneshot::channel::<u8>()));
}

#[test]
#[cfg(feature = "triomphe")]
fn arcs_with_one_count() {
    macro_rules! check {
        ($value:expr) => {
            exact(|| [triomphe::Arc::new($value)].map(|one| (one.clone(), one)))
        };
    }
    for_each_layout!(check);
    assert_eq!(exact(|| triomphe::Arc::<str>::from("heapwalk!")), 24);
}

#[test]
#[cfg(feature = "url")]
fn urls() {
    let new = || url::Url::parse("https://example.com/a/../b?c#d").unwrap();
    exact_through_changes(new, |url, number, adds| {
        url.set_query(adds.then(|| "q".repeat(number)).as_deref())
    });
}
