//! Assertions, with the messages that Rust's have.

use heapwalk::toolkit::checks::{Limit, check_retained, check_size};
use heapwalk::{Kind, Root, Runtime};

use crate::arguments::{CRoot, Struct, Structs, Text};
use crate::boundary::{Error, Result, Status, bad_argument, call, required};
use crate::walker::{Walker, with_any};

fn limit_of(comparison: Text<'_>, bytes: u64) -> Result<Limit> {
    let given = comparison.required("comparison")?;
    let known = ["<=", "<", "=="].into_iter().find(|known| *known == given);
    Ok(Limit::new(known.ok_or_else(|| bad_argument(format!("`{given}` is not `<=`, `<` or `==`")))?, bytes))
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
        with_any!(required(walker, "walker")?, |walker| check_size(&walker.value_at(root), name, limit, None))
            .map_err(|message| Error(Status::CheckFailed, message))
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
        let walker = required(walker, "walker")?;
        with_any!(walker, |walker| check_retained(&walker.value_at(root).besides(others), name, limit, None))
            .map_err(|message| Error(Status::CheckFailed, message))
    })
}

fn check_no_thunks<R: Runtime>(walker: &heapwalk::Walker<R>, root: Root<'_>, name: &str) -> Result<()> {
    const MOST_PATHS: usize = 3;
    let size = walker.measure([root]);
    let mut message = match size.thunks() {
        _ if !size.is_complete() => format!("`{name}` could not be measured whole: {size}"),
        0 => return Ok(()),
        1 => format!("`{name}` has 1 unevaluated thunk"),
        count => format!("`{name}` has {count} unevaluated thunks"),
    };
    if size.is_complete() {
        let graph = walker.capture([root]);
        for thunk in graph.nodes().filter(|node| node.kind() == Kind::Thunk).take(MOST_PATHS) {
            message += &format!("\npath to a thunk:\n  {}", thunk.path().to_string().replace('\n', "\n  "));
        }
        message += "\nto accept: evaluate it first, or skip that field";
    }
    Err(Error(Status::CheckFailed, message))
}

#[unsafe(no_mangle)]
pub extern "C" fn heapwalk_check_no_thunks(walker: Option<&Walker>, value: Struct<'_, CRoot<'_>>) -> Status {
    call(|| {
        let value = value.get("value")?;
        let (root, name) = (value.to_root()?, value.name()?);
        with_any!(required(walker, "walker")?, |walker| check_no_thunks(walker, root, name))
    })
}
