"""Times `measure` beside one collection and the peers, and holds each to tracemalloc.

It needs the packages of tests/requirements.txt, and pympler, objsize and guppy3.
"""

import ctypes
import gc
import pathlib
import re
import sys
import time
from importlib.metadata import version

import guppy
import objsize
from pympler import asizeof

import heapwalk

HEAPY = guppy.hpy()
PEERS = {
    "guppy3": lambda value: HEAPY.iso(value).domisize,
    "objsize": objsize.get_deep_size,
    "Pympler": asizeof.asizeof,
}


class Order:
    def __init__(self, number):
        self.name, self.price, self.tags = f"order {number}", number / 3, [number + 1000]


HEAPS = {
    "records": lambda: {
        f"key {number}": {
            "name": f"name {number}",
            "scores": [number / 3, number / 7],
            "at": (number + 1000,),
        }
        for number in range(125_000)
    },
    "instances": lambda: [Order(number) for number in range(200_000)],
    "strings": lambda: [f"text {number}" for number in range(1_000_000)],
}


def seconds(work, *arguments, runs=7):
    """The least processor time."""

    def once():
        start = time.process_time()
        work(*arguments)
        return time.process_time() - start

    return min(once() for _ in range(runs))


def status(name):
    return 1024 * int(re.findall(rf"{name}:\s*(\d+)", pathlib.Path("/proc/self/status").read_text())[0])


def scratch_bytes(value):
    """By how much the first walk raises the resident set's peak."""
    heapwalk.measure([{}])
    ctypes.CDLL(None).malloc_trim(0)
    pathlib.Path("/proc/self/clear_refs").write_text("5")
    before = status("VmRSS")
    heapwalk.measure(value)
    return status("VmHWM") - before


def compare_speed(name, value):
    scratch, size = scratch_bytes(value), heapwalk.measure(value)
    ours, collection = seconds(heapwalk.measure, value), seconds(gc.collect)
    print(f"{name}: {size.objects:,} objects, {size.bytes / 1e6:.0f} MB, scratch {scratch / size.bytes:.1%}")
    print(f"  measure {1000 * ours:.0f} ms, which is {ours / collection:.2f} collections")
    others = {"retained": heapwalk.retained, "capture": heapwalk.capture} | PEERS
    print(
        " ", ", ".join(f"{name} {seconds(work, value, runs=2) / ours:.1f}x" for name, work in others.items())
    )


def compare_exactness():
    sys.path.append(str(pathlib.Path(__file__).parents[1] / "tests"))
    from kinds import EXACT
    from oracle import many, total

    gc.freeze()
    for name, measure in ({"heapwalk": lambda value: total(heapwalk.measure(value))} | PEERS).items():
        right = 0
        for make in EXACT.values():
            # Each gets new values, since the peers make dicts and frames in them.
            values, added = many(make)
            try:
                right += abs(measure(values) / added - 1) <= 0.02
            except (TypeError, ValueError, RecursionError):
                continue
        print(f"{name} is within 2% on {right} of {len(EXACT)} kinds")


print(sys.version.split()[0], *(f"{name} {version(name)}" for name in PEERS), sep=", ")
# A collection then looks at little but the value.
gc.collect()
gc.freeze()
for name, make in HEAPS.items():
    compare_speed(name, make())
compare_exactness()
