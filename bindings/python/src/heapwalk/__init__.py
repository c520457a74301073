"""How big a value is, what keeps it alive, and what grew."""

from ._assertions import assert_baseline, assert_no_growth, assert_size
from ._graph import CensusRow, Edge, Graph, Node, Path, capture, capture_heap
from ._size import Size, measure, retained
from ._snapshots import Background, Watcher, snapshot, snapshot_in_background, watch

__all__ = [
    "Background",
    "CensusRow",
    "Edge",
    "Graph",
    "Node",
    "Path",
    "Size",
    "Watcher",
    "assert_baseline",
    "assert_no_growth",
    "assert_size",
    "capture",
    "capture_heap",
    "measure",
    "retained",
    "snapshot",
    "snapshot_in_background",
    "watch",
]
