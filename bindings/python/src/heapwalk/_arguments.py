"""Checks and converts what the public functions are given."""

import operator
import os
import sys
from collections.abc import Iterable
from types import AsyncGeneratorType, CoroutineType, FrameType, GeneratorType
from typing import TypeAlias

File: TypeAlias = str | bytes | os.PathLike[str] | os.PathLike[bytes]
Types: TypeAlias = Iterable[type | str]


def type_name(kind: type | str) -> str:
    """The name that a graph has for a class."""
    if isinstance(kind, str):
        return kind
    if not isinstance(kind, type):
        raise TypeError(f"expected a class or its name, and got an object of {type(kind).__qualname__}")
    if kind in (AsyncGeneratorType, CoroutineType, FrameType, GeneratorType):
        raise ValueError(f"each of these goes by its function, so give a name such as '{kind.__name__} NAME'")
    return kind.__qualname__ if kind.__module__ == "builtins" else f"{kind.__module__}.{kind.__qualname__}"


def type_names(skip: Types) -> tuple[str, ...]:
    if isinstance(skip, str | type):
        raise TypeError("`skip` takes a list of classes or names, even of one")
    return tuple(map(type_name, skip))


def count(name: str, number: int, *, least: int = 0) -> int:
    if not hasattr(number, "__index__"):
        raise TypeError(f"`{name}` must be an integer, and is {number!r}")
    if number < least:
        raise ValueError(f"`{name}` must be at least {least}, and is {number}")
    return min(operator.index(number), sys.maxsize)


def milliseconds(name: str, seconds: float) -> int:
    if not seconds > 0:
        raise ValueError(f"`{name}` must be a number of seconds above 0, and is {seconds}")
    return max(1, int(min(1000 * seconds, sys.maxsize)))
