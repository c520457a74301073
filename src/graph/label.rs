//! The short text that tells a node from others of its type.

use std::borrow::Cow;
use std::fmt::{self, Display, Write};

use super::fallible::{OutOfMemory, shown};
use crate::model::Cut;

/// In characters. A longer label is cut, and ends in `...`.
pub(crate) const LONGEST_LABEL: usize = 80;

pub(crate) fn cut_label(label: &str) -> Result<Cow<'_, str>, OutOfMemory> {
    let is_long = label.chars().nth(LONGEST_LABEL).is_some();
    Ok(if is_long { shown(Cut(label, LONGEST_LABEL))?.into() } else { label.into() })
}

/// `Name(~ label ~)`, or with no label the name alone.
pub fn labelled(name: &str, label: &str) -> String {
    Labelled(name, label).to_string()
}

/// As [`labelled`], with no copy.
pub(crate) struct Labelled<'l, T>(pub(crate) T, pub(crate) &'l str);

impl<T: Display> Display for Labelled<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self(name, label) = self;
        if label.is_empty() { write!(f, "{name}") } else { write!(f, "{name}(~ {label} ~)") }
    }
}

/// `name=value, name=value`. No more of a long value is copied than a label can show.
pub fn label_of(fields: &[(&str, &dyn Display)]) -> String {
    struct Bounded(String);
    impl Write for Bounded {
        fn write_str(&mut self, text: &str) -> fmt::Result {
            let room = (LONGEST_LABEL + 1).saturating_sub(self.0.chars().count());
            self.0.extend(text.chars().take(room));
            Ok(())
        }
    }
    let mut label = Bounded(String::new());
    for (index, (name, value)) in fields.iter().enumerate() {
        _ = write!(label, "{}{name}={value}", if index == 0 { "" } else { ", " });
    }
    label.0
}
