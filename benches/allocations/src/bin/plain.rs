fn main() {
    heapwalk_allocations::run();
}
