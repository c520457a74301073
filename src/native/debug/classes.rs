//! Types that are found by name: what one unit only declares, and the class of a vtable.

use super::{DebugInformation, Entry, FileId, Form, Type, TypeId};

pub(super) fn without_arguments(name: &str) -> &str {
    name.split('<').next().unwrap_or(name)
}

/// The last name in a path such as `std::vector<app::Item>`, without its arguments.
fn last_name(path: &str) -> &str {
    let (mut depth, mut start) = (0, 0);
    for (place, letter) in path.char_indices() {
        match letter {
            '<' | '(' => depth += 1,
            '>' | ')' => depth -= 1,
            ':' if depth == 0 => start = place + 1,
            _ => {}
        }
    }
    without_arguments(&path[start..])
}

/// Compilers and demanglers spell one type differently: `long unsigned int const, 2`, `const unsigned long, 2ul`.
fn spelled_plainly(name: &str) -> String {
    let name = name.replace("(anonymous namespace)::", "").replace("{anonymous}::", "");
    let mut plain = String::new();
    for piece in name.split_inclusive(['<', '>', ',', '*', '&']) {
        let text = piece.trim_end_matches(['<', '>', ',', '*', '&']);
        // A value may follow a cast, and end in the letters of its type.
        let value = text.rsplit(')').next().unwrap_or(text).trim().trim_end_matches(['u', 'l', 'U', 'L']);
        if text.contains("_Lock_policy)") || text.ends_with("_S_atomic") {
            // Every `shared_ptr` has this argument, which is a number to some and a name to others.
        } else if value.parse::<i128>().is_ok() {
            plain.push_str(value);
        } else {
            let mut words =
                Vec::from_iter(text.split_whitespace().filter(|word| !["const", "int"].contains(word)));
            words.sort_unstable();
            plain.extend(words);
        }
        plain.push_str(&piece[text.len()..]);
    }
    plain
}

impl DebugInformation {
    fn definitions_named(&self, name: &str) -> impl Iterator<Item = Entry> {
        self.files
            .iter()
            .filter_map(move |file| file.index.definitions.get(last_name(name)))
            .flatten()
            .copied()
    }

    /// `None` unless `entry` only declares a struct that some unit defines.
    pub(super) fn definition_of(&self, entry: Entry) -> Option<Entry> {
        self.units.own_attribute(entry, gimli::DW_AT_declaration)?;
        let (own, name) = (self.units.name(entry)?, self.units.qualified_name(entry));
        let mut candidates = self.definitions_named(own).filter(|&other| self.units.name(other) == Some(own));
        candidates.find(|&other| self.units.qualified_name(other) == name)
    }

    /// By a name without scopes, such as `Cell<app::Future, app::Scheduler>`.
    pub(in crate::native) fn records_named(&mut self, name: &str) -> Vec<TypeId> {
        let found = Vec::from_iter(
            self.definitions_named(name).filter(|&entry| self.units.name(entry) == Some(name)),
        );
        found.into_iter().map(|entry| self.type_at(Some(entry))).collect()
    }

    /// The C++ class whose vtable has this address. With symbols alone, only its name is known.
    /// `functions` gives the first addresses in the vtable, in the file's own terms.
    pub(in crate::native) fn class_of_vtable(
        &mut self,
        file: FileId,
        address: u64,
        functions: impl FnOnce() -> Vec<u64>,
    ) -> Option<TypeId> {
        let symbol =
            self.elf(file).symbol_at(address).filter(|symbol| symbol.name.starts_with("_ZTV"))?.clone();
        if let Some(&known) = self.classes.get(&(file, symbol.range.start)) {
            return known;
        }
        let demangled = symbol.demangled();
        let class = demangled.strip_prefix("{vtable(").and_then(|rest| rest.strip_suffix(")}")).map(|name| {
            let plain = spelled_plainly(name);
            let by_name = self
                .definitions_named(name)
                .find(|&entry| spelled_plainly(&self.qualified_name(entry)) == plain);
            // A name with a lambda or a local class in it has no common spelling, but a method knows its class.
            let by_method = || {
                let methods = functions().into_iter().flat_map(|address| self.functions_at(file, address));
                let mut classes =
                    methods.filter_map(|method| self.units.parent(self.units.declaration(method)));
                classes.find(|&class| without_arguments(self.name(class)) == last_name(name))
            };
            match by_name.or_else(by_method) {
                Some(entry) => self.type_at(Some(entry)),
                None => self.add_type(Type { name: name.to_owned(), form: Form::Unknown, ..Type::default() }),
            }
        });
        self.classes.insert((file, symbol.range.start), class);
        class
    }
}

#[cfg(test)]
mod tests {
    use super::{last_name, spelled_plainly};

    #[test]
    fn the_spellings_of_one_type_agree_and_those_of_others_do_not() {
        let of_gcc = "app::Ring<std::pair<long unsigned int const, app::Item*>, 16> ";
        let demangled = "app::(anonymous namespace)::Ring<std::pair<const unsigned long, app::Item *>, (unsigned long)16>";
        assert_eq!(spelled_plainly(of_gcc), spelled_plainly(demangled));
        assert_ne!(spelled_plainly(of_gcc), spelled_plainly(&of_gcc.replace("16", "17")));
        assert_ne!(spelled_plainly("Ring<long>"), spelled_plainly("Ring<int>"));
        assert_eq!(last_name(demangled), "Ring");
    }
}
