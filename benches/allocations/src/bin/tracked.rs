use heapwalk::track::{self, Tracker};

#[global_allocator]
static ALLOCATOR: Tracker = Tracker::new(std::alloc::System);

fn main() {
    match std::env::args().nth(2).as_deref() {
        Some("every") => track::start(),
        Some("sampled") => track::start_sampling(512 << 10),
        _ => {}
    }
    heapwalk_allocations::run();
}
