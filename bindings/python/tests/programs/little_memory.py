"""Walks under ever higher limits on its address space, and prints how each walk ended."""

import pathlib
import resource

import heapwalk

value = {f"key {number}": [number / 3] for number in range(20_000)}
walks = [
    lambda: heapwalk.measure(value),
    lambda: heapwalk.retained(value),
    lambda: heapwalk.capture(value).size,
    lambda: heapwalk.capture_heap().size,
]
expected = [walk().objects for walk in walks[:3]]
limits = resource.getrlimit(resource.RLIMIT_AS)


def with_spare(spare, walk):
    used = int(pathlib.Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    ballast = []
    resource.setrlimit(resource.RLIMIT_AS, (used, limits[1]))
    try:
        # The allocator has room of its own from earlier walks.
        while True:
            ballast.append(bytes(1 << 14))
    except MemoryError:
        resource.setrlimit(resource.RLIMIT_AS, (used + spare, limits[1]))
    try:
        return walk()
    except MemoryError:
        return None
    finally:
        resource.setrlimit(resource.RLIMIT_AS, limits)


for spare in 0, 1 << 17, 1 << 19, 1 << 21, 1 << 22, 1 << 23, 1 << 27:
    for index, walk in enumerate(walks):
        size = with_spare(spare, walk)
        if size is None:
            print("MemoryError")
        elif any("out of memory" in gap for gap in size.gaps):
            print("out of memory")
        else:
            assert size.objects == expected[index] if index < 3 else size.objects > expected[0]
            print("complete")
