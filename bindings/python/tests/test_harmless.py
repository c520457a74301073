"""A walk runs none of the program's code, and changes nothing."""

import gc
import sys
import tracemalloc

import pytest

import heapwalk

from kinds import EXACT, changed, generator
from oracle import traced_bytes

WALKS = [heapwalk.measure, heapwalk.retained, heapwalk.capture]


def test_no_method_of_the_value_runs():
    calls = []
    names = ["__sizeof__", "__len__", "__iter__", "__repr__", "__str__", "__eq__", "__getattribute__", "keys"]
    spies = {name: lambda *_, name=name: calls.append(name) for name in names}
    spies |= {"__hash__": lambda _: calls.append("__hash__") or 1, "__dict__": property(calls.append)}
    classes = [type("Spy", (base,), spies) for base in (object, list, dict, str, int)]
    value = [{spy(): spy()} for spy in classes]
    calls.clear()
    assert heapwalk.measure(value).objects == heapwalk.capture(value).size.objects == 16
    assert heapwalk.retained(value).objects == 16
    assert calls == []


def test_nothing_is_made_or_resized_and_no_count_changes():
    class Fresh:
        def __init__(self):
            self.name = "attributes without a dict"

    def counts():
        return list(map(sys.getrefcount, parts))

    value = [make(2000) for make in EXACT.values()]
    parts = value + gc.get_referents(*value)
    value += [Fresh() for _ in range(100)] + [changed(generator(2000), next) for _ in range(100)]
    for walk in WALKS:
        walk([])
    tracemalloc.start()
    try:
        # The oracle's own loop touches small integers and `None`, which have counts before 3.12.
        parts = [part for part in parts if sys.getrefcount(part) < 20]
        gc.collect()
        before, bytes_before = counts(), traced_bytes()
        for walk in WALKS:
            walk(value)
        # Less than the smallest dict for each instance.
        assert traced_bytes() - bytes_before < 100 * 10
        assert counts() == before
    finally:
        tracemalloc.stop()


def test_a_graph_keeps_nothing_alive():
    value = [bytes(100)]
    before = sys.getrefcount(value)
    graph = heapwalk.capture(value)
    assert sys.getrefcount(value) == before
    value.clear()
    assert graph.size.objects == 2


def test_beside_busy_threads(python, programs, file):
    assert python(programs / "busy_threads.py", file).stdout == "no count changed\n"


def test_with_little_memory_left(python, programs):
    outcomes = set(python(programs / "little_memory.py").stdout.splitlines())
    assert {"complete", "out of memory"} <= outcomes <= {"complete", "out of memory", "MemoryError"}


@pytest.mark.parametrize("allocator", ["malloc", "debug"])
def test_under_other_allocators(python, monkeypatch, allocator):
    monkeypatch.setenv("PYTHONMALLOC", allocator)
    program = "from heapwalk import *; print(measure({1.5: [b'xy']}).objects, capture_heap().size.objects)"
    of_value, of_heap = map(int, python("-X", "faulthandler", "-c", program).stdout.split())
    assert of_value == 4
    assert of_heap > 10_000


def test_it_does_not_deadlock_with_a_thread_that_lists_libraries(python, programs):
    assert "measured" in python(programs / "listing_libraries.py").stdout
