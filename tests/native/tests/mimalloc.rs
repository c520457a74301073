//! Over mimalloc.

#[path = "common/allocator.rs"]
mod allocator;
#[path = "common/any_allocator.rs"]
mod any_allocator;

use allocator::Counting;
use heapwalk::track::Tracker;
use mimalloc::MiMalloc;

#[global_allocator]
static ALLOCATOR: Tracker<Counting<MiMalloc>> = Tracker::new(Counting(MiMalloc));
