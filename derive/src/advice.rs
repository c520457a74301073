//! The error for a field that cannot be measured.

use syn::visit::{self, Visit};
use syn::{Path, Type};

/// Each feature for another crate, and the names by which its types are known.
const FEATURES: &[(&str, &[&str])] = &[
    ("anyhow", &[]),
    ("arc-swap", &["ArcSwap", "ArcSwapOption"]),
    ("arcstr", &["ArcStr"]),
    ("arrayvec", &["ArrayVec", "ArrayString"]),
    ("bitvec", &["BitVec", "BitBox", "BitArray"]),
    ("bumpalo", &["Bump"]),
    ("bytes", &["Bytes", "BytesMut"]),
    ("chrono", &["DateTime", "NaiveDate", "NaiveDateTime", "NaiveTime", "TimeDelta"]),
    ("compact_str", &["CompactString"]),
    ("crossbeam-utils", &["CachePadded", "AtomicCell"]),
    ("dashmap", &["DashMap"]),
    ("either", &["Either"]),
    ("half", &["bf16"]),
    ("hashbrown", &["HashTable"]),
    ("http", &["HeaderMap", "HeaderName", "HeaderValue", "Method", "StatusCode", "Uri"]),
    ("indexmap", &["IndexMap", "IndexSet"]),
    ("jiff", &["Timestamp", "Zoned", "SignedDuration"]),
    ("lru", &["LruCache"]),
    ("ndarray", &["Array1", "Array2", "Array3", "ArrayD"]),
    ("num-bigint", &["BigInt", "BigUint"]),
    ("once_cell", &["Lazy", "OnceCell"]),
    ("ordered-float", &["OrderedFloat", "NotNan"]),
    ("ordermap", &["OrderMap", "OrderSet"]),
    ("parking_lot", &["Mutex", "RwLock"]),
    ("petgraph", &["Graph", "DiGraph", "UnGraph", "StableGraph", "StableDiGraph", "NodeIndex", "EdgeIndex"]),
    ("portable-atomic", &[]),
    ("roaring", &["RoaringBitmap", "RoaringTreemap"]),
    ("rust_decimal", &["Decimal"]),
    ("semver", &["Version", "VersionReq"]),
    ("serde_json", &["Value"]),
    ("slab", &["Slab"]),
    ("slotmap", &["SlotMap", "DenseSlotMap", "SecondaryMap", "SparseSecondaryMap", "DefaultKey"]),
    ("smallvec", &["SmallVec"]),
    ("smol_str", &["SmolStr"]),
    ("thin-vec", &["ThinVec"]),
    ("time", &["OffsetDateTime", "PrimitiveDateTime", "UtcDateTime"]),
    ("tinyvec", &["TinyVec"]),
    ("tokio", &["Mutex", "RwLock", "Notify", "Semaphore", "UnboundedSender", "UnboundedReceiver"]),
    ("triomphe", &[]),
    ("url", &["Url"]),
    ("uuid", &["Uuid"]),
];

const WAYS_THROUGH: &str = "
- `#[walk(native)]` on the field measures it from debug information
- `#[walk(opaque)]` on the field counts it as a gap
- `#[walk(remote = Type)]` describes a foreign type with public fields, for `#[walk(with = ...)]`
- a type of your own in it needs `#[derive(heapwalk::Walk)]`";

struct Hints(String);

impl Visit<'_> for Hints {
    fn visit_path(&mut self, path: &Path) {
        let names = Vec::from_iter(path.segments.iter().map(|segment| segment.ident.to_string()));
        let (first, last) = (&*names[0], &*names[names.len() - 1]);
        let is_its = |(feature, types): &&(&str, &[&str])| match names.len() {
            1 => types.contains(&last),
            _ => feature.replace('-', "_") == first,
        };
        for (feature, _) in FEATURES.iter().filter(is_its) {
            let version = if *feature == "hashbrown" { "-0_N" } else { "" };
            self.0 +=
                &format!("\n- for {feature}'s `{last}`, turn on heapwalk's feature `{feature}{version}`");
        }
        visit::visit_path(self, path);
    }
}

pub(crate) fn for_field(name: &str, ty: &Type) -> String {
    let mut hints = Hints(String::new());
    hints.visit_type(ty);
    format!("heapwalk cannot measure the field `{name}`{}{WAYS_THROUGH}", hints.0)
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_feature_for_a_crate_can_be_named() {
        let manifest = include_str!("../../Cargo.toml");
        let section = manifest.split("of other crates.\n").nth(1).unwrap().split("\n\n").next().unwrap();
        let names = section.lines().map(|line| line.split(" = ").next().unwrap());
        let mut features = Vec::from_iter(names.map(|name| name.split("-0_").next().unwrap()));
        features.dedup();
        assert_eq!(features, Vec::from_iter(super::FEATURES.iter().map(|(feature, _)| *feature)));
    }
}
