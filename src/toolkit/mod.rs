//! What the `heapwalk` command and the C library are built from.
//!
//! **This is no part of the API.** Any release may change it, so whoever turns on the
//! feature `toolkit` must pin heapwalk's version exactly, as in `version = "=0.1.0"`.

pub mod inspect;

/// Making a [`Graph`](crate::Graph) from another tool's heap.
///
/// ```
/// use heapwalk::toolkit::build::{EdgeTag, GraphBuilder, Properties, Shape};
/// use heapwalk::{Address, Field, Kind};
///
/// let mut builder = GraphBuilder::new(Properties::default())?;
/// let cell = builder.add_named_type("Cell")?;
/// let shape = builder.add_shape(Shape::new(cell, Kind::Record, 16))?;
/// let first = builder.add_node(Address::new(0x1000), shape)?;
/// let second = builder.add_node(Address::new(0x1010), shape)?;
/// builder.add_edge(first, second, EdgeTag::new(Field::numbered(1), false))?;
/// builder.add_root("list", first)?;
///
/// let size = builder.count();
/// let graph = builder.finish(size)?;
/// assert_eq!(graph.top_retainers(1)[0].retained_bytes(), 32);
/// # Ok::<(), heapwalk::toolkit::build::BuildError>(())
/// ```
pub mod build {
    pub use crate::graph::{
        BuildError, Claim, EdgeTag, GraphBuilder, Names, Origins, OutOfMemory, Properties, ROOTS, Shape,
        Site, Type,
    };
}

/// The checks behind the size assertions. They return the message that the macros panic with.
pub mod checks {
    pub use crate::assert::for_macros::{
        BaselineCheck, GrowthCheck, Language, Limit, Tolerance, check_graph_size, check_retained, check_size,
    };
}

/// Collections and text that grow without an abort.
pub mod fallible {
    pub use crate::graph::fallible::{OutOfMemory, TryVec, append, collected, reserved, shown};
}

/// Writing series of snapshots, and pprof.
#[cfg(feature = "snapshot")]
pub mod files {
    pub use crate::snapshot::append::Appender;
    pub use crate::snapshot::codes::GAP_REASONS;
    pub use crate::snapshot::pprof::{schema as pprof_schema, write_pprof};
    pub use crate::snapshot::process::{process_with_id, resident_bytes};
    pub use crate::snapshot::summary::Entry;
}

/// When snapshots are due, for watchers that the library does not run itself.
#[cfg(feature = "watch")]
pub mod watching {
    pub use crate::watch::cgroup::Cgroup;
    pub use crate::watch::schedule::Schedule;
    pub use crate::watch::watcher::{KEPT_BY_DEFAULT, Trigger, at_exit};
}

/// Looking into another process, for `heapwalk run`.
#[cfg(has_registry)]
pub mod native {
    pub use crate::native::outside::{Inspector, LIBRARY, PRELOADED_NAME, Preloaded, Thread, Word};
}

/// Weighted stacks, the rules that clean them, and flame graphs. What runs out of memory panics.
pub mod stacks {
    pub use crate::profile::{
        CallTree, Column, EARLIER, Flame, Frame, FrameRole, OtherSide, Rules, Sums, TOP, Weight,
    };
}

/// The functions, files and lines of addresses in this process, or on Linux in any program or library.
#[cfg(feature = "track")]
pub mod symbols {
    pub use crate::track::names::{Resolver, SourceFrame, Symbols};
}

/// Numbers and names as the library's own messages show them.
pub mod text {
    pub use crate::graph::haskell::without_binding;
    pub use crate::graph::{UNREACHABLE, labelled};
    pub use crate::model::{Counted, Grouped, Inert, cut, inert, is_active};
}
