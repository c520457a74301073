"""What keeps a value alive: a copy of the heap's structure, and the questions to it."""

from __future__ import annotations

import os
from dataclasses import dataclass, field

from . import _native
from ._arguments import File, Types, count, type_name, type_names
from ._size import Size


@dataclass(frozen=True, slots=True)
class CensusRow:
    """The objects of one type."""

    type_name: str
    count: int
    bytes: int
    retained_bytes: int
    """What one or another of them keeps alive, each byte once."""


@dataclass(frozen=True, slots=True)
class Node:
    """An object, as it was during the capture."""

    _graph: _native.Graph = field(repr=False)
    id: int
    type_name: str
    bytes: int
    external_bytes: int
    retained_bytes: int
    """The bytes that the graph's roots reach only through it."""
    is_static: bool
    file: str | None
    """Where it was allocated, if tracemalloc was on then and during the capture."""
    line: int

    def path(self) -> Path:
        """A shortest way to it from a root."""
        found = _native.path(self._graph, self.id)
        return Path(tuple(_edges(self._graph, found)), found[1])

    def edges(self, limit: int = 1000) -> list[Edge]:
        """The first of its references."""
        return _edges(self._graph, _native.edges(self._graph, self.id, count("limit", limit)))

    def retainers(self, limit: int = 1000) -> list[Edge]:
        """The first of the references to it."""
        return _edges(self._graph, _native.retainers(self._graph, self.id, count("limit", limit)))


@dataclass(frozen=True, slots=True)
class Edge:
    """A reference, named after its attribute, variable, key or index. That to a root has no source."""

    source: Node | None
    name: str
    target: Node


@dataclass(frozen=True, slots=True)
class Path:
    """The references that lead to a node, the root's first. A long run of like ones is one step."""

    steps: tuple[Edge, ...]
    _text: str = field(repr=False)

    def __str__(self) -> str:
        return self._text


def _edges(graph: _native.Graph, found: _native.Edges) -> list[Edge]:
    return [
        Edge(None if source is None else Node(graph, *source), name, Node(graph, *target))
        for source, name, target in found[0]
    ]


class Graph:
    """What `capture` and `capture_heap` give. It keeps no object alive."""

    __slots__ = ("_graph",)

    def __init__(self, graph: _native.Graph) -> None:
        self._graph = graph

    @property
    def size(self) -> Size:
        return Size(*_native.size(self._graph))

    def census(self) -> list[CensusRow]:
        """A row for each type, the one with the most bytes first."""
        return [CensusRow(*row) for row in _native.census(self._graph)]

    def top_retainers(self, limit: int = 10) -> list[Node]:
        """The nodes that keep the most alive."""
        return [
            Node(self._graph, *node) for node in _native.top_retainers(self._graph, count("limit", limit))
        ]

    def find(self, kind: type | str, limit: int = 1000) -> list[Node]:
        """The first nodes whose type has this name. A subclass has another."""
        found = _native.find(self._graph, type_name(kind), count("limit", limit))
        return [Node(self._graph, *node) for node in found]

    def node_of(self, value: object) -> Node | None:
        """The node of an object. It goes by `id`, so the object must be older than the graph."""
        node = _native.node_at(self._graph, value)
        return None if node is None else Node(self._graph, *node)

    def save(self, path: File) -> None:
        """Adds it to a `.heapwalk` file, for the `heapwalk` command."""
        _native.append(self._graph, os.fsencode(path))

    def draw(self, path: File) -> None:
        """Writes a flame graph of what retains what, as one SVG file."""
        _native.draw(self._graph, os.fsencode(path))


def capture(value: object, *, name: str = "value", skip: Types = ()) -> Graph:
    """The graph of what `measure` counts. Its paths begin with `name`."""
    return Graph(_native.capture(value, name, type_names(skip)))


def capture_heap() -> Graph:
    """The graph of the whole heap. Its roots are modules, local variables, and what C code holds."""
    return Graph(_native.capture_heap())
