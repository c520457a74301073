import collections
import re
import sys
import zlib

import numpy
import pytest

import heapwalk


class Store:
    def __init__(self):
        self.receipts = []
        self.recent = collections.deque(maxlen=50)
        self.by_owner = {}


def failure_of(assertion, *arguments, **options):
    with pytest.raises(AssertionError) as failure:
        assertion(*arguments, **options)
    return str(failure.value)


def test_a_limit_is_exact_and_a_failure_names_the_heaviest_paths():
    store = Store()
    store.receipts += [bytes(1000 + number) for number in range(10)]
    store.by_owner["images"] = numpy.zeros(1000)
    size = heapwalk.measure(store)
    total = size.bytes + size.external_bytes
    heapwalk.assert_size(store, total)
    lines = failure_of(heapwalk.assert_size, store, total - 1, name="store").splitlines()
    assert lines[0] == f"`store` takes {total:,} bytes, and the limit is at most {total - 1:,} bytes"
    assert lines[2].split() == [f"{sum(map(sys.getsizeof, store.receipts)):,}", ".receipts[]:", "bytes"]
    assert re.fullmatch(r" +8,\d\d\d  \.by_owner\['images'\]: numpy\.ndarray", lines[3])
    assert lines[-1] == f"to accept: change the limit to {total}"


def test_a_gap_fails_until_its_type_is_skipped():
    value = [zlib.compressobj()]
    message = failure_of(heapwalk.assert_size, value, 10**9)
    assert "of zlib.Compress" in message
    assert message.endswith("leave that type out with `skip=[...]`")
    heapwalk.assert_size(value, 100, skip=["zlib.Compress"])


def test_a_baseline_is_written_and_then_kept_to(tmp_path, monkeypatch):
    store, path = Store(), tmp_path / "store.size"
    monkeypatch.delenv("CI", raising=False)
    monkeypatch.delenv("HEAPWALK_UPDATE", raising=False)
    assert "has no baseline yet" in failure_of(heapwalk.assert_baseline, store, path)
    with monkeypatch.context() as updating:
        updating.setenv("HEAPWALK_UPDATE", "1")
        heapwalk.assert_baseline(store, path)
    heapwalk.assert_baseline(store, path, tight=True)
    store.receipts.append(numpy.zeros(100))
    message = failure_of(heapwalk.assert_baseline, store, path, tolerance=5)
    assert re.search(r"what grew:\n +\+9\d\d  \.receipts\[\]: numpy.ndarray \(new\)", message)
    (needed,) = re.findall(r"`tolerance=(\d+)`", message)
    heapwalk.assert_baseline(store, path, tolerance=int(needed))
    assert "too loose" in failure_of(heapwalk.assert_baseline, [], path, tight=True)


def test_what_is_bounded_passes_and_what_grows_is_named():
    store, numbers = Store(), []

    def bounded(number):
        numbers.append(number)
        store.recent.append(f"request {number}")

    def leaking(number):
        bounded(number)
        store.by_owner[f"owner {number}"] = bytes(100 + number % 2)

    heapwalk.assert_no_growth(store, bounded, warm_up=100, steps=1500)
    assert numbers == list(range(1600))
    message = failure_of(heapwalk.assert_no_growth, store, leaking, warm_up=100, steps=1500)
    assert re.search(
        r"what kept growing:\n +\+[\d,]+  \.by_owner\[\]: bytes \(133.5 for each step\)", message
    )
    assert ".recent" not in message
    assert message.endswith("`warm_up=1600`")


def test_unittest_sees_a_failure_and_not_an_error(python, tmp_path):
    (tmp_path / "test_it.py").write_text(
        "import unittest, heapwalk\n"
        "class Test(unittest.TestCase):\n"
        "    def test(self): heapwalk.assert_size([bytes(1000)], 10)\n"
    )
    output = python("-m", "unittest", "test_it", status=1).stderr
    assert "FAILED (failures=1)" in output
    assert "1,033  []: bytes" in output


@pytest.mark.parametrize(
    ("call", "error", "cause"),
    [
        (lambda: heapwalk.assert_size([], -1), ValueError, "`at_most` must be at least 0"),
        (lambda: heapwalk.assert_size([], "1 MB"), TypeError, "`at_most` must be an integer"),
        (lambda: heapwalk.assert_no_growth([], print, steps=1), ValueError, "from 8 to"),
        (lambda: heapwalk.measure([], skip="list"), TypeError, "`skip` takes a list"),
        (lambda: heapwalk.measure([], skip=[3]), TypeError, "expected a class or its name"),
        (lambda: heapwalk.capture([]).top_retainers(-1), ValueError, "`limit` must be at least 0"),
    ],
)
def test_a_wrong_argument_is_named(call, error, cause):
    with pytest.raises(error, match=cause):
        call()
