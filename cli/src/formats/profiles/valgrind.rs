//! Frames as massif and DHAT spell them.

use heapwalk::toolkit::stacks::{Frame, FrameRole};

use super::{Reading, file_and_line, split_brackets};

/// Its address, as it is spelled, and the frame.
pub(super) type Located = (u32, Frame);

/// `0x1: name (file:line)`, `(file:line:column)`, `(in module)`, or a name alone.
pub(super) fn frame(reading: &mut Reading, text: &str) -> Located {
    let (address, text) =
        text.split_once(": ").filter(|(address, _)| address.starts_with("0x")).unwrap_or(("", text));
    let located = split_brackets(text).and_then(|(name, place)| match place.strip_prefix("in ") {
        Some(module) => Some((name, "", 0, module)),
        None => {
            let (file, line) = file_and_line(place)?;
            let (file, line) = file_and_line(file).unwrap_or((file, line));
            Some((name, file, line, ""))
        }
    });
    let (name, file, line, module) = located.unwrap_or((text, "", 0, ""));
    let known = |text| if text == "???" { "" } else { text };
    (reading.profile.names.intern(address), reading.frame(known(name), known(file), line, module))
}

/// The innermost frame comes first. Inlined frames have the address of the next.
///
/// In Rust's precompiled library they have bare names and bare files, such as
/// `reserve (mod.rs:340)`, so only the function that they lie in tells what they are.
pub(super) fn stack(reading: &mut Reading, frames: &[Located]) -> u32 {
    let names = &reading.profile.names;
    let is_bare_rust =
        |frame: Frame| names.text(frame.file).ends_with(".rs") && !names.text(frame.file).contains('/');
    let mut marked = Vec::new();
    for group in frames.chunk_by(|(one, _), (other, _)| one == other) {
        let (_, host) = group[group.len() - 1];
        let is_library = is_bare_rust(host) && is_of_rusts_library(names.text(host.name));
        let role =
            |frame| if is_library && is_bare_rust(frame) { FrameRole::Plumbing } else { FrameRole::Ordinary };
        marked.extend(group.iter().map(|&(_, frame)| Frame { role: role(frame), ..frame }));
    }
    reading.stack(&marked)
}

/// Each path in it, such as an impl's type and its trait, is the library's.
fn is_of_rusts_library(name: &str) -> bool {
    let pieces = name.split(|letter: char| !letter.is_alphanumeric() && letter != '_' && letter != ':');
    let mut crates = pieces
        .filter_map(|path| path.split_once("::"))
        .map(|(first, _)| first)
        .filter(|first| !first.is_empty())
        .peekable();
    // Only the library can give methods to its primitive types.
    let is_primitive = name.starts_with("<str>::") || name.starts_with("<[") && !name.contains(" as ");
    is_primitive
        || crates.peek().is_some() && crates.all(|name| ["std", "core", "alloc", "hashbrown"].contains(&name))
}

/// The metric of each of xtree's events, and its unit.
pub(super) fn xtree_metric(reading: &mut Reading, event: &str) -> Option<usize> {
    const EVENTS: [(&str, &str, &str); 6] = [
        ("curB", "live_bytes", "bytes"),
        ("curBk", "live_blocks", "count"),
        ("totB", "allocated_bytes", "bytes"),
        ("totBk", "allocations", "count"),
        ("totFdB", "freed_bytes", "bytes"),
        ("totFdBk", "freed_blocks", "count"),
    ];
    let (_, name, unit) = EVENTS.iter().find(|(known, ..)| *known == event)?;
    Some(reading.profile.metric(name, unit))
}
