//! Each folder of `src/` and of `cli/src/` uses only those above it in docs/architecture.md.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

use proc_macro2::{TokenStream, TokenTree};

const ARCHITECTURE: &str = include_str!("../docs/architecture.md");

/// The folders of one crate.
struct Folders {
    /// Each may use those before it.
    order: Vec<String>,
    /// The folder behind each name that the crate's root imports.
    by_root_name: HashMap<String, String>,
}

impl Folders {
    /// `page` has a table whose rows begin with `prefix` and a folder. `root` is the crate's first file.
    fn new(page: &str, prefix: &str, root: &str) -> Self {
        let row_start = format!("| `{prefix}/");
        let folder = |line: &str| Some(line.strip_prefix(&row_start)?.split(['/', '.']).next()?.to_owned());
        let mut by_root_name = HashMap::new();
        for item in tokens(root.parse().unwrap()).split(|token| is(token, ";")) {
            let words = Vec::from_iter(item.iter().skip_while(|token| !is(token, "use")).flat_map(words));
            if let [_use, folder, names @ ..] = &words[..] {
                by_root_name.extend(names.iter().map(|name| (name.clone(), folder.clone())));
            }
        }
        Self { order: page.lines().filter_map(folder).collect(), by_root_name }
    }

    fn place(&self, folder: &str) -> Option<usize> {
        self.order.iter().position(|listed| listed == folder)
    }

    /// What is wrong with a file, whose path begins at its folder.
    fn faults(&self, path: &Path, source: &str) -> Vec<String> {
        let module = path.with_extension("");
        let folder = module.iter().next().unwrap().to_str().unwrap();
        let Some(own_place) = self.place(folder) else {
            return vec![format!("{}: `{folder}` is not in the table", path.display())];
        };
        let depth = module.iter().count() - usize::from(module.ends_with("mod"));
        let mut names = Vec::new();
        find_root_names(source.parse().unwrap(), depth, &mut names);
        let fault = |RootName { name, is_in_macro }| {
            match self.place(&name).or_else(|| self.place(self.by_root_name.get(&name)?)) {
                Some(place) if place <= own_place => None,
                Some(place) => Some(format!("it uses `{}`, which stands below it", self.order[place])),
                // An exported macro reaches other macros, which no folder holds.
                None if is_in_macro => None,
                None => Some(format!("it uses `{name}` of the crate's root, which is in no folder")),
            }
        };
        names.into_iter().filter_map(fault).map(|fault| format!("{}: {fault}", path.display())).collect()
    }
}

/// What a path names in the crate's root.
struct RootName {
    name: String,
    /// Whether the path began with `$crate`.
    is_in_macro: bool,
}

/// Finds every path that leaves a module `depth` levels below the root by way of the root.
fn find_root_names(code: TokenStream, depth: usize, found: &mut Vec<RootName>) {
    let code = tokens(code);
    for (place, token) in code.iter().enumerate() {
        let comes_after = |distance, text| place >= distance && is(&code[place - distance], text);
        if let TokenTree::Group(group) = token {
            find_root_names(group.stream(), depth + usize::from(comes_after(2, "mod")), found);
        } else if is(token, "crate") || is(token, "super") {
            let mut names = Vec::new();
            follow(&code[place..], depth, &mut names);
            found.extend(names.into_iter().map(|name| RootName { name, is_in_macro: comes_after(1, "$") }));
        }
    }
}

/// Follows a path, or a list of paths in braces, from a module `depth` levels below the root.
fn follow(path: &[TokenTree], depth: usize, names: &mut Vec<String>) {
    match path {
        [] => {}
        [first, rest @ ..] if is(first, ":") => follow(rest, depth, names),
        [TokenTree::Group(list), ..] => {
            tokens(list.stream()).split(|token| is(token, ",")).for_each(|path| follow(path, depth, names))
        }
        [first, rest @ ..] if is(first, "crate") => follow(rest, 0, names),
        [first, rest @ ..] if is(first, "super") => follow(rest, depth.saturating_sub(1), names),
        [first, ..] if depth == 0 => names.push(first.to_string()),
        _ => {}
    }
}

fn tokens(code: TokenStream) -> Vec<TokenTree> {
    code.into_iter().collect()
}

fn is(token: &TokenTree, text: &str) -> bool {
    matches!(token, TokenTree::Ident(_) | TokenTree::Punct(_)) && token.to_string() == text
}

fn words(token: &TokenTree) -> Vec<String> {
    match token {
        TokenTree::Ident(word) => vec![word.to_string()],
        TokenTree::Group(group) => tokens(group.stream()).iter().flat_map(words).collect(),
        _ => Vec::new(),
    }
}

fn rust_files(path: &Path) -> Vec<PathBuf> {
    match path.read_dir() {
        Ok(entries) => entries.flat_map(|entry| rust_files(&entry.unwrap().path())).collect(),
        Err(_) => Vec::from_iter(path.extension().filter(|ending| *ending == "rs").map(|_| path.to_owned())),
    }
}

#[test]
fn folders_import_in_one_direction() {
    for (prefix, root) in [("src", "lib.rs"), ("cli/src", "main.rs")] {
        let sources = Path::new(env!("CARGO_MANIFEST_DIR")).join(prefix);
        let root = sources.join(root);
        let folders = Folders::new(ARCHITECTURE, prefix, &fs::read_to_string(&root).unwrap());
        let files = Vec::from_iter(rust_files(&sources).into_iter().filter(|file| *file != root));
        assert!(!files.is_empty());
        let faults = Vec::from_iter(files.iter().flat_map(|file| {
            folders.faults(file.strip_prefix(&sources).unwrap(), &fs::read_to_string(file).unwrap())
        }));
        assert!(
            faults.is_empty(),
            "{prefix}/ breaks the order of docs/architecture.md:\n{}",
            faults.join("\n")
        );
    }
}

fn faults_of(path: &str, source: &str) -> Vec<String> {
    let page = "| `src/first/` | |\n| `src/second/` | |\n| `src/third/` | |";
    Folders::new(page, "src", "pub use first::Early; pub use third::{Late};").faults(Path::new(path), source)
}

#[test]
fn each_way_to_reach_a_later_folder_is_found() {
    for (path, source) in [
        ("second/mod.rs", "use crate::third::Late;"),
        ("second/mod.rs", "use crate::{first::Early, third::{self, Late}};"),
        ("second/mod.rs", "use crate::Late;"),
        ("second/mod.rs", "use super::third;"),
        ("second.rs", "use super::third;"),
        ("second/part.rs", "fn f() { vec![super::super::third::f()]; }"),
        ("second/part.rs", "use super::{Own, super::third};"),
        ("second/part.rs", "mod tests { use super::super::super::third; }"),
        ("second/part.rs", "impl crate::third::Late {}"),
        ("second/part.rs", "macro_rules! m { () => { $crate::third::f() } }"),
    ] {
        assert_eq!(faults_of(path, source), [format!("{path}: it uses `third`, which stands below it")]);
    }
    for source in ["use crate::helper;", "use crate::*;", "use crate as root;"] {
        assert!(faults_of("second/mod.rs", source)[0].ends_with("which is in no folder"), "{source}");
    }
    assert_eq!(faults_of("fourth/mod.rs", ""), ["fourth/mod.rs: `fourth` is not in the table"]);
}

#[test]
fn earlier_folders_comments_and_own_modules_are_allowed() {
    let source = r#"
        //! As [`crate::third`] does.
        use crate::{Early, first, second::other};
        pub(super) use super::third;
        pub(crate) const TEXT: &str = "crate::third";
        mod tests { use super::super::third; }
    "#;
    assert_eq!(faults_of("second/part.rs", source), [""; 0]);
}
