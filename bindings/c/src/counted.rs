//! The questions that only a runtime with counts of references answers.

use heapwalk::toolkit::watching::at_exit;

use crate::allocation::boxed;
use crate::arguments::{CRoot, Struct};
use crate::background::{Background, CPlan};
use crate::boundary::{Out, Status, call_for};
use crate::graph::LazyGraph;
use crate::size::{Packed, pack};
use crate::walker::{Walker, walker_of};

#[unsafe(no_mangle)]
pub extern "C" fn heapwalk_retained_by_counts(
    walker: Option<&Walker>,
    value: Struct<'_, CRoot<'_>>,
    out: Out<'_, Packed>,
) -> Status {
    call_for(out, || pack(&walker_of(walker)?.counting()?.retained_by_counts(value.get("value")?.to_root()?)))
}

#[unsafe(no_mangle)]
pub extern "C" fn heapwalk_capture_heap(walker: Option<&Walker>, out: Out<'_, Box<LazyGraph>>) -> Status {
    call_for(out, || {
        let graph = walker_of(walker)?.counting()?.capture_heap();
        boxed(LazyGraph::new(boxed(move || graph)?))
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn heapwalk_snapshot_heap_in_background<'a>(
    walker: Option<&Walker>,
    plan: Struct<'a, CPlan<'a>>,
    is_at_exit: bool,
    out: Out<'_, Box<Background>>,
) -> Status {
    call_for(out, || {
        let walker = walker_of(walker)?.counting()?;
        plan.start(|snapshots| {
            Ok(Background::of(at_exit(snapshots, is_at_exit).take_with(|| walker.capture_heap())?))
        })
    })
}
