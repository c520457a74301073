//! Names closures and frames after their code.

use super::clues::{Clue, Clues};
use crate::graph::Renaming;
use crate::graph::fallible::{OutOfMemory, TryMap, all_collected, append, copied, shown};
use crate::memory::Address;
use crate::model::Location;

/// The compiler's helpers that collect arguments. A closure of one holds the function last.
const CURRYING: &str = "caml_curry";
/// No function has more arguments.
const MOST_ARGUMENTS: usize = 128;
/// Dune puts the modules of an executable into this one.
const DUNE_MODULE: &str = "Dune__exe__";
/// It compiles copies of the sources, in a folder that has one of these names.
const DUNE_FOLDERS: [&str; 2] = ["/workspace_root/", "/_build/default/"];

/// What a program's symbols and line tables say of an instruction. What they do not know is empty.
#[derive(Debug, Default)]
#[allow(missing_docs)]
pub struct Code {
    pub symbol: String,
    pub file: String,
    pub line: u32,
}

/// Looks up an instruction of this process.
pub type CodeNamer<'n> = dyn FnMut(Address) -> Result<Code, OutOfMemory> + 'n;

impl Code {
    fn location(&self) -> Result<Option<Location>, OutOfMemory> {
        let file = DUNE_FOLDERS.iter().find_map(|folder| self.file.rsplit_once(folder));
        let file = copied(file.map_or(&self.file, |(_, within)| within))?;
        Ok((!file.is_empty() && self.line > 0).then(|| Location::new(file, self.line)))
    }

    /// `Lwt_io.read` for `camlLwt_io__read_412` and `camlLwt_io.read_412`.
    fn function(&self) -> Result<Option<String>, OutOfMemory> {
        let Some(name) = self.symbol.strip_prefix("caml").filter(|name| name.starts_with(char::is_uppercase))
        else {
            return Ok(None);
        };
        let stamped = name.rsplit_once('_').filter(|(_, stamp)| stamp.parse::<u64>().is_ok());
        let (mut rest, mut spelled) = (stamped.map_or(name, |(name, _)| name), String::new());
        // `$` begins the code of a character such as `+`, and on some systems also follows a module.
        while let Some((before, after)) = rest.split_once('$') {
            let after = after.trim_start_matches('$');
            let escaped =
                after.get(..2).and_then(|digits| u8::from_str_radix(digits, 16).ok()).filter(u8::is_ascii);
            append(&mut spelled, format_args!("{before}{}", escaped.map_or('.', char::from)))?;
            rest = &after[if escaped.is_some() { 2 } else { 0 }..];
        }
        append(&mut spelled, rest)?;
        as_in_source(&spelled).map(Some)
    }
}

/// `Stdlib.List.map` for `Stdlib__List.map`.
pub(super) fn as_in_source(name: &str) -> Result<String, OutOfMemory> {
    let (mut rest, mut text) = (name.strip_prefix(DUNE_MODULE).unwrap_or(name), String::new());
    // Only a module ends in `__`. A function's own name may hold that too.
    let is_module = |&(part, _): &(&str, &str)| part.starts_with(char::is_uppercase) && !part.contains('.');
    while let Some((module, within)) = rest.split_once("__").filter(is_module) {
        append(&mut text, format_args!("{module}{}", if within.is_empty() { "" } else { "." }))?;
        rest = within;
    }
    append(&mut text, rest)?;
    Ok(text)
}

pub(super) fn name_closures(
    clues: &Clues,
    graph: &mut Renaming<'_>,
    name_code: &mut CodeNamer<'_>,
) -> Result<(), OutOfMemory> {
    let found = all_collected(clues.code.iter().map(|&(address, _)| name_code(address)))?;
    let code_of = |node: u32| match clues.blocks.get(node as usize)?.clue {
        Clue::Closure { code } => Some(code as usize),
        _ => None,
    };
    let is_partial = |code: usize| found[code].symbol.starts_with(CURRYING);
    let mut types = hashbrown::HashMap::new();
    for node in 1..clues.blocks.len() as u32 {
        let Some(own) = code_of(node) else { continue };
        let last_field = |&node: &u32| {
            let edge = graph.edges(node).last()?;
            (u64::from(graph.position(edge)?) + 2 == graph.bytes(node) / 8).then(|| graph.target(edge))
        };
        let applied = std::iter::successors(Some(node), last_field).take(MOST_ARGUMENTS);
        // Which of several functions in one closure was applied, the graph cannot tell.
        let function = applied.map_while(code_of).find(|&code| !is_partial(code));
        let function = function.filter(|&code| code == own || !clues.code[code].1);
        let own_type = types.get_or_make((function, is_partial(own)), || {
            let name = function.map_or(Ok(None), |code| found[code].function())?;
            let text = match (name, is_partial(own)) {
                (None, false) => return Ok(None),
                (None, true) => return graph.add_type("partial application", None).map(Some),
                (Some(name), true) => shown(format_args!("partial application of {name}"))?,
                (Some(name), false) if clues.code[own].1 => shown(format_args!("closure {name} and others"))?,
                (Some(name), false) => shown(format_args!("closure {name}"))?,
            };
            graph.add_type(&text, function.map_or(Ok(None), |code| found[code].location())?).map(Some)
        })?;
        own_type.map_or(Ok(()), |own_type| graph.set_type(node, own_type))?;
    }
    Ok(())
}

/// A continuation's edges get the names of the functions whose frames hold them.
pub(super) fn name_frames(
    clues: &Clues,
    graph: &mut Renaming<'_>,
    name_code: &mut CodeNamer<'_>,
) -> Result<(), OutOfMemory> {
    let mut names = hashbrown::HashMap::new();
    for slots in clues.frames.chunk_by(|one, other| one.0 == other.0) {
        for edge in graph.edges(slots[0].0) {
            let slot =
                graph.position(edge).map(|index| slots.binary_search_by_key(&index.into(), |slot| slot.1));
            let Some(Ok(slot)) = slot else { continue };
            let name = names.get_or_make(slots[slot].2, || {
                // A return address may lie beyond the function of its call.
                let function = name_code(slots[slot].2.minus(1))?.function()?;
                function.map(|function| graph.add_name(&shown(format_args!("(in {function})"))?)).transpose()
            })?;
            graph.set_tag(edge, name.map_or(graph.tag(edge), |name| graph.tag(edge).named(name)));
        }
    }
    Ok(())
}
