use std::fmt;

/// Shows a name from `type_name` without its modules: `Vec<Arc<str>>`.
pub(super) struct Shortened<'n>(pub(super) &'n str);

impl fmt::Display for Shortened<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut pieces = self.0.split("::").peekable();
        while let Some(piece) = pieces.next() {
            // What follows `<T as Trait>` or a closure is no module's member.
            match (pieces.peek(), piece.ends_with(['>', '}'])) {
                (None, _) => f.write_str(piece)?,
                (_, true) => write!(f, "{piece}::")?,
                (_, false) => {
                    f.write_str(piece.trim_end_matches(|c: char| c.is_alphanumeric() || c == '_'))?
                }
            }
        }
        Ok(())
    }
}

pub(crate) fn shortened(name: &str) -> String {
    Shortened(name).to_string()
}

#[cfg(test)]
mod tests {
    use super::shortened;

    #[test]
    fn only_modules_are_dropped() {
        assert_eq!(
            shortened("alloc::vec::Vec<(u8, &'_ a::b::Größe, [x::Y; 4])>"),
            "Vec<(u8, &'_ Größe, [Y; 4])>"
        );
        assert_eq!(
            shortened("alloc::boxed::Box<dyn app::Shape + core::marker::Send>"),
            "Box<dyn Shape + Send>"
        );
        assert_eq!(shortened("<app::A as app::B>::run::Local"), "<A as B>::Local");
    }
}
