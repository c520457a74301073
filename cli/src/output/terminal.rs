//! What only a terminal gets: sizes in units, and colour. A pipe gets exact bytes and plain text.

use std::io::{IsTerminal, stdout};
use std::sync::LazyLock;

use anstream::{AutoStream, ColorChoice};
use anstyle::{AnsiColor, Style};

use super::{number, sign};

pub(crate) const STRONG: Style = Style::new().bold();
pub(crate) const FAINT: Style = Style::new().dimmed();
pub(crate) const GROWTH: Style = AnsiColor::Red.on_default();

static IS_TERMINAL: LazyLock<bool> = LazyLock::new(|| stdout().is_terminal());
static HAS_COLOUR: LazyLock<bool> =
    LazyLock::new(|| *IS_TERMINAL && AutoStream::choice(&stdout()) != ColorChoice::Never);

/// Names in `text` must be [inert](super::inert) already.
pub(crate) fn painted(style: Style, text: &str) -> String {
    if *HAS_COLOUR { format!("{style}{text}{style:#}") } else { text.to_owned() }
}

fn with_unit(bytes: u64) -> String {
    let (mut value, mut unit) = (bytes as f64, "B");
    for larger in ["KiB", "MiB", "GiB", "TiB", "PiB", "EiB"] {
        // More would be rounded to 1024.0.
        if value >= 1023.95 {
            (value, unit) = (value / 1024.0, larger);
        }
    }
    format!("{value:.0$} {unit}", usize::from(unit != "B"))
}

/// For a column of bytes: `3.0 MiB` or `3,145,728`.
pub(crate) fn size(bytes: u64) -> String {
    if *IS_TERMINAL { with_unit(bytes) } else { number(bytes) }
}

/// For a sentence: `3.0 MiB` or `3,145,728 bytes`.
pub(crate) fn size_in_words(bytes: u64) -> String {
    size(bytes) + if *IS_TERMINAL { "" } else { " bytes" }
}

pub(crate) fn change(bytes: i128) -> String {
    sign(bytes).to_owned() + &size(bytes.unsigned_abs() as u64)
}

pub(crate) fn change_in_words(bytes: i128) -> String {
    sign(bytes).to_owned() + &size_in_words(bytes.unsigned_abs() as u64)
}

#[test]
fn units_change_at_1024() {
    let shown = [0, 1023, 1024, (1 << 20) - 52, (1 << 20) - 51, 3 << 20, u64::MAX].map(with_unit);
    assert_eq!(shown, ["0 B", "1023 B", "1.0 KiB", "1023.9 KiB", "1.0 MiB", "3.0 MiB", "16.0 EiB"]);
}
