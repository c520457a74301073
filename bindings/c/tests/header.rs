//! Checks `heapwalk.h` against the Rust source: each function's parameters, each
//! struct's members and each enum's numbers become assertions for a C++ compiler.

use std::fmt::Write;
use std::process::Command;

use syn::{Expr, Fields, FnArg, Item, ReturnType, Stmt, Type};

/// All pointers are alike to the ABI, and so to this test.
const PRELUDE: &str = "
#include <heapwalk.h>
#include <type_traits>
template <class T> struct erase { using type = T; };
template <class T> struct erase<T *> { using type = void *; };
template <class R, class... A> struct erase<R(A...)> { using type = typename erase<R>::type(typename erase<A>::type...); };
#define SAME(theirs, ...) static_assert(std::is_same<erase<theirs>::type, __VA_ARGS__>::value, #theirs);
#define MEMBER(type, name, ...) SAME(decltype(type::name), __VA_ARGS__) \\
    static_assert(offsetof(type, name) == offsetof(rust_##type, name), #type \".\" #name);
";

fn snake_case(name: &str) -> String {
    let parts = name.char_indices().map(|(index, letter)| match letter.is_uppercase() && index > 0 {
        true => format!("_{letter}"),
        false => letter.to_string(),
    });
    parts.collect::<String>().to_lowercase()
}

fn last_segment(rust: &Type) -> Option<&syn::PathSegment> {
    if let Type::Path(path) = rust { path.path.segments.last() } else { None }
}

fn c_type(rust: &Type) -> String {
    let Some(segment) = last_segment(rust) else { return "void *".into() };
    match segment.ident.to_string().as_str() {
        "usize" => "size_t".into(),
        "bool" => "bool".into(),
        "Status" => "int32_t".into(),
        "CShown" => "uint32_t".into(),
        "CNumber" => "heapwalk_number".into(),
        name @ ("u16" | "u32" | "u64") => format!("uint{}_t", &name[1..]),
        name @ ("i32" | "i64") => format!("int{}_t", &name[1..]),
        "Option" | "Visit" | "Line" | "Out" | "Text" | "Struct" | "Structs" => "void *".into(),
        other => panic!("what is `{other}` in C?"),
    }
}

fn signature<'t>(inputs: impl Iterator<Item = &'t Type>, output: &ReturnType) -> String {
    let result = if let ReturnType::Type(_, result) = output { c_type(result) } else { "void".into() };
    format!("{result}({})", inputs.map(c_type).collect::<Vec<_>>().join(", "))
}

/// `Rows` is two members in C.
fn members(fields: &Fields) -> Vec<(String, String)> {
    let of = |field: &syn::Field| {
        let name = field.ident.as_ref().unwrap().to_string();
        match last_segment(&field.ty).is_some_and(|segment| segment.ident == "Rows") {
            true if name == "rows" => {
                vec![("count".into(), "size_t".into()), ("items".into(), "void *".into())]
            }
            true => vec![
                (format!("{}_count", name.trim_end_matches('s')), "size_t".into()),
                (name, "void *".into()),
            ],
            false => vec![(name, c_type(&field.ty))],
        }
    };
    fields.iter().flat_map(of).collect()
}

fn listed_variants(list: &Expr) -> Vec<String> {
    match list {
        Expr::Reference(reference) => listed_variants(&reference.expr),
        Expr::Array(array) => array.elems.iter().flat_map(listed_variants).collect(),
        Expr::Path(path) => vec![path.path.segments.last().unwrap().ident.to_string()],
        Expr::Block(block) => match block.block.stmts.last() {
            Some(Stmt::Expr(last, _)) => listed_variants(last),
            _ => Vec::new(),
        },
        _ => Vec::new(),
    }
}

#[derive(Default)]
struct Checks {
    text: String,
    /// The names in the header that have been checked.
    names: Vec<String>,
}

impl Checks {
    fn same(&mut self, name: String, of: &str, rust: &str) {
        writeln!(self.text, "SAME({of}({name}), {rust})").unwrap();
        self.names.push(name);
    }

    fn structure(&mut self, name: &str, fields: &Fields) {
        let members = members(fields);
        let body: String = members.iter().map(|(member, kind)| format!("{kind} {member}; ")).collect();
        writeln!(
            self.text,
            "struct rust_{name} {{ {body}}};\nstatic_assert(sizeof({name}) == sizeof(rust_{name}), \"\");"
        )
        .unwrap();
        members
            .iter()
            .for_each(|(member, kind)| writeln!(self.text, "MEMBER({name}, {member}, {kind})").unwrap());
        self.names.push(name.to_owned());
    }

    fn constants(&mut self, prefix: &str, variants: impl IntoIterator<Item = String>) {
        for (number, variant) in variants.into_iter().enumerate() {
            let name = format!("HEAPWALK_{prefix}{}", snake_case(&variant).to_uppercase());
            writeln!(self.text, "static_assert({name} == {number}, \"\");").unwrap();
            self.names.push(name);
        }
    }

    fn item(&mut self, item: &Item) {
        match item {
            Item::Fn(function) if function.sig.abi.is_some() => {
                let inputs = function.sig.inputs.iter().filter_map(|input| {
                    if let FnArg::Typed(input) = input { Some(&*input.ty) } else { None }
                });
                self.same(
                    function.sig.ident.to_string(),
                    "decltype",
                    &signature(inputs, &function.sig.output),
                );
            }
            Item::Struct(found) => match found.ident.to_string().as_str() {
                "List" => ["nodes", "cycles", "census", "suspects"]
                    .iter()
                    .for_each(|list| self.structure(&format!("heapwalk_{list}"), &found.fields)),
                name if name.starts_with('C') && name[1..].starts_with(char::is_uppercase) => {
                    self.structure(&format!("heapwalk_{}", snake_case(&name[1..])), &found.fields);
                }
                _ => {}
            },
            Item::Enum(found) if found.ident == "Status" || found.ident == "CShown" => {
                let prefix = if found.ident == "Status" { "" } else { "SHOWN_" };
                self.constants(prefix, found.variants.iter().map(|variant| variant.ident.to_string()));
            }
            Item::Const(list) if matches!(*list.ty, Type::Reference(_)) => {
                let name = list.ident.to_string();
                let prefix = if name == "STATICS" {
                    &name
                } else {
                    name.trim_end_matches('S').trim_end_matches("_REASON")
                };
                self.constants(&format!("{prefix}_"), listed_variants(&list.expr));
            }
            Item::Type(alias) => {
                let Type::FnPtr(function) = &*alias.ty else { return };
                let name = match snake_case(&alias.ident.to_string()).as_str() {
                    "locator" => "heapwalk_ghc_locator".to_owned(),
                    "page_table" => "heapwalk_page_table".to_owned(),
                    other => format!("heapwalk_{other}_callback"),
                };
                self.same(
                    name,
                    "TYPE",
                    &signature(function.inputs.iter().map(|input| &input.ty), &function.output),
                );
            }
            _ => {}
        }
    }
}

const DIRECTORY: &str = env!("CARGO_MANIFEST_DIR");

fn checks() -> Checks {
    let mut checks = Checks { text: format!("{PRELUDE}#define TYPE(name) name\n"), names: Vec::new() };
    for file in std::fs::read_dir(format!("{DIRECTORY}/src")).unwrap() {
        let source = std::fs::read_to_string(file.unwrap().path()).unwrap();
        syn::parse_file(&source).unwrap().items.iter().for_each(|item| checks.item(item));
    }
    checks
}

/// Both headers as one.
fn header() -> String {
    let text = |name| std::fs::read_to_string(format!("{DIRECTORY}/include/{name}")).unwrap();
    text("heapwalk.h") + &text("heapwalk_packages.h")
}

/// What the compiler says against `header`.
fn complaints(name: &str, header: &str) -> String {
    let directory = format!("{}/header-{name}", env!("CARGO_TARGET_TMPDIR"));
    std::fs::create_dir_all(&directory).unwrap();
    std::fs::write(format!("{directory}/heapwalk.h"), header).unwrap();
    std::fs::write(format!("{directory}/checks.cc"), checks().text).unwrap();
    let mut compiler = Command::new(std::env::var("CXX").unwrap_or("c++".into()));
    compiler.args(["-std=c++11", "-pedantic", "-Wall", "-Wextra", "-fsyntax-only", "-I.", "checks.cc"]);
    String::from_utf8(compiler.current_dir(directory).output().unwrap().stderr).unwrap()
}

#[test]
fn the_header_agrees_with_the_library() {
    let complaints = complaints("real", &header());
    assert!(complaints.is_empty(), "{complaints}");
}

#[test]
fn all_that_the_header_declares_is_checked() {
    let (header, checked) = (header(), checks().names);
    let words: Vec<_> = header.split_whitespace().collect();
    for three in words.windows(3) {
        let declared = match three {
            ["struct", name, "{"] | [name, "=", _] if name.to_lowercase().starts_with("heapwalk_") => name,
            [before, call, _]
                if before.starts_with(char::is_lowercase) && *before != "if" && call.contains('(') =>
            {
                let name = call.trim_start_matches('*').split('(').next().unwrap();
                if name.starts_with("heapwalk_") { name } else { continue }
            }
            _ => continue,
        };
        // A macro's own variables end in `_`.
        assert!(declared.ends_with('_') || checked.iter().any(|name| name == declared), "{declared}");
    }
}

#[test]
fn each_sort_of_difference_is_noticed() {
    for (right, wrong) in [
        ("uint64_t bytes, objects;", "uint64_t objects, bytes;"),
        ("uint16_t prefix;", "uint32_t prefix;"),
        ("HEAPWALK_SKIP_RULE = 3", "HEAPWALK_SKIP_RULE = 5"),
        ("heapwalk_option option, uint64_t value", "heapwalk_option option, uint32_t value"),
        ("(void *context, uint32_t number)", "(uint32_t number)"),
    ] {
        assert!(complaints("changed", &header().replace(right, wrong)).contains("static assert"), "{wrong}");
    }
}
