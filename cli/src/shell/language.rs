//! The shell's commands: moar-ha's, and a few more.

use anyhow::{Result, anyhow, bail};

use crate::places::NodeName;
use crate::queries::{Filter, Group, Order};

pub(super) const HELP: &str = r#"snapshot N                  Work with this snapshot. At first it is the last
forget snapshot N           Free its memory
summary [all | every N]     The totals of this snapshot, or of the series
top [N] GROUP [by ORDER]    ORDER is size, count or retained
find [N] GROUP FILTER...    FILTER is type="...", repr="..." or name="...", or with ~ for = a regex
count GROUP FILTER...       GROUP is objects, frames or stables
path ID [--raw]             Why this node is alive. A place can stand for an ID
show ID                     What it points at
incidents ID                What points at it; also `retainers`
more [N]                    The next rows of the last list
exclude ID | label "..."    Ask from now on as if this were gone; `exclude nothing` undoes all
diff N                      How each type changed since snapshot N
leaks                       What grew up to this snapshot
help, exit
"#;

pub(super) const VERBS: [&str; 17] = [
    "snapshot",
    "forget",
    "summary",
    "top",
    "find",
    "count",
    "path",
    "show",
    "incidents",
    "retainers",
    "more",
    "exclude",
    "diff",
    "leaks",
    "help",
    "exit",
    "quit",
];
pub(super) const OTHER_WORDS: [&str; 15] = [
    "objects", "frames", "stables", "by", "size", "count", "retained", "all", "every", "snapshot", "label",
    "nothing", "type=\"", "repr=\"", "name=\"",
];

/// A command whose answer can go on.
#[derive(Clone, Debug)]
pub(super) enum List {
    Top(Group, Order),
    Find(Filter),
    Show(NodeName),
    Retainers(NodeName),
    Diff(usize),
    Leaks,
}

#[derive(Debug)]
pub(super) enum Command {
    List(List, Option<usize>),
    More(Option<usize>),
    Snapshot(usize),
    Forget(Option<usize>),
    /// With the step from one snapshot to the next, if it is of the series.
    Summary(Option<usize>),
    Count(Filter),
    Path {
        node: NodeName,
        is_raw: bool,
    },
    ExcludeNode(u64),
    ExcludeLabel(String),
    ExcludeNothing,
    Help,
    Exit,
    Nothing,
}

/// Splits at spaces and around `=` and `~`. Quotes, straight or curly, keep a word whole.
fn words(line: &str) -> Result<Vec<&str>> {
    let (mut words, mut rest) = (Vec::new(), line.trim_start_matches('\u{feff}').trim());
    while let Some(first) = rest.chars().next().filter(|&first| first != '#') {
        let after = &rest[first.len_utf8()..];
        let closing = [('"', '"'), ('\'', '\''), ('“', '”'), ('‘', '’'), ('｢', '｣')]
            .into_iter()
            .find(|&(opening, _)| opening == first);
        let (word, next) = match closing {
            Some((_, closing)) => {
                after.split_once(closing).ok_or_else(|| anyhow!("a quote is not closed"))?
            }
            None if first == '=' || first == '~' => rest.split_at(1),
            None => rest.split_at(
                rest.find(|letter: char| letter.is_whitespace() || "=~".contains(letter))
                    .unwrap_or(rest.len()),
            ),
        };
        words.push(word);
        rest = next.trim_start();
    }
    Ok(words)
}

/// moar-ha prints ids with commas, and people paste them.
fn number<T: std::str::FromStr>(word: &str) -> Result<T> {
    word.trim_start_matches('@').replace(',', "").parse().map_err(|_| anyhow!("`{word}` is not a number"))
}

/// An optional count, and an optional group.
fn subject<'w>(words: &'w [&'w str]) -> (Option<usize>, Group, &'w [&'w str]) {
    let count = words.first().and_then(|word| number(word).ok());
    match &words[usize::from(count.is_some())..] {
        ["objects" | "object", rest @ ..] => (count, Group::Objects, rest),
        ["frames" | "frame", rest @ ..] => (count, Group::Frames, rest),
        ["stables" | "stable", rest @ ..] | ["type", "tables", rest @ ..] => (count, Group::TypeTables, rest),
        ["type", "objects", rest @ ..] => (count, Group::TypeObjects, rest),
        rest => (count, Group::Objects, rest),
    }
}

fn filter(of: Group, words: &[&str]) -> Result<Filter> {
    let mut filter =
        Filter { of, regex: words.chunks(3).any(|test| test.get(1) == Some(&"~")), ..Filter::default() };
    for test in words.chunks(3) {
        let (slot, value) = match *test {
            ["type", "=" | "~", value] => (&mut filter.type_name, value),
            ["repr", "=" | "~", value] => (&mut filter.repr, value),
            ["name", "=" | "~", value] => (&mut filter.name, value),
            _ => bail!(r#"`{}` is not type="...", repr="..." or name="...""#, test.join(" ")),
        };
        *slot = Some(if filter.regex && test[1] == "=" {
            format!("^{}$", regex::escape(value))
        } else {
            value.to_owned()
        });
    }
    Ok(filter)
}

pub(super) fn parse(line: &str) -> Result<Command> {
    Ok(match &words(line)?[..] {
        [] => Command::Nothing,
        ["help" | "?", ..] => Command::Help,
        ["exit" | "quit"] => Command::Exit,
        ["snapshot", index] => Command::Snapshot(number(index)?),
        ["forget"] | ["forget", "snapshot"] => Command::Forget(None),
        ["forget", "snapshot", index] => Command::Forget(Some(number(index)?)),
        ["summary"] => Command::Summary(None),
        ["summary", "all"] => Command::Summary(Some(1)),
        ["summary", "every", step] => Command::Summary(Some(number::<usize>(step)?.max(1))),
        ["top", rest @ ..] => match subject(rest) {
            (count, group, [] | ["by", "size"]) => Command::List(List::Top(group, Order::Size), count),
            (count, group, ["by", "count"]) => Command::List(List::Top(group, Order::Count), count),
            (count, group, ["by", "retained"]) => Command::List(List::Top(group, Order::Retained), count),
            _ => bail!("it goes: top [N] objects|frames|stables [by size|count|retained]"),
        },
        ["find", rest @ ..] => {
            let (count, group, rest) = subject(rest);
            Command::List(List::Find(filter(group, rest)?), count)
        }
        ["count", rest @ ..] => {
            let (_, group, rest) = subject(rest);
            Command::Count(filter(group, rest)?)
        }
        ["path", node] => Command::Path { node: node.parse()?, is_raw: false },
        ["path", node, "--raw"] => Command::Path { node: node.parse()?, is_raw: true },
        ["show", node] => Command::List(List::Show(node.parse()?), None),
        ["incidents" | "retainers", node] => Command::List(List::Retainers(node.parse()?), None),
        ["more"] => Command::More(None),
        ["more", count] => Command::More(Some(number(count)?)),
        ["exclude", "nothing"] => Command::ExcludeNothing,
        ["exclude", "label", label] | ["exclude", "label", "=", label] => {
            Command::ExcludeLabel((*label).to_owned())
        }
        ["exclude", id] => Command::ExcludeNode(number(id)?),
        ["diff", index] => Command::List(List::Diff(number(index)?), None),
        ["leaks"] => Command::List(List::Leaks, None),
        [verb, ..] => match HELP.lines().find(|usage| VERBS.contains(verb) && usage.starts_with(verb)) {
            Some(usage) => bail!("it goes: {}", usage.split("  ").next().unwrap_or(usage)),
            None => bail!("`{}` is no command; `help` lists them", line.trim()),
        },
    })
}
