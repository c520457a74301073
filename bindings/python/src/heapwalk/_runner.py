"""`python -m heapwalk`: runs an unchanged script or module under a watcher."""

import argparse
import atexit
import builtins
import gc
import os
import re
import runpy
import sys
import tracemalloc
from importlib.machinery import SourceFileLoader
from types import ModuleType

from ._snapshots import Watcher, watch

_SECONDS = {"ms": 0.001, "": 1, "s": 1, "m": 60, "h": 3600}


def _duration(text: str) -> float:
    match = re.fullmatch(r"(\d+\.?\d*|\.\d+)(ms|s|m|h|)", text)
    if not match:
        raise argparse.ArgumentTypeError(f"{text!r} is no duration, such as 500ms, 10s, 5m or 1h")
    return float(match[1]) * _SECONDS[match[2]]


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="python -m heapwalk",
        usage="%(prog)s -o FILE [options] (SCRIPT | -m MODULE) [ARGUMENT ...]",
        description="Runs a program, and adds snapshots of its heap to FILE. Then ask `heapwalk leaks FILE`.",
    )
    add = parser.add_argument
    add("-o", "--output", metavar="FILE", required=True, help="the .heapwalk file")
    add("--every", metavar="DURATION", type=_duration, default=10.0, help="between snapshots (default: 10s)")
    add("--keep", metavar="COUNT", type=int, default=20, help="snapshots that the file keeps (default: 20)")
    add("--lines", action="store_true", help="start tracemalloc, for the lines that allocate")
    add("-m", dest="module", nargs=argparse.REMAINDER, help="run a module, as `python -m` does")
    add("script", nargs=argparse.REMAINDER, help="the script and its arguments")
    return parser


def _take_last_snapshot(watcher: Watcher, process: int) -> None:
    if os.getpid() == process:
        watcher._finish_at_exit()
        watcher._take_snapshot()


def _new_main_module() -> ModuleType:
    """It stays after the program's last line, for its threads and for the last snapshot."""
    module = sys.modules["__main__"] = ModuleType("__main__")
    vars(module)["__builtins__"] = builtins
    return module


def _run_script(path: str, source: bytes) -> None:
    module = _new_main_module()
    module.__file__ = os.path.abspath(path)
    module.__loader__ = SourceFileLoader("__main__", module.__file__)
    if not getattr(sys.flags, "safe_path", sys.flags.isolated):
        sys.path[0] = os.path.dirname(os.path.realpath(path))
    exec(compile(source, module.__file__, "exec", dont_inherit=True), vars(module))


def _run_module(name: str) -> None:
    _new_main_module()
    # The public `run_module` takes the module away again when it returns.
    runpy._run_module_as_main(name)  # type: ignore[attr-defined]


def main() -> None:
    parser = _parser()
    options = parser.parse_args()
    is_module = options.module is not None
    command = options.module + options.script if is_module else options.script
    command = command[1:] if command[:1] == ["--"] else command
    if not command:
        parser.error("name a script, or a module after -m")
    try:
        source = b""
        if not is_module:
            with open(command[0], "rb") as script:
                source = script.read()
        watcher = watch(options.output, every=options.every, keep=options.keep)
    except (OSError, ValueError) as error:
        parser.error(str(error))
    atexit.register(_take_last_snapshot, watcher, os.getpid())
    if options.lines:
        # Objects on the lists of free ones were allocated before, and would have no line.
        gc.collect()
        tracemalloc.start()
    sys.argv = command
    if is_module:
        _run_module(command[0])
    else:
        _run_script(command[0], source)
