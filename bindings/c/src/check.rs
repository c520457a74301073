//! Assertions, with the messages that Rust's have.

use std::cmp::Reverse;

use heapwalk::toolkit::checks::Limit;
use heapwalk::toolkit::fallible::{TryVec, append, collected, shown};
use heapwalk::toolkit::inspect::{GraphParts, NodeParts};
use heapwalk::toolkit::text::{Counted, Grouped, Inert};
use heapwalk::{Graph, Kind, Node};

use crate::any_walker::Checked;
use crate::arguments::{CRoot, Struct, Structs, Text};
use crate::boundary::{Error, Result, Status, bad_argument, call};
use crate::walker::{Walker, walker_of};

fn status_of(checked: Checked) -> Result<()> {
    checked.map_err(|message| Error(Status::CheckFailed, message.into()))
}

fn limit_of(comparison: Text<'_>, bytes: u64) -> Result<Limit> {
    let given = comparison.required("comparison")?;
    let known = ["<=", "<", "=="].into_iter().find(|known| *known == given);
    Ok(Limit::new(
        known.ok_or_else(|| bad_argument(format_args!("`{given}` is not `<=`, `<` or `==`")))?,
        bytes,
    ))
}

#[unsafe(no_mangle)]
pub extern "C" fn heapwalk_check_size(
    walker: Option<&Walker>,
    value: Struct<'_, CRoot<'_>>,
    comparison: Text<'_>,
    limit: u64,
) -> Status {
    call(|| {
        let (value, limit) = (value.get("value")?, limit_of(comparison, limit)?);
        let (root, name) = (value.to_root()?, value.name()?);
        status_of(walker_of(walker)?.check(root, None, name, limit))
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapwalk_check_retained<'a>(
    walker: Option<&Walker>,
    value: Struct<'a, CRoot<'a>>,
    other_roots: Structs<'a, CRoot<'a>>,
    count: usize,
    comparison: Text<'_>,
    limit: u64,
) -> Status {
    call(|| {
        let (value, limit) = (value.get("value")?, limit_of(comparison, limit)?);
        // SAFETY: the header asks for an array of `count` roots.
        let (root, name, others) = (value.to_root()?, value.name()?, unsafe { other_roots.roots(count) }?);
        status_of(walker_of(walker)?.check(root, Some(others), name, limit))
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn heapwalk_check_no_thunks(walker: Option<&Walker>, value: Struct<'_, CRoot<'_>>) -> Status {
    call(|| {
        let (walker, value) = (walker_of(walker)?, value.get("value")?);
        let (roots, name) = ([value.to_root()?], Inert(value.name()?));
        let size = walker.measure(&roots);
        if !size.is_complete() {
            let whole = shown(&size)?;
            let totals = whole.lines().next().unwrap_or_default();
            let mut message = shown(format_args!("`{name}` could not be measured whole: {totals}"))?;
            size.gaps()
                .iter()
                .try_for_each(|gap| append(&mut message, format_args!("\n  {}", Inert(gap))))?;
            return status_of(Err(message));
        } else if size.thunks() == 0 {
            return Ok(());
        }
        let (thunks, bytes) = (Counted(size.thunks(), "unevaluated thunk"), Counted(size.bytes(), "byte"));
        let mut message = shown(format_args!("`{name}` has {thunks}, and takes {bytes}"))?;
        let graph = walker.capture(&roots);
        for (thunk, count) in sample_thunks(&graph)? {
            match count {
                1 => append(&mut message, "\npath to a thunk:")?,
                _ => append(
                    &mut message,
                    format_args!("\npath to one of {} thunks in one place:", Grouped(count)),
                )?,
            }
            shown(thunk.path())?
                .lines()
                .try_for_each(|line| append(&mut message, format_args!("\n  {line}")))?;
        }
        append(&mut message, "\nto accept: evaluate it first, or skip that field")?;
        status_of(Err(message))
    })
}

/// A thunk from each of the places that have the most, and how many are there.
fn sample_thunks(graph: &Graph) -> Result<Vec<(Node<'_>, u64)>> {
    const MOST_SAMPLES: usize = 3;
    // Spelling a place takes a path, which can be as long as the heap is large.
    const MOST_SPELLED: usize = 64;
    let places = graph.places();
    let place_of = |node: &Node<'_>| places[node.id() as usize];
    let mut thunks = collected(graph.nodes().filter(|node| node.kind() == Kind::Thunk))?;
    thunks.sort_unstable_by_key(|thunk| (place_of(thunk), thunk.id()));
    let mut groups = collected(thunks.chunk_by(|one, other| place_of(one) == place_of(other)))?;
    groups.sort_unstable_by_key(|group| (Reverse(group.len()), group[0].id()));

    // The branches of one tree are several groups, and one place.
    let mut samples: Vec<(String, Node<'_>, u64)> = Vec::new();
    for group in groups.into_iter().take(MOST_SPELLED) {
        let (thunk, count) = (group[0], group.len() as u64);
        let place = thunk.place(&thunk.path(), false);
        match samples.iter_mut().find(|(known, ..)| *known == place) {
            Some((.., sum)) => *sum += count,
            None => samples.try_push((place, thunk, count))?,
        }
    }
    samples.sort_unstable_by_key(|&(_, thunk, count)| (Reverse(count), thunk.id()));
    Ok(collected(samples.into_iter().take(MOST_SAMPLES).map(|(_, thunk, count)| (thunk, count)))?)
}
