//! Which feature a field that cannot be measured may need.

use std::collections::HashMap;
use std::sync::LazyLock;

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

struct Hints(String);

impl Visit<'_> for Hints {
    fn visit_path(&mut self, path: &Path) {
        static BY_NAME: LazyLock<HashMap<String, Vec<&str>>> = LazyLock::new(|| {
            let mut all = HashMap::<_, Vec<_>>::new();
            for &(feature, types) in FEATURES {
                let names = types.iter().map(|&name| name.to_owned()).chain([feature.replace('-', "_")]);
                names.for_each(|name| all.entry(name).or_default().push(feature));
            }
            all
        });
        // That of a crate, or of a type that was imported.
        let (first, last) = (&path.segments[0].ident, &path.segments[path.segments.len() - 1].ident);
        for &feature in BY_NAME.get(&first.to_string()).into_iter().flatten() {
            let version = if feature == "hashbrown" { "-0_N" } else { "" };
            self.0 +=
                &format!("\n- for {feature}'s `{last}`, turn on heapwalk's feature `{feature}{version}`");
        }
        visit::visit_path(self, path);
    }
}

/// A line for each feature that may be missing.
pub(crate) fn features_for(ty: &Type) -> String {
    let mut hints = Hints(String::new());
    hints.visit_type(ty);
    hints.0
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
