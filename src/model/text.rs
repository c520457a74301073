use std::borrow::Cow;
use std::fmt;

/// Shows a number with thousands separators.
#[derive(Debug)]
pub struct Grouped(pub u64);

impl fmt::Display for Grouped {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            small @ ..1000 => write!(f, "{small}"),
            large => write!(f, "{},{:03}", Self(large / 1000), large % 1000),
        }
    }
}

/// Shows a number of things: "1 gap", "1,000 gaps".
#[derive(Debug)]
pub struct Counted(pub u64, pub &'static str);

impl fmt::Display for Counted {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}{}", Grouped(self.0), self.1, if self.0 == 1 { "" } else { "s" })
    }
}

/// At most `most` characters, and `...` if there were more.
pub fn cut(text: &str, most: usize) -> Cow<'_, str> {
    text.chars().nth(most).map_or(text.into(), |_| Cut(text, most).to_string().into())
}

/// Whether a terminal would obey it, it would reorder the text around it, or XML forbids it.
pub fn is_active(letter: char) -> bool {
    letter.is_control()
        || matches!(letter, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
        || matches!(letter, '\u{fffe}' | '\u{ffff}')
}

/// As [`cut`], with no copy.
pub(crate) struct Cut<'t>(pub(crate) &'t str, pub(crate) usize);

impl fmt::Display for Cut<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0.char_indices().nth(self.1) {
            Some((end, _)) => write!(f, "{}...", &self.0[..end]),
            None => f.write_str(self.0),
        }
    }
}

/// The text on one line, with each active character as its escape.
pub fn inert(text: &str) -> String {
    Inert(text).to_string()
}

/// As [`inert`], with no copy.
#[derive(Debug)]
pub struct Inert<T>(pub T);

impl<T: fmt::Display> fmt::Display for Inert<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        struct Escaping<'e, 'f>(&'e mut fmt::Formatter<'f>);
        impl fmt::Write for Escaping<'_, '_> {
            fn write_str(&mut self, mut text: &str) -> fmt::Result {
                while let Some((place, letter)) = text.char_indices().find(|&(_, letter)| is_active(letter)) {
                    write!(self.0, "{}{}", &text[..place], letter.escape_default())?;
                    text = &text[place + letter.len_utf8()..];
                }
                self.0.write_str(text)
            }
        }
        fmt::write(&mut Escaping(f), format_args!("{}", self.0))
    }
}
