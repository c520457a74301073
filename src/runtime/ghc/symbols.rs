//! From the linker's symbols to the names in a program's source.
//!
//! GHC calls exported code `unit_Module_name_info`, with no unit in the program itself. Other code
//! has no symbol, or with `-fexpose-internal-symbols` one like `Module_name_unique_info`.

use std::fmt::{self, Write};

use crate::model::CodeAt;

/// What the compiler calls the bindings that it makes up.
const MADE_UP: [&str; 7] = ["sat", "lvl", "ds", "eta", "wild", "ipv", "io"];

/// A binding, or only the module that it is in. Both are still encoded.
#[derive(Clone, Copy, Debug)]
pub(super) struct Binding<'s> {
    unit: Option<&'s str>,
    module: &'s str,
    name: Option<&'s str>,
}

impl<'s> Binding<'s> {
    /// The nearest symbol may be any other binding's. But a module's code lies in one piece.
    pub(super) fn of(code: &CodeAt<'s>) -> Option<Self> {
        if let Some(symbol) = code.symbol {
            return Self::parse(symbol);
        }
        let (before, after) = (Self::parse(code.before?)?, Self::parse(code.after?)?);
        ((before.unit, before.module) == (after.unit, after.module)).then_some(Self { name: None, ..before })
    }

    fn parse(symbol: &'s str) -> Option<Self> {
        let mut parts = symbol.strip_suffix("_info").or(symbol.strip_suffix("_slow"))?.split('_');
        // `ZC` is the colon of `:Main`, which wraps the program's `main`.
        let is_module = |part: &str| part.starts_with(char::is_uppercase) && !part.starts_with("ZC");
        let (unit, module, name) = match [(); 4].map(|()| parts.next()) {
            [Some("stg"), ..] | [.., Some(_)] => return None,
            [Some(unit), Some(module), Some(name), _] if is_module(module) => (Some(unit), module, name),
            [Some(module), Some(name), ..] if is_module(module) => (None, module, name),
            _ => return None,
        };
        let is_made_up = MADE_UP.contains(&name.trim_end_matches(|last: char| last.is_ascii_digit()));
        Some(Self { unit, module, name: Some(name).filter(|_| !is_made_up) })
    }
}

impl fmt::Display for Binding<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write_decoded(self.module, f)?;
        self.name.map_or(Ok(()), |name| f.write_char('.').and_then(|()| write_decoded(name, f)))
    }
}

/// Undoes GHC's Z-encoding, in which `z` or `Z` begins an escape. What is no escape stays as it is.
fn write_decoded(mut encoded: &str, f: &mut fmt::Formatter<'_>) -> fmt::Result {
    while let Some(first) = encoded.chars().next() {
        let (letter, length) = escape(encoded).unwrap_or((first, first.len_utf8()));
        f.write_char(letter)?;
        encoded = &encoded[length..];
    }
    Ok(())
}

/// The character that `encoded` begins with an escape for, and the escape's length.
fn escape(encoded: &str) -> Option<(char, usize)> {
    let (codes, letters) = match encoded.as_bytes() {
        [b'z', b'0'..=b'9', ..] => {
            let (digits, _) = encoded[1..].split_once('U')?;
            return Some((char::from_u32(u32::from_str_radix(digits, 16).ok()?)?, digits.len() + 2));
        }
        [b'z', _, ..] => ("abcdeghilmnpqrstuvz", "&|^$=>#.<-!+'\\/*_%z"),
        [b'Z', _, ..] => ("CLMNRZ", ":([])Z"),
        _ => return None,
    };
    let index = codes.bytes().position(|code| code == encoded.as_bytes()[1])?;
    Some((letters.as_bytes()[index].into(), 2))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn named(symbol: Option<&str>, before: &str, after: &str) -> Option<String> {
        let code = CodeAt { symbol, before: Some(before), after: Some(after), line: None };
        Binding::of(&code).map(|binding| binding.to_string())
    }

    #[test]
    fn a_symbol_of_its_own_gives_the_binding() {
        for (symbol, name) in [
            ("Main_table_info", Some("Main.table")),
            ("base_GHCziBase_zpzp_info", Some("GHC.Base.++")),
            ("QuickCheckzm2zi14_TestziQuickCheck_zdwgozq_info", Some("Test.QuickCheck.$wgo'")),
            ("Main_grz0f6Uz0dfUe_info", Some("Main.größe")),
            ("App_hidden_r1a2_info", Some("App.hidden")),
            ("App_sat_s1a2_info", Some("App")),
            ("Main_z9_info", Some("Main.z9")),
            ("stg_AP_STACK_info", None),
            ("stg_ap_2_upd_info", None),
            ("ZCMain_main_info", None),
            ("print_info", None),
            ("_info", None),
        ] {
            assert_eq!(named(Some(symbol), "Other_a_info", "Other_b_info").as_deref(), name, "{symbol}");
        }
    }

    #[test]
    fn neighbours_give_the_module_only_if_they_agree() {
        assert_eq!(named(None, "app_Shop_a_info", "app_Shop_b_info").as_deref(), Some("Shop"));
        assert_eq!(named(None, "app_Shop_a_info", "app_Till_b_info"), None);
        assert_eq!(named(None, "old_Shop_a_info", "new_Shop_b_info"), None);
        assert_eq!(named(None, "frame_dummy", "Main_main_info"), None);
    }
}
