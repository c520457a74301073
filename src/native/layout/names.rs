//! The names of types, fields and variables, as the program's source has them.

use super::{cpp, rust};
use crate::native::debug::{Record, Type};

/// Arguments that the source leaves out.
const DEFAULTS: &[&str] = &[
    "Global",
    "RandomState",
    "allocator",
    "char_traits",
    "default_delete",
    "equal_to",
    "hash",
    "less",
    "_Lock_policy)2",
    "_S_atomic",
];

/// Whether a type or function, given with its scopes, is from a standard library or one that serves as such.
pub(in crate::native) fn is_library(name: &str) -> bool {
    let first = name.trim_start_matches('<').split_once("::").map(|(first, _)| first);
    first.is_some_and(|first| rust::LIBRARIES.contains(&first) || cpp::LIBRARIES.contains(&first))
}

/// `a::B::C` for `a::B<x::Y>::C<Z>`.
pub(super) fn without_any_arguments(name: &str) -> String {
    let mut depth = 0;
    let is_outside = |&letter: &char| {
        depth += usize::from(letter == '<');
        let is_outside = depth == 0;
        depth = depth.saturating_sub(usize::from(letter == '>'));
        is_outside
    };
    name.replace("->", "").chars().filter(is_outside).collect()
}

fn is_future_part(part: &str) -> bool {
    part.starts_with("{async_") && part.contains("_env#") || part.starts_with("{coroutine_env#")
}

/// Whether it is the future of an `async fn` or an `async` block.
pub(super) fn is_coroutine(name: &str) -> bool {
    without_any_arguments(name).rsplit("::").next().is_some_and(is_future_part)
}

/// What a member adds to the name of an edge.
pub(super) fn field_name(outer: &Type, record: &Record, name: &str, own: &Type) -> String {
    let number =
        name.strip_prefix("__").filter(|rest| rest.starts_with(|first: char| first.is_ascii_digit()));
    let is_of_future = || without_any_arguments(&outer.name).split("::").any(is_future_part);
    match number {
        _ if is_library(&outer.name) && !outer.name.starts_with("std::pair<") => String::new(),
        None if name == "__awaitee" && is_coroutine(&own.name) && !is_library(&own.name) => {
            plain_name(&own.name)
        }
        None if name == "__awaitee" => String::new(),
        Some(_) if record.members.len() == 1 || is_of_future() => String::new(),
        Some(number) => number.to_owned(),
        // That is how closures name what they capture.
        None if outer.name.contains("lambda") => name.trim_start_matches("__").to_owned(),
        None => name.trim_start_matches("_ref__").to_owned(),
    }
}

/// A type without its modules and default arguments: `HashMap<u64, Arc<Session>>`, `serve()`, `add_hook::{closure}`.
pub(in crate::native) fn plain_name(name: &str) -> String {
    // For each bracket that is open: the text before it, and the arguments that are done.
    let (mut open, mut text): (Vec<(String, Vec<String>)>, _) = (Vec::new(), String::new());
    for letter in
        name.replace("->", "→").replace("(anonymous namespace)::", "").replace("{anonymous}::", "").chars()
    {
        match (letter, open.last_mut()) {
            ('<', _) => open.push((std::mem::take(&mut text), Vec::new())),
            (',' | '>', Some((_, arguments))) if text.matches('(').count() == text.matches(')').count() => {
                arguments.push(without_modules(std::mem::take(&mut text).trim()));
                if let Some((before, arguments)) = (letter == '>').then(|| open.pop()).flatten() {
                    text = with_arguments(before, arguments);
                }
            }
            _ => text.push(letter),
        }
    }
    let unclosed = open.into_iter().map(|(before, arguments)| before + "<" + &arguments.join(", "));
    without_modules(&unclosed.chain([text]).collect::<String>()).replace('→', "->")
}

fn with_arguments(before: String, mut arguments: Vec<String>) -> String {
    let is_default = |argument: &String| {
        DEFAULTS.iter().any(|name| {
            argument.split('<').next() == Some(name) || argument.ends_with(")2") && argument.ends_with(name)
        })
    };
    while arguments.len() > 1 && arguments.last().is_some_and(is_default) {
        arguments.pop();
    }
    let renamed = [("ArcInner", "Arc"), ("RcInner", "Rc"), ("_Sp_counted_ptr_inplace", "shared_ptr")];
    let before = renamed
        .iter()
        .find_map(|(inner, outer)| Some(before.strip_suffix(inner)?.to_owned() + outer))
        .unwrap_or(before);
    match (before.strip_suffix("basic_string"), &arguments[..]) {
        (Some(scope), [letter]) if letter == "char" => format!("{scope}string"),
        // A closure's arguments are those of its function, and a lambda's are its parameters.
        _ if before.ends_with('}') => before,
        (_, [only]) if only.starts_with("lambda(") => before + "{lambda}",
        _ => format!("{before}<{}>", arguments.join(", ")),
    }
}

/// Shortens each path in a text, but for those in its brackets.
fn without_modules(text: &str) -> String {
    let (mut short, mut path, mut depth) = (String::new(), String::new(), 0);
    for letter in text.replace("()::", "::").chars().chain([' ']) {
        depth += usize::from(letter == '<');
        if depth > 0 || letter.is_alphanumeric() || "_:{}#".contains(letter) {
            path.push(letter);
        } else {
            short += &last_of(&std::mem::take(&mut path));
            short.push(letter);
        }
        depth = depth.saturating_sub(usize::from(letter == '>'));
    }
    (short + &path).trim_end().to_owned()
}

/// The last name of a path. A closure or a future goes by the function that it is in.
fn last_of(path: &str) -> String {
    let outline = without_any_arguments(path);
    let mut parts = outline
        .rsplit("::")
        .skip_while(|part| part.starts_with("Suspend") && outline.contains("_env#") || *part == "Unresumed");
    let last = parts.next().unwrap_or_default();
    let function = parts.find(|part| !part.starts_with('{')).unwrap_or_default();
    match last.trim_start_matches('{').split(['#', '}']).next().filter(|_| last.starts_with('{')) {
        Some("async_fn_env") => format!("{function}()"),
        Some("async_block_env" | "async block") => format!("{function}::{{async}}"),
        Some(kind) => format!("{function}::{{{}}}", kind.trim_end_matches("_env")),
        None if outline.len() == path.len() || !path.ends_with('>') => last.to_owned(),
        None => path[path
            .rfind(&format!("::{last}<"))
            .filter(|&at| !path[..at].contains('<'))
            .map_or(0, |at| at + 2)..]
            .to_owned(),
    }
}

/// A static's own name. Macros hide theirs within a function or a constant that has the user's name.
pub(in crate::native) fn variable_name(qualified: &str, demangled: &str) -> String {
    let outline = without_any_arguments(qualified);
    let mut parts = outline.rsplit("::");
    let own = parts.next().unwrap_or_default();
    let of_lazy_static =
        demangled.strip_prefix('<').and_then(|rest| rest.split_once(" as ")).filter(|_| own == "LAZY");
    match of_lazy_static {
        Some((name, _)) => name.rsplit("::").next().unwrap_or(name),
        None if ["__RUST_STD_INTERNAL_VAL", "VAL"].contains(&own) && outline.contains("::{") => {
            parts.find(|part| !part.starts_with('{')).unwrap_or(own)
        }
        None => own,
    }
    .to_owned()
}

#[cfg(test)]
mod tests {
    use super::{plain_name, variable_name};

    #[test]
    fn types_read_as_in_the_source() {
        let string = "std::__cxx11::basic_string<char, std::char_traits<char>, std::allocator<char> >";
        let names = [
            ("alloc::vec::Vec<(u8, a::b::C), alloc::alloc::Global>", "Vec<(u8, C)>"),
            ("alloc::sync::ArcInner<app::Store<[app::Item; 4]>>", "Arc<Store<[Item; 4]>>"),
            (
                "alloc::boxed::Box<dyn core::ops::Fn(u8) -> a::B, alloc::alloc::Global>",
                "Box<dyn Fn(u8) -> B>",
            ),
            ("app::{impl#0}::serve::{async_fn_env#0}<app::Tcp>::Suspend1", "serve()"),
            ("app::main::{async_block#0}::{async_block_env#2}", "main::{async}"),
            ("alloc::vec::Vec<app::add_hook::{closure_env#0}>", "Vec<add_hook::{closure}>"),
            (
                &format!(
                    "std::map<int, {string}, std::less<int>, std::allocator<std::pair<int const, {string} > > >"
                ),
                "map<int, string>",
            ),
            (
                "std::_Sp_counted_ptr_inplace<app::Job, std::allocator<void>, (__gnu_cxx::_Lock_policy)2>",
                "shared_ptr<Job>",
            ),
            ("app::Tree<int>::Node*", "Node*"),
            ("unsigned char", "unsigned char"),
        ];
        names.into_iter().for_each(|(full, plain)| assert_eq!(plain_name(full), plain));
    }

    #[test]
    fn a_macro_does_not_hide_a_static() {
        assert_eq!(
            variable_name("app::SEEN::{constant#0}::{closure#1}::__RUST_STD_INTERNAL_VAL", ""),
            "SEEN"
        );
        assert_eq!(
            variable_name(
                "app::{impl#0}::deref::__stability::LAZY",
                "<app::CACHE as core::ops::Deref>::deref::__stability::LAZY"
            ),
            "CACHE"
        );
        assert_eq!(variable_name("app::Pool<int>::free_list", ""), "free_list");
    }
}
