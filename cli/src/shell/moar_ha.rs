//! The commands of moar-ha, and a few more in its manner. Its questions become the command's own.

use anyhow::{Result, anyhow, bail};

use super::language::{HELP, Line, question};

/// Besides those that the command has too.
pub(super) const VERBS: [&str; 8] =
    ["snapshot", "forget", "incidents", "more", "exclude", "help", "exit", "quit"];
pub(super) const OTHER_WORDS: [&str; 15] = [
    "objects", "frames", "stables", "by", "size", "count", "retained", "all", "every", "snapshot", "label",
    "nothing", "type=\"", "repr=\"", "name=\"",
];

/// Splits at spaces and around `=` and `~`. Quotes, straight or curly, keep a word whole.
fn words(line: &str) -> Result<Vec<&str>> {
    let (mut words, mut rest) = (Vec::new(), line.trim());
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

/// The flags for an optional count and an optional group, and the words after those.
fn subject<'w>(words: &'w [&'w str]) -> (Vec<String>, &'w [&'w str]) {
    let count = words.first().and_then(|word| number::<usize>(word).ok());
    let (group, rest) = match &words[usize::from(count.is_some())..] {
        ["frames" | "frame", rest @ ..] => ("frames", rest),
        ["stables" | "stable", rest @ ..] | ["type", "tables", rest @ ..] => ("type-tables", rest),
        ["type", "objects", rest @ ..] => ("type-objects", rest),
        ["objects" | "object", rest @ ..] | rest => ("objects", rest),
    };
    (
        [format!("--of={group}")].into_iter().chain(count.map(|count| format!("--limit={count}"))).collect(),
        rest,
    )
}

fn filter(words: &[&str]) -> Result<Vec<String>> {
    let is_regex = words.chunks(3).any(|test| test.get(1) == Some(&"~"));
    let flag = |test: &[&str]| match *test {
        [key @ ("type" | "repr" | "name"), "=", value] if is_regex => {
            Ok(format!("--{key}=^{}$", regex::escape(value)))
        }
        [key @ ("type" | "repr" | "name"), "=" | "~", value] => Ok(format!("--{key}={value}")),
        _ => bail!(r#"`{}` is not type="...", repr="..." or name="...""#, test.join(" ")),
    };
    words.chunks(3).map(flag).chain(is_regex.then(|| Ok("--regex".to_owned()))).collect()
}

fn ask(verb: &str, flags: impl IntoIterator<Item = String>) -> Result<Line> {
    question(&Vec::from_iter([verb.to_owned()].into_iter().chain(flags)))
}

/// Whether it has a form of this question of the command's.
pub(super) fn knows(verb: &str, rest: &str) -> bool {
    ["summary", "top", "find", "count", "path", "show", "retainers"].contains(&verb)
        || verb == "diff" && !rest.is_empty()
}

pub(super) fn parse(line: &str) -> Result<Line> {
    Ok(match &words(line)?[..] {
        [] => Line::Nothing,
        ["help" | "?", ..] => Line::Help(HELP.to_owned()),
        ["exit" | "quit"] => Line::Exit,
        ["snapshot", index] => Line::Snapshot(number(index)?),
        ["forget"] | ["forget", "snapshot"] => Line::Forget(None),
        ["forget", "snapshot", index] => Line::Forget(Some(number(index)?)),
        ["summary"] => Line::Summary { step: None },
        ["summary", "all"] => Line::Summary { step: Some(1) },
        ["summary", "every", step] => Line::Summary { step: Some(number::<usize>(step)?.max(1)) },
        ["top", rest @ ..] => match subject(rest) {
            (flags, []) => ask("top", flags)?,
            (flags, ["by", order @ ("size" | "count" | "retained")]) => {
                ask("top", flags.into_iter().chain([format!("--by={order}")]))?
            }
            _ => bail!("it goes: top [N] objects|frames|stables [by size|count|retained]"),
        },
        [verb @ ("find" | "count"), rest @ ..] => {
            let (mut flags, rest) = subject(rest);
            flags.truncate(if *verb == "count" { 1 } else { 2 });
            ask(verb, flags.into_iter().chain(filter(rest)?))?
        }
        [verb @ ("path" | "show" | "retainers"), node] => ask(verb, ["--", node].map(str::to_owned))?,
        ["incidents", node] => ask("retainers", ["--", node].map(str::to_owned))?,
        ["more"] => Line::More(None),
        ["more", count] => Line::More(Some(number(count)?)),
        ["exclude", "nothing"] => Line::ExcludeNothing,
        ["exclude", "label", label] | ["exclude", "label", "=", label] => {
            Line::ExcludeLabel((*label).to_owned())
        }
        ["exclude", id] => Line::ExcludeNode(number(id)?),
        ["diff", index] => Line::DiffFrom(number(index)?),
        [verb, ..] => match HELP.lines().skip(3).find(|usage| usage.split(' ').next() == Some(verb)) {
            Some(usage) => bail!("it goes: {}", usage.split("  ").next().unwrap_or(usage)),
            None => bail!("`{}` is no command; `help` lists them", line.trim()),
        },
    })
}
