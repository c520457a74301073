//! An allocator that remembers the stack of each live block.
//!
//! While blocks are tracked, a capture gives each node its
//! [allocation stack](crate::Node::allocation_stack), and snapshots keep it.
//!
//! ```
//! use heapwalk::track::{self, Metric, Tracker};
//!
//! #[global_allocator]
//! static ALLOCATOR: Tracker = Tracker::new(std::alloc::System);
//!
//! fn main() {
//!     track::start();
//!     let buffer = std::hint::black_box(vec![0u8; 100_000]);
//!     track::stop();
//!
//!     assert_eq!(track::profile().total(Metric::LiveBytes), 100_000);
//!     let graph = heapwalk::capture(&buffer);
//!     assert!(graph.largest(1)[0].allocation_stack().count() > 0);
//! }
//! ```
//!
//! Only addresses are recorded. They get their names when you ask for them, which takes a
//! tenth of a second at first, and lines if the program has debug information.
//!
//! # Stacks and names
//!
//! - A stack keeps its innermost 255 calls, and then says `(more callers)`. Unwinding is slow
//!   through a signal handler, and on a stack that is not the thread's own.
//! - Names are looked up outside any budget. On Linux they come from the files that `/proc` lists
//!   as mapped, and from their separate debug files. Code that was loaded late has them too, unless
//!   it has been unloaded. Code that is loaded where other code was can get wrong stacks.
//! - The libraries that read debug information abort if an allocation fails. So on Linux a file is
//!   opened only if 16 MiB, or its size if that is more, can still be allocated.
//!
//! # Captures
//!
//! - A capture looks up only its own objects, while the heap is held still and within the walker's
//!   budgets. If a budget or memory runs out then, the nodes have no stacks and the graph has a gap.
//!   A heap in [`Source::bytes`](crate::Source::bytes) has no stacks.
//! - To tell the bytes that its roots do not reach, a capture also copies one number for each stack,
//!   unless its walker has a budget of time or memory. A snapshot names the 10,000 heaviest of those.
//!
//! # Threads, forks and signals
//!
//! - Threads wait for each other only when their blocks share one of 64 shards, or when they raise the peak.
//! - The peak is exact, but for the one block that each other thread is allocating or freeing at that
//!   instant. When sampling, one sample chooses the moment of the peak and another weighs it. So it is
//!   not biased upward, and can be a little low. An estimate of live bytes rests only on the live samples.
//! - A child of `fork` goes on with a copy of the table. On Linux it waits for no lock of its parent's
//!   other threads, given glibc 2.35 and GCC 12's unwinder; older unwinders take the loader's lock. On
//!   other systems a child has no names.
//! - A thread that a `fork` holds up for a second goes on unrecorded, and the profile says so.
//! - What a signal handler allocates or frees while it interrupts the tracker is not seen.

mod allocator;
mod check;
pub(crate) mod fork;
pub(crate) mod hooks;
mod join;
mod large;
mod live;
mod locks;
#[cfg_attr(not(feature = "toolkit"), allow(unreachable_pub))]
pub(crate) mod names;
#[cfg(has_registry)]
pub(crate) mod registry;
mod report;
mod sampling;
mod shard;
mod stacks;
mod table;
mod unreached;
mod unwind;

pub use allocator::Tracker;
pub use check::{CheckError, MissedBlock, missed_blocks};
pub(crate) use join::give_stacks;
pub(crate) use live::LiveBlocks;
pub use report::{Metric, Profile, profile};
pub(crate) use unreached::{LiveBytes, named_stacks};

use crate::memory::Address;

/// Records every allocation from now on.
pub fn start() {
    start_sampling(0);
}

/// Samples an allocation about once in so many bytes, at most 1 GiB. The profile is then
/// scaled up to estimates, and only the nodes that were sampled have stacks.
pub fn start_sampling(bytes: usize) {
    fork::guard_against();
    hooks::set_interval(bytes.clamp(1, 1 << 30));
}

/// Records no more allocations. The blocks that are known still count until they are freed.
pub fn stop() {
    hooks::set_interval(0);
}

/// Forgets all blocks and totals, and frees the memory that they took.
pub fn clear() {
    table::with(table::Table::clear);
}

/// Tells of a block from an allocator other than [`Tracker`], such as an arena or a C runtime's.
/// If a block was known at this address, it counts as freed. It must not lie within a tracked block,
/// so an arena takes its chunks from [`System`](std::alloc::System).
#[inline]
pub fn allocated(address: impl Into<Address>, bytes: usize) {
    let address = address.into();
    freed(address);
    if hooks::is_due(bytes) {
        hooks::record(address.get() as usize, bytes);
    }
}

/// Call it before the block can be given out again. A block that is not known is ignored.
#[inline]
pub fn freed(address: impl Into<Address>) {
    let address = address.into().get() as usize;
    if table::may_have(address) {
        table::remove(address);
    }
}

/// Whether any recorded block is live.
pub(crate) fn has_blocks() -> bool {
    table::census().is_some_and(|(blocks, _)| blocks > 0)
}

/// The number at this place in the sequence of SplitMix64.
const fn scrambled(place: u64) -> u64 {
    let bits = place.wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let bits = (bits ^ bits >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let bits = (bits ^ bits >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^ bits >> 31
}
