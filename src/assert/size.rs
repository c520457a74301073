//! Assertions against a number in the test.

use std::fmt::Arguments;

use super::Subject;
use super::breakdown::Breakdown;
use super::language::Language;
use super::limit::Limit;
use crate::graph::Graph;
use crate::graph::fallible::{OrPanic, append};
use crate::model::{Counted, GapReason, Inert, Size};

/// The start of every failure's message.
pub(super) fn heading(name: &str, message: Option<Arguments<'_>>) -> String {
    // `stringify!` breaks a long expression into lines.
    let mut on_one_line = String::new();
    for (index, line) in name.split('\n').enumerate() {
        append(&mut on_one_line, format_args!("{}{line}", if index == 0 { "" } else { " " })).or_panic();
    }
    let name = Inert(on_one_line);
    message.map_or_else(|| text!("`{name}`"), |message| text!("{message}: `{name}`"))
}

/// The bytes, or a message if they are not exact.
fn try_exact_bytes(
    size: &Size,
    subject: &(impl Subject + ?Sized),
    heading: impl FnOnce() -> String,
) -> Result<u64, String> {
    if size.is_complete() {
        return Ok(size.bytes());
    }
    // A capture knows which field each gap is in.
    let graph = subject.heap_graph();
    whole_bytes(if graph.size().is_complete() { size } else { graph.size() }, Language::Rust, heading)
}

/// As [`try_exact_bytes`], for the size of a graph.
pub(super) fn whole_bytes(
    size: &Size,
    language: Language,
    heading: impl FnOnce() -> String,
) -> Result<u64, String> {
    if size.is_complete() {
        let external_bytes = if language.counts_external_bytes() { size.external_bytes() } else { 0 };
        return Ok(size.bytes().saturating_add(external_bytes));
    }
    let release = if size.gap_count(GapReason::Locked) > 0 { "release the lock, or " } else { "" };
    let whole = text!("{size}");
    let totals = whole.lines().next().unwrap_or_default();
    let gaps = size.gaps().iter().fold(String::new(), |gaps, gap| text!("{gaps}\n  {}", Inert(gap)));
    Err(text!(
        "{} could not be measured whole: {totals}{gaps}\nto accept: {release}{}",
        heading(),
        language.skip()
    ))
}

#[track_caller]
fn exact_bytes(size: &Size, subject: &(impl Subject + ?Sized), heading: impl FnOnce() -> String) -> u64 {
    or_panic(try_exact_bytes(size, subject, heading))
}

/// Fails the test that called the macro.
#[track_caller]
pub fn or_panic<T>(outcome: Result<T, String>) -> T {
    match outcome {
        Ok(value) => value,
        Err(message) => panic!("{message}"),
    }
}

/// Behind [`assert_size!`](crate::assert_size).
pub fn check_size(
    subject: &(impl Subject + ?Sized),
    name: &str,
    limit: Limit,
    message: Option<Arguments<'_>>,
) -> Result<(), String> {
    check(subject, &subject.heap_size(), "takes", limit, || heading(name, message))
}

/// Behind [`assert_retained!`](crate::assert_retained).
pub fn check_retained(
    subject: &(impl Subject + ?Sized),
    name: &str,
    limit: Limit,
    message: Option<Arguments<'_>>,
) -> Result<(), String> {
    check(subject, &subject.retained_size(), "retains", limit, || heading(name, message))
}

/// As [`check_size`], for a value that has been captured.
pub fn check_graph_size(graph: &Graph, name: &str, limit: Limit, language: Language) -> Result<(), String> {
    let bytes = whole_bytes(graph.size(), language, || heading(name, None))?;
    if limit.allows(bytes) {
        return Ok(());
    }
    Err(text!(
        "{} takes {}, and the limit is {limit}{}\nto accept: change the limit to {bytes}",
        heading(name, None),
        Counted(bytes, "byte"),
        match language {
            Language::Haskell => super::haskell_places::by_place(graph).or_panic(),
            _ => Breakdown::in_language(graph, language.type_names(), language),
        },
    ))
}

fn check(
    subject: &(impl Subject + ?Sized),
    size: &Size,
    verb: &str,
    limit: Limit,
    heading: impl Fn() -> String,
) -> Result<(), String> {
    let bytes = try_exact_bytes(size, subject, &heading)?;
    if limit.allows(bytes) {
        return Ok(());
    }
    let graph = subject.heap_graph();
    let reached = graph.size().bytes();
    let shared = match graph.size().gaps().last() {
        Some(gap) => {
            text!("\nthe paths are of a second walk, which is incomplete: {}", Inert(gap))
        }
        None if reached == bytes => String::new(),
        None => text!("\nwith what it shares: {}", Counted(reached, "byte")),
    };
    Err(text!(
        "{} {verb} {}, and the limit is {limit}{shared}{}\nto accept: change the limit to `{}`",
        heading(),
        Counted(bytes, "byte"),
        Breakdown::of(&graph, subject.type_names()),
        limit.allowing(bytes),
    ))
}

/// Behind [`assert_bytes_per_element!`](crate::assert_bytes_per_element).
#[track_caller]
pub fn check_per_element<S: Subject>(
    mut build: impl FnMut(usize) -> S,
    counts: impl IntoIterator<Item = usize>,
    limit: Limit,
) {
    let heading = || "the value".to_owned();
    let empty = build(0);
    let fixed = exact_bytes(&empty.heap_size(), &empty, heading);
    let (mut table, mut worst) = (String::new(), None);
    for count in counts.into_iter().filter(|&count| count > 0) {
        let subject = build(count);
        let (bytes, count) =
            (exact_bytes(&subject.heap_size(), &subject, heading).saturating_sub(fixed), count as u64);
        table += &format!("\n{:>14.1}  with {}", bytes as f64 / count as f64, Counted(count, "element"));
        let each = bytes.div_ceil(count);
        if !limit.allows_for_each(bytes, count) && worst.as_ref().is_none_or(|(most, _, _)| each > *most) {
            worst = Some((each, count, Breakdown::of(&subject.heap_graph(), subject.type_names())));
        }
    }
    assert!(!table.is_empty(), "there is no count of elements above 0 to check");
    if let Some((each, count, breakdown)) = worst {
        let grown = breakdown.growth_since(&Breakdown::of(&empty.heap_graph(), empty.type_names()));
        panic!(
            "an element may take {limit}, and takes:{table}\nwhat {} added:{grown}\nto accept: change the limit to `{}`",
            Counted(count, "element"),
            limit.allowing(each)
        );
    }
}
