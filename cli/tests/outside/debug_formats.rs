//! Every form of debug information gives the same names.

use crate::common::*;
use crate::running::Folder;

const FILES: &str = "store libplugin.so";

fn store(compiler: &str, afterwards: &str) -> Folder {
    let build = format!(
        "{compiler} -fPIC -c store.cpp till.cpp plugin.cpp
        {compiler} -shared plugin.o -o libplugin.so
        {compiler} store.o till.o -L. -lplugin -Wl,-rpath,\"$PWD\" -o store
        {afterwards}"
    );
    Folder::new("typed", &build)
}

#[track_caller]
fn assert_named(compiler: &str, afterwards: &str) {
    let folder = store(compiler, afterwards);
    let ended = outcome(folder.under_run("-- ./store").env("HEAPWALK_DEBUG_DIRS", folder.at("debug")), "");
    assert_eq!((ended.code, &*ended.err), (0, ""), "{compiler}");
    for (name, fields) in [
        ("Drawer", &["the_store", "first_department Till", "cash_drawer Drawer"][..]),
        ("Receipt", &["the_store", "returned"]),
        ("Coupon", &["offers", "best_coupon Coupon"]),
        ("Badge", &["clerk", "worn_badge Badge"]),
    ] {
        let path = folder.path_to(name).join(" > ");
        assert!(fields.iter().all(|field| path.contains(field)), "{compiler}: {path}");
    }
    let lines = lines_of(&folder.at("out.heapwalk"), "bytes", "plugin.cpp");
    assert_eq!(Vec::from_iter(lines), [(20, 20), (21, 28)], "{compiler}");
}

#[test]
fn versions_and_compilers() {
    for compiler in ["g++ -gdwarf-4", "g++ -gdwarf-5 -O2", "clang++ -gdwarf-4 -O2", "clang++ -gdwarf-5"] {
        assert_named(compiler, "");
    }
}

#[test]
fn compressed() {
    for way in ["zlib", "zlib-gnu", "zstd"] {
        assert_named(
            "g++ -g",
            &format!("for file in {FILES}; do objcopy --compress-debug-sections={way} $file; done"),
        );
    }
}

#[test]
fn split() {
    assert_named("g++ -gdwarf-5 -gsplit-dwarf", "");
    assert_named("clang++ -gdwarf-4 -gsplit-dwarf", "");
}

#[test]
fn split_and_packed() {
    let pack = |tool| format!("for file in {FILES}; do {tool} -e $file -o $file.dwp; done; rm *.dwo");
    assert_named("g++ -gdwarf-4 -gsplit-dwarf", &pack("dwp"));
    assert_named("clang++ -gdwarf-5 -gsplit-dwarf", &pack("llvm-dwp"));
}

#[test]
fn split_by_rust() {
    for way in ["off", "unpacked", "packed"] {
        let folder = Folder::new("typed", &format!("rustc -g -O -Csplit-debuginfo={way} store.rs"));
        assert_eq!(folder.run("-- ./store"), "");
        let path = folder.path_to("Receipt").join(" > ");
        assert!(path.contains("THE_STORE") && path.contains("returned"), "{way}: {path}");
    }
}

#[test]
fn type_units() {
    for compiler in ["g++ -gdwarf-4", "g++ -gdwarf-5", "clang++ -gdwarf-5"] {
        assert_named(&format!("{compiler} -fdebug-types-section"), "");
    }
}

#[test]
fn shared_by_dwz() {
    assert_named("g++ -g", &format!("dwz -m common.debug {FILES}; test -s common.debug"));
}

#[test]
fn in_separate_files() {
    let by_link =
        "objcopy --only-keep-debug $file $file.debug; objcopy -S --add-gnu-debuglink=$file.debug $file";
    let by_id = r#"id=$(readelf -n $file | sed -n 's/.*Build ID: //p'); mkdir -p debug/.build-id/${id:0:2}
        objcopy --only-keep-debug $file debug/.build-id/${id:0:2}/${id:2}.debug; strip $file"#;
    for (id, way) in [("none", by_link), ("sha1", by_link), ("sha1", by_id)] {
        assert_named(&format!("g++ -g -Wl,--build-id={id}"), &format!("for file in {FILES}; do {way}; done"));
    }
}

#[test]
fn damage_loses_only_names() {
    use object::{Object, ObjectSection};
    let folder = store("g++ -g", "");
    let totals = || ["bytes", "objects"].map(|key| folder.ask("summary {}")["snapshots"][0][key].take());
    folder.run("-- ./store");
    let (expected, whole) = (totals(), std::fs::read(folder.at("store")).unwrap());
    let mut state = 1u64;
    let mut random = || {
        state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        state >> 33
    };
    for name in ["info", "info", "info", "info", "abbrev", "str", "line", "rnglists"] {
        let file = object::File::parse(&*whole).unwrap();
        let (start, length) = file.section_by_name(&format!(".debug_{name}")).unwrap().file_range().unwrap();
        for changes in [3, 30, 300] {
            let mut damaged = whole.clone();
            (0..changes).for_each(|_| damaged[(start + random() % length) as usize] = random() as u8);
            std::fs::write(folder.at("damaged"), damaged).unwrap();
            // A child of another test may hold a file that we write open, and then it could not be started.
            succeeding(&mut folder.shell("install damaged store"));
            let warnings = folder.run("-- ./store");
            assert!(!warnings.contains("panic"), "{warnings}");
            assert_eq!(totals(), expected, "{name} {changes}");
        }
    }
}
