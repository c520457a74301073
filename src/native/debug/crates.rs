//! Which Rust crates are the program's dependencies, and not its own.

use hashbrown::HashSet;

use super::Bytes;
use super::entries::{Unit, Units};

/// `tower-service` for a folder within `.../registry/src/INDEX/tower-service-0.3.3`.
fn fetched_package(folder: Bytes) -> Option<&'static str> {
    let package = folder.to_string().ok()?.split_once("/registry/src/")?.1.split('/').nth(1)?;
    Some(package.split_once('.')?.0.rsplit_once('-')?.0)
}

/// Those whose source cargo fetched from a registry. A program that was itself fetched, by `cargo install`, is none of them,
/// and nor is one that shares its name with a crate that it tries out, as `tests/serde.rs` does.
pub(super) fn dependencies(units: &Units, numbers: std::ops::Range<u32>) -> impl Iterator<Item = String> {
    let (mut packages, mut programs) = (HashSet::new(), HashSet::new());
    for Unit { dwarf, parsed, .. } in numbers.map(|number| units.get(number)) {
        // A crate that is all generic has no unit of its own, so the folders of all source files tell.
        let folders = parsed.line_program.iter().flat_map(|program| program.header().include_directories());
        let folders = folders.filter_map(|folder| dwarf.attr_string(parsed, *folder).ok());
        packages.extend(folders.chain(parsed.comp_dir).filter_map(fetched_package));
        let source = parsed.name.and_then(|name| name.to_string().ok()).unwrap_or_default();
        if source.contains("main.rs/@/") || source.contains("src/bin/") {
            programs.extend(parsed.comp_dir.and_then(fetched_package));
        }
        if parsed.comp_dir.and_then(fetched_package).is_none() {
            programs.extend(source.split_once(".rs/@/").and_then(|(root, _)| root.rsplit('/').next()));
        }
    }
    packages
        .into_iter()
        .filter(move |package| !programs.contains(package))
        .map(|package| package.replace('-', "_"))
}
