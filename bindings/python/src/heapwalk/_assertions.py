"""Assertions for pytest and unittest. Each counts external bytes too, and fails on a gap."""

import os
from collections.abc import Callable

from . import _native
from ._arguments import File, Types, count, type_names

# pytest and unittest leave this module's frames out of a failure's traceback.
__tracebackhide__ = True
__unittest = True

_MOST_PERCENT = 2**31 - 1


def assert_size(value: object, at_most: int, *, name: str = "value", skip: Types = ()) -> None:
    """Fails if `value` takes more bytes than `at_most`, and then names the heaviest paths."""
    most = count("at_most", at_most)
    _native.check_size(_native.capture(value, name, type_names(skip)), name, most)


def assert_baseline(
    value: object,
    path: File,
    *,
    tolerance: int = 0,
    tight: bool = False,
    name: str = "value",
    skip: Types = (),
) -> None:
    """Fails if `value` has outgrown the size in the file at `path` by more than `tolerance` percent.

    With `tight`, it may not have shrunk by more either. `HEAPWALK_UPDATE=1` writes the file instead.
    """
    percent = min(count("tolerance", tolerance), _MOST_PERCENT)
    graph = _native.capture(value, name, type_names(skip))
    _native.check_baseline(graph, name, os.fsencode(path), percent, tight)


def assert_no_growth(
    value: object,
    step: Callable[[int], object],
    *,
    warm_up: int = 1000,
    steps: int = 15_000,
    name: str = "value",
    skip: Types = (),
) -> None:
    """Calls `step` with 0, 1, 2 and so on, and fails if `value` keeps growing after the warm-up."""
    growth = _native.new_growth(name, count("warm_up", warm_up), count("steps", steps))
    skipped, done = type_names(skip), 0
    while more := _native.add_reading(growth, _native.capture(value, name, skipped)):
        for number in range(done, done + more):
            step(number)
        done += more
