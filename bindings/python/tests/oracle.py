"""What tracemalloc says of a kind of value. As a script, it prints that beside heapwalk's answer."""

import gc
import tracemalloc

import heapwalk

COPIES = 100


def copies(make):
    return [make(number) for number in range(2000, 2000 + COPIES)]


def traced_bytes():
    # A full collection also empties the interpreter's lists of free objects.
    gc.collect()
    return tracemalloc.get_traced_memory()[0]


def compare(make):
    """Gives heapwalk's size of many such values, and the bytes that making them added."""
    # The first ones fill caches, and teach their class how many attributes its instances have.
    copies(make)
    gc.collect()
    tracemalloc.start()
    try:
        before = traced_bytes()
        value = copies(make)
        added = traced_bytes() - before
    finally:
        tracemalloc.stop()
    return heapwalk.measure(value), added


if __name__ == "__main__":
    from kinds import EXACT, HIDDEN

    gc.freeze()
    for name, make in (EXACT | HIDDEN).items():
        size, added = compare(make)
        print(f"{(size.bytes + size.external_bytes) / added:6.3f} {added:>10,} {name}", *size.gaps[:1], sep="  ")
