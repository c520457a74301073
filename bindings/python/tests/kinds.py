"""Kinds of value. Each function makes one whose every object is new, from a number above 1,000."""

import array
import asyncio
import collections
import contextvars
import dataclasses
import datetime
import decimal
import fractions
import functools
import io
import ipaddress
import itertools
import json
import logging
import os
import pathlib
import queue
import random
import re
import sqlite3
import struct
import threading
import types
import uuid
import weakref
import xml.dom.minidom
import xml.etree.ElementTree
import zlib

import attrs
import numpy
import pandas
import pydantic


def text(number):
    return f"text number {number}"


def texts(number, count=20):
    return [f"{number} and {index}" for index in range(count)]


class Plain:
    def __init__(self, number):
        self.name, self.weight, self.tags = text(number), number / 3, [number + 1]

    def method(self):
        return self


class Opened(Plain):
    pass


class Slotted:
    __slots__ = ("name", "weight")

    def __init__(self, number):
        self.name, self.weight = text(number), number / 3


class Mixed(Slotted):
    def __init__(self, number):
        super().__init__(number)
        self.more = text(-number)


class Wide:
    def __init__(self, number):
        for name in WIDE_NAMES:
            setattr(self, name, number / 3)


class Liar(list):
    def __sizeof__(self):
        return 1


class Name(str):
    pass


class Count(int):
    pass


class Table(dict):
    pass


@dataclasses.dataclass
class Order:
    name: str
    prices: list


@dataclasses.dataclass(frozen=True, slots=True)
class FrozenOrder:
    name: str
    price: float


@attrs.define
class Attrs:
    name: str
    prices: list


@attrs.define(slots=False)
class AttrsWithDict:
    name: str
    price: float


class Model(pydantic.BaseModel):
    name: str
    prices: list[float]


class NestedModel(pydantic.BaseModel):
    inner: Model
    notes: dict[str, str]


@pydantic.dataclasses.dataclass
class PydanticOrder:
    name: str
    price: float


Point = collections.namedtuple("Point", "x y")
WIDE_NAMES = [f"attribute_{index}" for index in range(40)]
VARIABLE = contextvars.ContextVar("variable")
PATTERN = re.compile(r"(\w+) (\w+)")
LOOP = asyncio.new_event_loop()
RECORD = numpy.dtype([("x", "f8"), ("y", "i4")])


def changed(value, change):
    change(value)
    return value


def closure(number):
    captured = texts(number)
    return lambda: captured


def generator(number):
    held = texts(number)
    for item in held:  # noqa: UP028 (the iterator is on the frame's stack)
        yield item


@types.coroutine
def pause():
    yield


async def coroutine(number):
    held = texts(number)
    await pause()
    return held


async def asynchronous_generator(held):
    yield held


def fail(number):
    held = texts(number)
    raise ValueError(text(number), len(held))


def caught(number):
    try:
        fail(number)
    except ValueError as error:
        # This frame would lead to those of its callers.
        error.__traceback__ = error.__traceback__.tb_next
        return error


def cached(number, size):
    function = functools.lru_cache(size)(text)
    for argument in range(number, number + 50):
        function(argument + 0.5)
    return function


def chain(number):
    head = None
    for _ in range(200):
        head = [head, number / 3]
    return head


def weakly_known(number):
    value = Plain(number)
    return value, weakref.ref(value)


def frame(number):
    return pandas.DataFrame({"x": numpy.arange(2000.0) + number, "y": numpy.arange(2000)})


EXACT = {
    "ASCII string": text,
    "Latin-1 string": lambda n: f"café {n}",
    "wide string": lambda n: f"καφές {n}",
    "widest string": lambda n: f"🙂 {n}",
    "subclass of str": lambda n: Name(text(n)),
    "bytes": lambda n: text(n).encode(),
    "bytearray": lambda n: changed(bytearray(100), lambda value: value.extend(b"more")),
    "int": lambda n: n + 1,
    "large int": lambda n: int.from_bytes(b"\xff" * 300, "big"),
    "subclass of int": Count,
    "float": lambda n: n / 3,
    "complex": lambda n: complex(n, 1),
    "list": texts,
    "list whose __sizeof__ lies": lambda n: Liar(texts(n)),
    "nested lists": chain,
    "tuple": lambda n: tuple(texts(n)),
    "namedtuple": lambda n: Point(n / 3, text(n)),
    "struct sequence": lambda n: os.terminal_size((n + 1, n + 2)),
    "struct sequence with hidden items": lambda n: os.stat_result((n + 1,) * 10, {"st_blksize": text(n)}),
    "dict with str keys": lambda n: dict.fromkeys(texts(n)),
    "dict with other keys": lambda n: {n + index / 7: text(index) for index in range(200)},
    "dict with deleted keys": lambda n: changed(dict.fromkeys(texts(n)), lambda value: value.popitem()),
    "subclass of dict": lambda n: Table.fromkeys(texts(n)),
    "view of a dict": lambda n: dict.fromkeys(texts(n)).items(),
    "mappingproxy": lambda n: types.MappingProxyType(dict.fromkeys(texts(n))),
    "JSON document": lambda n: json.loads(json.dumps([{"name": text(n), "size": n / 3}] * 10)),
    "small set": lambda n: set(texts(n, 3)),
    "set with removed items": lambda n: changed(set(texts(n, 100)), lambda value: value.pop()),
    "frozenset": lambda n: frozenset(texts(n)),
    "deque": lambda n: collections.deque(texts(n, 150)),
    "defaultdict": lambda n: collections.defaultdict(list, dict.fromkeys(texts(n))),
    "OrderedDict": lambda n: collections.OrderedDict.fromkeys(texts(n)),
    "Counter": lambda n: collections.Counter(texts(n)),
    "ChainMap": lambda n: collections.ChainMap(dict.fromkeys(texts(n)), {}),
    "array": lambda n: changed(array.array("d", range(100)), lambda value: value.append(n)),
    "memoryview": lambda n: memoryview(bytes(n))[:10],
    "BytesIO": lambda n: changed(io.BytesIO(), lambda value: value.write(bytes(n))),
    "range": lambda n: range(n + 1, 2 * n),
    "slice": lambda n: slice(n / 3, n / 2),
    "instance": Plain,
    "instance whose __dict__ was asked for": lambda n: changed(Opened(n), vars),
    "instance with many attributes": Wide,
    "instance with slots": Slotted,
    "instance with slots and attributes": Mixed,
    "instance and a weak reference": weakly_known,
    "SimpleNamespace": lambda n: types.SimpleNamespace(name=text(n)),
    "dataclass": lambda n: Order(text(n), [n / 3]),
    "dataclass with slots": lambda n: FrozenOrder(text(n), n / 3),
    "closure": closure,
    "bound method": lambda n: Plain(n).method,
    "method of a list": lambda n: texts(n).append,
    "partial": lambda n: functools.partial(print, text(n), end=texts(n)),
    "lru_cache": lambda n: cached(n, 30),
    "unbounded lru_cache": lambda n: cached(n, None),
    "suspended generator": lambda n: changed(generator(n), next),
    "suspended coroutine": lambda n: changed(coroutine(n), lambda value: value.send(None)),
    "asynchronous generator": lambda n: asynchronous_generator(texts(n)),
    "iterators": lambda n: enumerate(zip(texts(n), map(str, texts(-n)), strict=True)),
    "itertools.chain": lambda n: itertools.chain(texts(n), texts(-n)),
    "exception": lambda n: OSError(n + 1, text(n)),
    "exception with its frames": caught,
    "future": lambda n: changed(LOOP.create_future(), lambda value: value.set_result(texts(n))),
    "context": lambda n: changed(contextvars.Context(), lambda value: value.run(VARIABLE.set, texts(n))),
    "date": datetime.date.fromordinal,
    "datetime": datetime.datetime.fromordinal,
    "datetime in a zone": lambda n: datetime.datetime.now(datetime.timezone(datetime.timedelta(seconds=n))),
    "Decimal": decimal.Decimal,
    "long Decimal": lambda n: decimal.Decimal("7" * 500),
    "Fraction": lambda n: fractions.Fraction(n + 1, 1_000_003),
    "UUID": lambda n: uuid.UUID(bytes=bytes(range(200, 216))),
    "IP address": lambda n: ipaddress.IPv4Address(n + 1),
    "path": lambda n: pathlib.PurePosixPath(text(n)),
    "match": lambda n: PATTERN.match(text(n)),
    "Struct": lambda n: struct.Struct(f"<{n}sid"),
    "Random": random.Random,
    "lock": lambda n: threading.Lock(),
    "Queue": lambda n: changed(queue.Queue(), lambda value: value.put(texts(n))),
    "log record": lambda n: logging.LogRecord("name", 20, "file.py", n + 1, text(n), tuple(texts(n)), None),
    "minidom document": lambda n: xml.dom.minidom.parseString(f"<a>{f'<b>{text(n)}</b>' * 20}</a>"),
    "ElementTree": lambda n: xml.etree.ElementTree.fromstring(f"<a>{f'<b>{text(n)}</b>' * 20}</a>"),
    "numpy array": lambda n: numpy.zeros(n),
    "numpy matrix": lambda n: numpy.ones((10, 10), "f4"),
    "small view of a numpy array": lambda n: numpy.zeros(10 * n)[:3],
    "numpy array over bytes": lambda n: numpy.frombuffer(bytes(n), "u1"),
    "numpy array of objects": lambda n: numpy.array(texts(n), object),
    "numpy array of records": lambda n: numpy.zeros(100, RECORD),
    "numpy array of fixed strings": lambda n: numpy.array(texts(n)),
    "numpy array of times": lambda n: numpy.zeros(20, "datetime64[ms]"),
    "numpy scalar": numpy.float32,
    "masked numpy array": lambda n: numpy.ma.masked_equal(numpy.arange(n), 3),
    "pandas series": lambda n: pandas.Series(numpy.arange(2000.0)),
    "pandas series of strings": lambda n: pandas.Series(texts(n, 200), dtype=object),
    "pandas series of times": lambda n: pandas.Series(pandas.date_range("2020-01-01", periods=2000)),
    "pandas data frame": frame,
    "attrs": lambda n: Attrs(text(n), [n / 3]),
    "attrs without slots": lambda n: AttrsWithDict(text(n), n / 3),
    "pydantic model": lambda n: Model(name=text(n), prices=[n / 3]),
    "nested pydantic model": lambda n: NestedModel(
        inner={"name": text(n), "prices": []}, notes={text(-n): "x"}
    ),
    "pydantic dataclass": lambda n: PydanticOrder(text(n), n / 3),
}

# These keep memory where only their own code knows.
HIDDEN = {
    "compressor": lambda n: zlib.compressobj(),
    "SQLite connection": lambda n: sqlite3.connect(":memory:"),
    "StringIO": lambda n: io.StringIO(text(n) * 100),
    "itertools.product": lambda n: itertools.product(texts(n), repeat=50),
    "numpy records with objects": lambda n: numpy.array([(word,) for word in texts(n)], [("x", object)]),
    "numpy array of any strings": lambda n: numpy.array(texts(n) * 5, numpy.dtypes.StringDType()),
    "pandas index that was searched": lambda n: changed(
        pandas.Index(texts(n, 200)), lambda index: "x" in index
    ),
}
