//! Assertions, with the messages that Rust's have.

use heapwalk::Kind;
use heapwalk::toolkit::checks::Limit;
use heapwalk::toolkit::fallible::{append, shown};
use heapwalk::toolkit::text::{Counted, Inert};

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
    const MOST_PATHS: usize = 3;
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
        let mut message =
            shown(format_args!("`{name}` has {}", Counted(size.thunks(), "unevaluated thunk")))?;
        let graph = walker.capture(&roots);
        for thunk in graph.nodes().filter(|node| node.kind() == Kind::Thunk).take(MOST_PATHS) {
            append(&mut message, "\npath to a thunk:")?;
            shown(thunk.path())?
                .lines()
                .try_for_each(|line| append(&mut message, format_args!("\n  {line}")))?;
        }
        append(&mut message, "\nto accept: evaluate it first, or skip that field")?;
        status_of(Err(message))
    })
}
