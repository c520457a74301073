//! Where the samples of `perf script` begin, and how to tell one from the next.

use super::syntax::{self, Header, is_indented_frame, is_number};
use crate::formats::profiles::lines::word;

/// So many lines are enough to learn the layout from.
const LINES_TO_LOOK_AT: usize = 2000;

/// Even if it has lost its indentation. A folded stack ends in a number, and prose has no digit in its first word.
fn is_surely_frame(line: &str) -> bool {
    let (address, rest) = word(line.trim());
    let is_like_address = address.len() > 2 && address.contains(|letter: char| letter.is_ascii_digit());
    let ends_in_number = rest.rsplit([' ', '\t']).next().is_some_and(|last| last.parse::<f64>().is_ok());
    !ends_in_number
        && (is_indented_frame(line) || is_like_address && !rest.is_empty() && syntax::frame(line).is_some())
}

/// Whether it is a header that nothing else could be taken for: with an id, a time, and an event or no more.
pub(in crate::formats::profiles) fn is_usual_header(line: &str) -> bool {
    if !line.contains(':') || line.trim_start().starts_with('#') {
        return false;
    }
    let header = Header::of(line);
    let has_id = header.has_id || header.thread.rsplit_once(' ').is_some_and(|(_, id)| is_number(id));
    header.has_time && has_id && (!header.event.is_empty() || header.rest.is_empty())
}

/// Whether the first of these lines begins the samples. They keep their indentation, and none is blank.
pub(in crate::formats::profiles) fn begins(lines: &[&str]) -> bool {
    let (line, next) = (lines[0], lines.get(1).copied().unwrap_or_default());
    if is_usual_header(line) {
        return true;
    } else if line.trim_start().starts_with(['#', '`']) {
        return false;
    } else if is_indented_frame(line) {
        return is_surely_frame(line);
    }
    let has_frame = is_surely_frame(next);
    if !has_frame && !line.contains("  ") {
        return false;
    }
    let header = Header::of(line);
    if !header.frame.is_empty()
        && is_surely_frame(&format!("\t{}", header.frame))
        && header.rest != header.frame
    {
        return true;
    }
    // A banner above frames that have no header is unlike the line that follows their stack.
    let is_next_header = |line: &&&str| !is_surely_frame(line) && syntax::source(line.trim()).is_none();
    let later = lines[1..].iter().take(LINES_TO_LOOK_AT).find(is_next_header);
    let has_fields =
        header.is_marked() && header.rest.is_empty() || header.has_id || !header.period.is_empty();
    has_frame
        && (is_surely_frame(line)
            || has_fields
            || later.is_some_and(|later| Header::of(later).is_like(&header) && !is_ornament(later)))
}

fn is_ornament(line: &str) -> bool {
    crate::formats::profiles::lines::is_prompt(line.trim()) || syntax::without_trailer(line).trim().is_empty()
}

pub(super) struct Layout<'s> {
    /// `None` if samples have no headers.
    pub(super) first: Option<Header<'s>>,
    /// Whether frames can be told by their indentation.
    pub(super) is_indented: bool,
    /// So many blank lines lie between two frames of a stack. `None` if each frame is a sample.
    pub(super) spacing: Option<u64>,
}

impl<'s> Layout<'s> {
    pub(super) fn of(start: &'s str) -> Self {
        let (mut lines, mut blanks) = (Vec::new(), 0);
        for line in start.lines().take(LINES_TO_LOOK_AT) {
            match line.trim() {
                "" => blanks += 1,
                _ => lines.push((std::mem::take(&mut blanks), line.trim_end())),
            }
        }
        let line = lines.first().map_or("", |&(_, line)| line);
        let header = Header::of(line);
        let is_header =
            header.has_time || !is_surely_frame(line) || !is_indented_frame(line) && header.is_marked();
        let frames = || lines.iter().skip(1).filter(|(_, line)| is_surely_frame(line));
        let gaps = || frames().map(|&(blanks, _)| blanks);
        let (least, most) = (gaps().min().unwrap_or(0), gaps().max().unwrap_or(0));
        // With no stacks, perf indents by spaces and leaves no line blank.
        let has_stacks = is_header || least < most || least == 0 && line.contains('\t');
        Self {
            first: is_header.then_some(header),
            is_indented: lines.iter().any(|(_, line)| is_indented_frame(line)),
            spacing: has_stacks.then_some(least),
        }
    }
}
