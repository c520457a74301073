// The default one is the same, behind one more call.
#[global_allocator]
static ALLOCATOR: std::alloc::System = std::alloc::System;

fn main() {
    heapwalk_allocations::run();
}
