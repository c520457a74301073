//! Types of crates that `native` has no rule for.

use std::str::FromStr;

use crate::{bytes, certain, exact};

/// Some crates fill statics and thread-locals at first use, which no value owns.
#[track_caller]
fn warm<T>(build: impl Fn() -> T) -> impl Fn() -> T {
    drop(build());
    build
}

#[test]
fn parsers_and_their_trees() {
    let source = "fn main() { let names = vec![1, 2]; for name in names { println!(\"{name}\"); } }";
    assert!(certain(warm(|| syn::parse_file(source).unwrap())) > 1000);
    assert!(certain(warm(|| syn::parse_str::<syn::Type>("Vec<(u8, &'a str)>").unwrap())) > 0);
    assert!(certain(|| toml::Table::from_str("a = 1\n[b]\nc = ['x', 'y']\nd = 1979-05-27").unwrap()) > 0);
    assert!(certain(|| regex_syntax::parse(r"(?<year>\d{4})-[a-f]+").unwrap()) > 0);
    assert!(certain(|| url::Url::parse("https://example.org/a/b?c=d#e").unwrap()) > 0);
    assert!(certain(|| num_bigint::BigUint::from(7u8).pow(1000)) > 300);
    assert!(
        exact(|| semver::Version::parse("1.2.3-a.prerelease.that.is.long+and.a.long.build").unwrap()) > 0
    );
    assert!(exact(|| semver::VersionReq::parse(">=1.2.3, <1.8.0").unwrap()) > 0);
}

#[test]
fn automata() {
    let used = || {
        let regex = regex::Regex::new(r"(\w+)@(\w+)\.(org|com)").unwrap();
        assert!(regex.captures("write to someone@example.org").is_some());
        regex
    };
    assert!(exact(warm(used)) > 10_000);
    assert!(exact(warm(|| regex::RegexSet::new(["a+", "b[0-9]", "heap|walk"]).unwrap())) > 1000);
    assert!(certain(warm(|| aho_corasick::AhoCorasick::new(["heap", "walk", "leak"]).unwrap())) > 1000);
}

#[test]
fn http_and_bytes() {
    let headers = || {
        let mut headers = http::HeaderMap::new();
        for index in 0..40 {
            let name = http::HeaderName::from_str(&format!("x-header-{}", index % 30)).unwrap();
            headers.append(name, "value".repeat(index).parse::<http::HeaderValue>().unwrap());
        }
        headers.remove("x-header-7");
        headers
    };
    assert!(exact(headers) > 3000);
    assert!(exact(|| http::Uri::from_str("https://example.org/a/path?query").unwrap()) > 0);
    assert!(exact(|| http::Request::post("/upload").extension(bytes(70)).body(bytes(500)).unwrap()) > 570);
    assert!(exact(|| ::bytes::Bytes::from(bytes(1000)).slice(10..20)) >= 1000);
    assert!(exact(|| ::bytes::BytesMut::zeroed(1000).split_off(500)) >= 1000);
}

#[test]
fn collections_after_removals() {
    let slab = || {
        let mut slab = slab::Slab::from_iter((0..100).map(|key| (key, bytes(key))));
        slab.retain(|key, _| key % 3 == 0);
        slab
    };
    let slots = || {
        let mut slots = slotmap::SlotMap::new();
        (0..100).for_each(|size| _ = slots.insert(bytes(size)));
        slots.retain(|_, value| value.len() % 3 == 0);
        slots
    };
    let recent = || {
        let mut cache = lru::LruCache::new(20.try_into().unwrap());
        (0..100).for_each(|key| _ = cache.put(key, bytes(key)));
        cache
    };
    let ordered = || {
        let mut map = indexmap::IndexMap::<_, _>::from_iter((0..100).map(|key| (key, bytes(key))));
        map.retain(|key, _| key % 3 == 0);
        map
    };
    assert!(certain(slab) > 1683 && certain(ordered) > 1683 && exact(slots) > 1683 && exact(recent) > 1790);
    assert!(exact(|| thin_vec::ThinVec::from_iter((1..10).map(bytes))) > 45);
}

#[test]
fn strings_cells_and_errors() {
    assert_eq!(exact(|| ["short", &"long".repeat(25)].map(compact_str::CompactString::new)), 100);
    assert_eq!(certain(|| ["short", &"long".repeat(26)].map(smol_str::SmolStr::new)), 120);
    assert!(exact(warm(|| arc_swap::ArcSwap::from_pointee(bytes(100)))) > 100);
    assert!(exact(warm(|| anyhow::anyhow!("{}", "x".repeat(100)).context("while testing"))) > 100);
    assert!(exact(|| crossbeam_epoch::Owned::new(bytes(100))) > 100);
    let arena = || {
        let arena = bumpalo::Bump::new();
        (0..1000u64).for_each(|number| _ = arena.alloc(number));
        arena
    };
    assert!(exact(arena) > 8000);
}
