"""What tracemalloc says of a kind of value. As a script, it prints that beside heapwalk's answer."""

import gc
import sys
import tracemalloc

import heapwalk

# With fewer, what all copies share would count: heapwalk reaches it, and it is older than the trace.
FEWEST_BYTES = 400_000
FEWEST_COPIES = 10


def traced_bytes():
    # The cache of attributes keeps some names that C code made for one lookup.
    (sys._clear_internal_caches if sys.version_info >= (3, 13) else sys._clear_type_cache)()
    # A full collection also empties the interpreter's lists of free objects.
    gc.collect()
    return tracemalloc.get_traced_memory()[0]


def traced(make, count):
    """Gives a list of so many values, and the bytes that making it added."""
    tracemalloc.start()
    try:
        before = traced_bytes()
        values = [make(number) for number in range(2000, 2000 + count)]
        return values, traced_bytes() - before
    finally:
        tracemalloc.stop()


def many(make):
    # The first ones fill caches, and teach their class how many attributes its instances have.
    for number in range(2000, 2040):
        make(number)
    each = traced(make, FEWEST_COPIES)[1] / FEWEST_COPIES
    return traced(make, FEWEST_COPIES + int(FEWEST_BYTES / max(each, 100)))


def total(size):
    return size.bytes + size.external_bytes


if __name__ == "__main__":
    from kinds import EXACT, HIDDEN

    gc.freeze()
    for name, make in (EXACT | HIDDEN).items():
        values, added = many(make)
        size, freed = heapwalk.measure(values), heapwalk.retained(values)
        print(f"{total(size) / added:6.3f} {total(freed) / added:6.3f}", name, *size.gaps[:1], sep="  ")
