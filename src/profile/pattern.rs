//! Patterns in which `*` stands for any text.

use super::growing::{add, add_text};

/// What each `*` stood for.
pub(super) fn captures<'t>(pattern: &str, text: &'t str) -> Option<Vec<&'t str>> {
    let mut found = Vec::new();
    compare(pattern, text, |part| add(&mut found, part)).map(|()| found)
}

pub(super) fn matches(pattern: &str, text: &str) -> bool {
    // The first byte settles most.
    let first = pattern.as_bytes().first();
    (first == text.as_bytes().first() || first == Some(&b'*')) && compare(pattern, text, drop).is_some()
}

/// Tells `found` what each `*` stood for. Each takes as little as it can.
fn compare<'t>(pattern: &str, text: &'t str, mut found: impl FnMut(&'t str)) -> Option<()> {
    let Some((first, pattern)) = pattern.split_once('*') else { return (pattern == text).then_some(()) };
    let (middle, last) =
        pattern.rsplit_once('*').map_or((None, pattern), |(middle, last)| (Some(middle), last));
    let mut rest = text.strip_prefix(first)?.strip_suffix(last)?;
    for piece in middle.into_iter().flat_map(|middle| middle.split('*')) {
        let (before, after) = rest.split_once(piece)?;
        found(before);
        rest = after;
    }
    found(rest);
    Some(())
}

pub(super) fn base_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}

/// Without a `/` the pattern is for the base name. With one, it is for any end of the path.
pub(super) fn matches_path(pattern: &str, path: &str) -> bool {
    if !pattern.contains('/') {
        return matches(pattern, base_name(path));
    }
    let mut converted = String::new();
    if path.contains('\\') {
        path.chars().for_each(|letter| add_text(&mut converted, if letter == '\\' { '/' } else { letter }));
    }
    let path = if converted.is_empty() { path } else { &converted };
    let ends = path.match_indices('/').map(|(slash, _)| &path[slash + 1..]);
    [path].into_iter().chain(ends).any(|end| matches(pattern, end))
}

/// The name of an instance of a template may begin with the type that it returns.
pub(super) fn without_return_type(name: &str) -> &str {
    let (mut depth, mut start) = (0, 0);
    for (place, letter) in name.char_indices() {
        match letter {
            '(' if depth == 0 && name[..place].ends_with('>') => return &name[start..],
            '<' | '(' => depth += 1,
            '>' | ')' => depth -= 1,
            ' ' if depth == 0 && !name[..place].ends_with("operator") => start = place + 1,
            _ => {}
        }
    }
    name
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn stars_take_the_least() {
        assert_eq!(
            captures("f(*typeof(*)*)", "f(::C, ::typeof(g), ::T(x))"),
            Some(vec!["::C, ::", "g", ", ::T(x)"])
        );
        assert_eq!(captures("ab*ba", "aba"), None);
        assert!(matches_path("alloc/src/*", r"C:\rust\alloc\src\vec\mod.rs"));
        assert!(!matches_path("alloc/src/*", "my_alloc/src/lib.rs") && !matches_path("stl_*.h", "stl_x/a.h"));
    }

    #[test]
    fn a_return_type_is_no_part_of_a_name() {
        assert_eq!(without_return_type("std::vector<int, A> make<int>(int, char)"), "make<int>(int, char)");
        assert_eq!(without_return_type("void std::sort<int*>(int*)"), "std::sort<int*>(int*)");
        for name in ["operator new(unsigned long)", "(anonymous namespace)::f(int)", "<A as B>::f", "D main"]
        {
            assert_eq!(without_return_type(name), name);
        }
    }
}
