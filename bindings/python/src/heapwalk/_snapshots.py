"""Snapshots of the whole heap: at once, in the background, and by a watcher."""

from __future__ import annotations

import atexit
import os
import sys
import threading
import time
from typing import NamedTuple

from . import _native
from ._arguments import File, count, milliseconds

_TEN_MINUTES = 600.0
_MOST_INT = 2**31 - 1
_MILLISECONDS_TO_NOTICE_A_STOP = 100


class Plan(NamedTuple):
    """Times are milliseconds. A number that is 0 is not set."""

    path: bytes
    name: str
    deadline: int
    keep: int = 0
    signal: int = 0
    every: int = 0
    memory_limit: int = 0


def _plan(path: File, name: str, deadline: float) -> Plan:
    # The program may change its directory before a snapshot is due.
    return Plan(os.path.abspath(os.fsencode(path)), name, milliseconds("deadline", deadline))


def snapshot(path: File) -> None:
    """Adds the whole heap to a `.heapwalk` file. Other threads wait for the walk, but not for the file."""
    file = os.fsencode(path)
    _native.append(_native.capture_heap(), file)


class Background:
    """A snapshot that a child process is taking. If this is dropped, nobody hears of its failure."""

    def __init__(self, plan: Plan) -> None:
        self._child = _native.start_snapshot(plan, False)

    @property
    def is_finished(self) -> bool:
        return _native.is_finished(self._child)

    def wait(self) -> None:
        """Returns once the snapshot is in the file, or raises `OSError` to say why it is not."""
        # Unlike the wait below, a sleep can be interrupted.
        while not self.is_finished:
            time.sleep(0.01)
        _native.wait_for(self._child)


def snapshot_in_background(path: File, *, name: str = "", deadline: float = _TEN_MINUTES) -> Background:
    """As `snapshot`, but the program pauses only to fork. A child that takes `deadline` seconds is ended."""
    return Background(_plan(path, name, deadline))


class Watcher:
    """A thread that takes snapshots in the background. It runs until `stop`, or until the program ends."""

    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._failure: Exception | None = None
        self._is_stopping = self._is_at_exit = False
        schedule = _native.new_schedule(plan)
        self._thread = threading.Thread(target=self._run, args=(schedule,), name="heapwalk", daemon=True)
        self._thread.start()
        atexit.register(self._finish_at_exit)

    def _run(self, schedule: _native.Schedule) -> None:
        is_last_look = False
        while not is_last_look:
            # One that became due before the stop is still taken.
            is_last_look = self._is_stopping
            if _native.becomes_due(schedule, 0 if is_last_look else _MILLISECONDS_TO_NOTICE_A_STOP):
                self._take_snapshot()

    def _take_snapshot(self) -> None:
        try:
            _native.wait_for(_native.start_snapshot(self._plan, self._is_at_exit))
        except (OSError, MemoryError, RuntimeError) as failure:
            self._failure = self._failure or failure.with_traceback(None)
            print(f"heapwalk: {failure}", file=sys.stderr)

    def _finish(self) -> None:
        self._is_stopping = True
        self._thread.join()

    def _finish_at_exit(self) -> None:
        # The program's local variables are gone by now, and `heapwalk leaks` must know that.
        self._is_at_exit = True
        self._finish()

    def stop(self) -> None:
        """Waits for a snapshot that is being taken, and raises the first failure that the watcher met."""
        atexit.unregister(self._finish_at_exit)
        self._finish()
        if self._failure:
            raise self._failure

    def __enter__(self) -> Watcher:
        return self

    def __exit__(self, *exception: object) -> None:
        self.stop()


def watch(
    path: File,
    *,
    every: float = _TEN_MINUTES,
    memory_limit: int | None = None,
    on_signal: int | None = None,
    keep: int = 20,
    name: str = "",
    deadline: float = _TEN_MINUTES,
) -> Watcher:
    """Takes a snapshot now, then `every` so many seconds, and as memory nears the container's limit.

    One is also due as the resident set passes 50, 60, 70, 80 and 90% of `memory_limit` bytes, and
    `on_signal`. The file keeps `keep` of them. Failures are written to standard error.
    """
    return Watcher(
        _plan(path, name, deadline)._replace(
            keep=min(count("keep", keep, least=2), _MOST_INT),
            signal=0 if on_signal is None else min(count("on_signal", on_signal, least=1), _MOST_INT),
            every=milliseconds("every", every),
            memory_limit=0 if memory_limit is None else count("memory_limit", memory_limit, least=1),
        )
    )
