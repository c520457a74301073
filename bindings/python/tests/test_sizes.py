import functools
import gc
import itertools
import mmap
import os
import sys
import threading
import types
import weakref

import numpy
import pytest

import heapwalk

from kinds import EXACT, HIDDEN, Plain, changed, generator, texts
from oracle import many, total, traced


@pytest.mark.parametrize("kind", EXACT)
def test_a_size_is_within_two_percent_of_tracemalloc(kind):
    values, added = many(EXACT[kind])
    size = heapwalk.measure(values)
    assert size.gaps == ()
    assert size.is_complete
    assert total(size) == pytest.approx(added, rel=0.02)
    # This is right only if each counted reference was found, and none twice.
    assert total(heapwalk.retained(values)) == pytest.approx(added, rel=0.02)
    assert total(heapwalk.capture(values).size) == total(size)


@pytest.mark.parametrize("kind", HIDDEN)
def test_hidden_memory_is_a_gap(kind):
    size = heapwalk.measure(HIDDEN[kind](2000))
    assert not size.is_complete
    assert size.gaps[0].startswith("unknown size")
    assert "incomplete" in str(size)


def test_a_gap_names_the_type_that_can_be_skipped():
    value = [HIDDEN["SQLite connection"](0)]
    assert "of sqlite3.Connection" in heapwalk.measure(value).gaps[0]
    for skipped in type(value[0]), "Connection":
        size = heapwalk.measure(value, skip=[skipped])
        assert (size.is_complete, size.bytes) == (True, sys.getsizeof(value))
    value[0].close()


def test_what_is_shared_counts_once():
    block = bytes(1000)
    value = [block, block, (block,)]
    value.append(value)
    size = heapwalk.measure(value)
    assert (size.objects, size.bytes) == (3, sum(map(sys.getsizeof, [value, block, value[2]])))


def test_depth_needs_no_stack():
    def nested(_):
        return functools.reduce(lambda inner, _: [inner], range(200_000), [])

    value, added = traced(nested, 1)
    assert heapwalk.measure(value).bytes == pytest.approx(added, rel=0.001)


def test_statics_are_totalled_apart_and_not_entered():
    statics = [os, Plain, texts.__code__, vars(os), None, 7]
    size = heapwalk.measure(statics)
    assert (size.objects, size.bytes) == (1, sys.getsizeof(statics))
    assert size.static_bytes > sys.getsizeof(vars(os)) + sys.getsizeof(Plain)
    assert any("module os" in skip for skip in size.skips)


def test_a_function_does_not_count_its_globals():
    scope = {"large": bytes(1_000_000)}
    assert heapwalk.measure(eval("lambda: large", scope)).bytes < 1000
    assert heapwalk.measure(texts).bytes < 1000


def test_a_copy_of_globals_is_an_ordinary_dict():
    copy = dict(vars(types.ModuleType("module")), large=bytes(1_000_000))
    assert heapwalk.measure([copy]).bytes > 1_000_000


def test_a_static_root_is_entered_but_no_other(monkeypatch):
    module, other = types.ModuleType("module"), types.ModuleType("other")
    base = type("Base", (), {"large": bytes(5_000_000)})
    module.cache, module.other, module.Base, other.large = bytes(1_000_000), other, base, bytes(5_000_000)
    monkeypatch.setitem(sys.modules, "module", module)
    monkeypatch.setitem(sys.modules, "other", other)
    for root in module, vars(module), type("Derived", (base,), {"cache": module.cache}):
        assert 1_000_000 < heapwalk.measure(root).bytes < 1_010_000


def test_weak_references_and_running_frames_are_not_followed():
    large = Plain(0)
    large.block = bytes(1_000_000)
    for value in weakref.ref(large), weakref.proxy(large), sys._getframe():
        size = heapwalk.measure([value])
        assert size.is_complete
        assert size.bytes < 10_000


def test_a_running_generator_has_its_variables():
    def measuring():
        held = bytes(1_000_000)
        yield heapwalk.measure(running), held

    running = measuring()
    # In 3.10 its frame is an object, which is skipped as any that is running.
    assert (next(running)[0].bytes > 1_000_000) == (sys.version_info >= (3, 11))


def test_a_finished_generator_holds_nothing():
    assert heapwalk.measure(changed(generator(2000), list)).bytes < 600


def test_data_outside_the_heap_is_external_and_counts_once():
    whole = numpy.zeros(1 << 20, "u1")
    with mmap.mmap(-1, 1 << 16) as mapped:
        size = heapwalk.measure([whole[:1], whole[1:], memoryview(whole), mapped])
    assert size.external_bytes == (1 << 20) + (1 << 16)
    assert size.bytes < 2000


def test_the_dict_of_an_instance_has_its_values():
    instance = Plain(0)
    instance.block = bytes(1_000_000)
    assert heapwalk.measure(vars(instance)).bytes > 1_000_000


def test_a_thread_local_has_its_variables():
    local = threading.local()
    local.block = bytes(1_000_000)
    size = heapwalk.measure(local)
    assert (size.gaps, size.bytes // 100_000) == ((), 10)


def test_retained_leaves_out_what_others_hold():
    shared = [bytes(1_000_000)]
    value = {"own": bytes(300_000), "shared": shared, "behind": shared[0]}
    value["cycle"] = [value]
    assert 300_000 < heapwalk.retained(value).bytes < 301_000
    del shared
    assert 1_300_000 < heapwalk.retained(value).bytes < 1_301_000


def test_a_list_that_is_being_sorted_is_a_gap():
    value, sizes = texts(0), []
    value.sort(key=lambda _: sizes.append(heapwalk.measure(value)) or 0)
    assert (sizes[0].is_complete, sizes[0].bytes) == (False, sys.getsizeof([]))


def test_what_a_block_held_before_is_not_counted():
    documents = [str(number) * 100_000 for number in range(10)]
    for length in range(50, 70):
        freed = [[documents[index % 10] for index in range(length)][:] for _ in range(2)]
        del freed
        first, second = itertools.tee(iter([1]))
        next(first)
        size = heapwalk.measure(second)
        assert size.is_complete
        assert size.bytes < 2000


def test_padding_that_reads_as_an_address_is_no_gap(python, programs, monkeypatch):
    monkeypatch.setenv("PYTHONMALLOC", "debug")
    monkeypatch.setenv("PYTHONPATH", str(programs.parent), prepend=os.pathsep)
    *gaps, words = python(programs / "stale_padding.py").stdout.splitlines()
    assert gaps == []
    assert int(words) > 10


def test_generators_are_asked_for_by_their_function():
    def numbers():
        yield 1

    graph = heapwalk.capture([numbers()])
    with pytest.raises(ValueError, match="'generator NAME'"):
        graph.find(types.GeneratorType)


def test_every_object_of_this_process_can_be_read():
    gc.unfreeze()
    size = heapwalk.measure(gc.get_objects())
    assert size.objects > 100_000
    assert [gap for gap in size.gaps if not gap.startswith("unknown size")] == []
