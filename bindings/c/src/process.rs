//! The whole process, typed by its debug information.

use heapwalk::{GapReason, Graph};

use crate::allocation::boxed;
use crate::arguments::Text;
use crate::boundary::{Error, Out, Result, Status, call, call_for};
use crate::files::append;
use crate::graph::LazyGraph;

fn capture() -> Result<Graph> {
    let graph = heapwalk::native::capture_process();
    let has_failed = |reason| graph.size().objects() == 0 && graph.size().gap_count(reason) > 0;
    let (status, cause) = if has_failed(GapReason::Untracked) {
        (
            Status::Unsupported,
            "its blocks are not known; link it with -lheapwalk-malloc, or start it with `heapwalk run`",
        )
    } else if has_failed(GapReason::Unsupported) {
        (Status::Unsupported, "this system does not let it fork and read the copy")
    } else if has_failed(GapReason::OutOfMemory) {
        (Status::Internal, "out of memory")
    } else {
        return Ok(graph);
    };
    Err(Error::new(status, format_args!("cannot capture the process: {cause}")))
}

#[unsafe(no_mangle)]
pub extern "C" fn heapwalk_capture_process(out: Out<'_, Box<LazyGraph>>) -> Status {
    call_for(out, || {
        let graph = capture()?;
        boxed(LazyGraph::new(boxed(move || graph)?))
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn heapwalk_snapshot_process(path: Text<'_>) -> Status {
    call(|| append(path.path()?, &capture()?))
}
