//! What the compiler says about a field that cannot be measured.

use std::path::PathBuf;
use std::process::{Command, Stdio};

/// Each line that must have an error ends with a text of it.
const SOURCE: &str = r#"
use heapwalk::Walk;
use std::{marker::PhantomData, mem::ManuallyDrop, ptr::NonNull};

pub struct Id(u128);
pub struct Names(String);
pub struct Slab<T>(Vec<T>);
mod chrono { pub struct Utc; }
type Handle = *mut u8;
type Link<T> = Option<NonNull<T>>;

#[derive(Walk)]
pub struct Service<'a> {
    id: Id,
    marker: PhantomData<*const Id>,
    sessions: Slab<&'a str>, // turn on heapwalk's feature `slab`
    zones: Vec<chrono::Utc>, // turn on heapwalk's feature `chrono`
    ids: Vec<Id>, // cannot measure `Id`
    names: Names, // the field `names`
}

#[derive(Walk)]
pub struct Pointers {
    raw: *const u8, // #[walk(native)]
    nested: (u8, Option<NonNull<u8>>), // #[walk(opaque)]
    aliased: [Handle; 2], // #[walk(native)]
    kept: ManuallyDrop<Slab<u8>>, // #[walk(native)]
}

#[derive(Walk)]
pub struct Generic<T> {
    value: T,
    slab: Slab<T>, // #[walk(bound = "Slab<T>: heapwalk::Walk")]
    next: Link<T>, // #[walk(native)]
}

#[derive(Walk)]
#[repr(C, packed)]
pub struct Packed {
    raw: *const u8, // #[walk(native)]
}

#[derive(Walk)]
pub struct Length<U>(PhantomData<U>);
#[derive(Walk)]
pub struct Area<U>(PhantomData<U>);
#[derive(Walk)]
pub struct Field<U>(Length<U>, Area<U>);
pub fn size(field: &Field<Id>) { _ = heapwalk::measure(field) } // #[walk(bound = "...")]
"#;

/// Cargo checks it as a user's package, in a folder where only the first run builds anything.
#[test]
fn one_error_for_each_field_with_the_ways_through() {
    let folder = PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join("compile-errors");
    let manifest = format!(
        "[package]\nname = 'user'\nedition = '2024'\n[workspace]\n[lib]\npath = 'lib.rs'\n[dependencies]\nheapwalk.path = {:?}",
        env!("CARGO_MANIFEST_DIR")
    );
    std::fs::create_dir_all(&folder).unwrap();
    std::fs::write(folder.join("Cargo.toml"), manifest).unwrap();
    std::fs::write(folder.join("lib.rs"), SOURCE).unwrap();
    std::fs::copy(concat!(env!("CARGO_MANIFEST_DIR"), "/Cargo.lock"), folder.join("Cargo.lock")).unwrap();
    let mut cargo = Command::new(env!("CARGO"));
    cargo
        .args(["check", "--quiet", "--offline", "--color=never", "--target-dir=target"])
        .stdin(Stdio::null());
    let output = String::from_utf8(cargo.current_dir(folder).output().unwrap().stderr).unwrap();

    let errors = Vec::from_iter(output.split("error[").skip(1));
    let expected = Vec::from_iter(
        (1..).zip(SOURCE.lines()).filter_map(|(number, line)| Some((number, line.split_once("// ")?.1))),
    );
    assert_eq!(errors.len(), expected.len(), "{output}");
    for (number, text) in expected {
        // The first place that an error names is its own. It quotes the line, and so the comment.
        let is_there = |error: &&&str| {
            error.split("--> lib.rs:").nth(1).is_some_and(|rest| rest.starts_with(&format!("{number}:")))
        };
        let error = errors.iter().find(is_there).unwrap_or_else(|| panic!("none in line {number}: {output}"));
        assert!(error.replace(&format!("// {text}"), "").contains(text), "{error}");
        assert!(!error.contains("walk(skip)"), "{error}");
    }
}
