//! Over jemalloc.

#[path = "common/allocator.rs"]
mod allocator;
#[path = "common/any_allocator.rs"]
mod any_allocator;

use allocator::Counting;
use heapwalk::track::Tracker;
use tikv_jemallocator::Jemalloc;

#[global_allocator]
static ALLOCATOR: Tracker<Counting<Jemalloc>> = Tracker::new(Counting(Jemalloc));
