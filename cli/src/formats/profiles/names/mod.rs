//! Names as people know them: demangled, and apart from their labels.

mod d;

use heapwalk::toolkit::stacks::{CallTree, Frame};

/// Mangled names are short, and longer ones can take very long to spell out.
const LONGEST_MANGLED: usize = 20_000;

pub(super) fn tidy(profile: &mut CallTree) {
    profile.change_frames(|profile, frame| {
        let text = profile.names.text(frame.name);
        let labelled =
            text.strip_suffix("~)").and_then(|text| text.split_once("(~")).filter(|_| frame.label == 0);
        let (name, label) =
            labelled.map_or((text, profile.names.text(frame.label)), |(name, label)| (name, label.trim()));
        let (name, label) = (demangled(name).unwrap_or_else(|| name.to_owned()), label.to_owned());
        // Builds spell one file in several ways.
        let file = profile.names.text(frame.file).trim_start_matches("./").to_owned();
        let [name, label, file] = [name, label, file].map(|text| profile.names.intern(&text));
        Frame { name, label, file, ..frame }
    });
}

fn demangled(name: &str) -> Option<String> {
    // Apple's symbols have one more underscore.
    let symbol = name
        .strip_prefix('_')
        .filter(|rest| rest.starts_with("_Z") || rest.starts_with("_R"))
        .unwrap_or(name);
    let plain = symbol.split(".llvm.").next().filter(|_| name.len() <= LONGEST_MANGLED)?;
    // Rust's older names are valid in C++ too, and only their hash tells.
    if plain.starts_with("_R")
        || plain.strip_suffix('E').is_some_and(|path| without_hash(path, "17h").is_some())
    {
        rustc_demangle::try_demangle(symbol).ok().map(|name| format!("{name:#}"))
    } else if plain.starts_with("_Z") {
        cpp_demangle::Symbol::new(symbol).ok()?.demangle().ok()
    } else if plain.starts_with("_D") {
        d::demangle(plain)
    } else {
        half_demangled_rust(plain)
    }
}

fn without_hash<'n>(name: &'n str, mark: &str) -> Option<&'n str> {
    let (path, hash) = name.split_at_checked(name.len().checked_sub(16)?)?;
    path.strip_suffix(mark).filter(|_| hash.bytes().all(|digit| digit.is_ascii_hexdigit()))
}

/// What a demangler for C++ makes of Rust: `Vec$LT$T$GT$::new::h0123456789abcdef`.
fn half_demangled_rust(name: &str) -> Option<String> {
    let path = without_hash(name, "::h")?;
    let mangled =
        path.split("::").fold("_ZN".to_owned(), |mangled, part| format!("{mangled}{}{part}", part.len()))
            + "E";
    Some(
        rustc_demangle::try_demangle(&mangled)
            .ok()
            .filter(|_| path.contains('$'))
            .map_or(path.to_owned(), |name| format!("{name:#}")),
    )
}

#[cfg(test)]
mod tests {
    use super::demangled;

    #[test]
    fn each_language_is_told_by_its_marks() {
        for (symbol, name) in [
            ("_ZN5store4BlobclEi", "store::Blob::operator()(int)"),
            ("_ZN4main4main17h8da7fa642d137fc6E", "main::main"),
            ("_RNvNtCslNYArtu3iFV_5alloc5alloc7realloc", "alloc::alloc::realloc"),
            (
                "_$LT$$u5b$u8$u3b$$u20$4$u5d$$u20$as$u20$main..Load$GT$::load::hdd9ba05f3256b28f",
                "<[u8; 4] as main::Load>::load",
            ),
            ("_Dmain", "D main"),
            ("_D6parser11parseTokensFZv", "parser.parseTokens"),
            (
                "_D2rt5minfo11ModuleGroup9sortCtorsMFAyaZ10processModMFmZb",
                "rt.minfo.ModuleGroup.sortCtors.processMod",
            ),
            (
                "_D4core8internal9container5array__T5ArrayTAvZQk__T10insertBackZQnMFNbNiQBdZv",
                "core.internal.container.array.Array!(void[]).insertBack!()",
            ),
        ] {
            assert_eq!(demangled(symbol).as_deref(), Some(name));
        }
        for plain in ["f", "i", "_Do_it", "_Reset", "_Zero", "_D1", "_D1aQa"] {
            assert_eq!(demangled(plain), None);
        }
    }
}
