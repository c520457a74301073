import collections
import ctypes
import functools
import sys
import tracemalloc
import types

import pytest

import heapwalk

from kinds import Mixed, Plain, Slotted, changed

BLOCK_BYTES = 123_456


def names_on_path(graph):
    (node,) = [node for node in graph.find(bytearray, 10**6) if node.bytes // 100 == BLOCK_BYTES // 100 + 1]
    return [step.name for step in node.path().steps]


def with_attribute(instance, name, block):
    setattr(instance, name, block)
    return instance


def suspended(upload):
    yield


def capturing(session):
    other = None
    return lambda: (other, session)


def raising(request):
    raise ValueError


def caught(block):
    try:
        raising([block])
    except ValueError as error:
        error.__traceback__ = error.__traceback__.tb_next
        del block
        return error


WITHOUT_DICT = [] if sys.version_info >= (3, 11) else ["__dict__"]
IN_FRAME = [] if sys.version_info >= (3, 11) else ["gi_frame"]
PATHS = {
    "attribute": (lambda block: with_attribute(Plain(0), "name", block), [*WITHOUT_DICT, "name"]),
    "attribute in a dict": (
        lambda block: changed(with_attribute(Plain(0), "é", block), vars),
        ["__dict__", "é"],
    ),
    "slot": (lambda block: with_attribute(Slotted(0), "weight", block), ["weight"]),
    "slot of a base": (lambda block: with_attribute(Mixed(0), "name", block), ["name"]),
    "namespace": (lambda block: types.SimpleNamespace(body=block), ["__dict__", "body"]),
    "string key": (lambda block: {"first": 1, "καφές": block}, ["['καφές']"]),
    "long key": (lambda block: {"x" * 1000: block}, [f"['{'x' * 80}...']"]),
    "integer key": (lambda block: {-(2**40): {7: block}}, [f"[{-(2**40)}]", "[7]"]),
    "other key": (lambda block: collections.OrderedDict({(1, 2): block}), ["[value]"]),
    "key itself": (lambda block: {with_attribute(Slotted(0), "name", block): 1}, ["[key]", "name"]),
    "index": (lambda block: [0, (0, 0, block)], ["[1]", "[2]"]),
    "local": (suspended, [*IN_FRAME, "upload"]),
    "closure": (capturing, ["__closure__", "session", "*"]),
    "traceback": (caught, ["__traceback__", "tb_frame", "request", "[0]"]),
    "member of a type in C": (lambda block: functools.partial(print, block), ["args", "[0]"]),
}


@pytest.mark.parametrize("kind", PATHS)
def test_edges_have_the_programs_names(kind):
    make, names = PATHS[kind]
    assert names_on_path(heapwalk.capture(make(bytearray(BLOCK_BYTES + 50)), name="it")) == ["it", *names]


def test_globals_and_locals_are_roots(monkeypatch):
    block = bytearray(BLOCK_BYTES + 50)
    (name,) = names_on_path(heapwalk.capture_heap())
    assert name == "test_globals_and_locals_are_roots().block"
    monkeypatch.setattr(sys.modules["kinds"], "kept", block, raising=False)
    del block
    assert names_on_path(heapwalk.capture_heap()) == ["kinds", "kept"]


def test_what_only_c_holds_is_a_root_and_garbage_is_not():
    held, garbage = [bytearray(BLOCK_BYTES + 50)], [bytearray(BLOCK_BYTES + 50)]
    garbage.append(garbage)
    address = id(held)
    ctypes.pythonapi.Py_IncRef(ctypes.c_void_p(address))
    del held, garbage
    try:
        assert names_on_path(heapwalk.capture_heap()) == ["(held from C)", "[0]"]
    finally:
        ctypes.pythonapi.Py_DecRef(ctypes.c_void_p(address))


def test_c_is_a_retainer_only_while_it_holds_a_reference():
    def retainers():
        return [edge.name for edge in heapwalk.capture_heap().node_of(holder[0]).retainers()]

    holder = [bytes(1000 + len(PATHS))]
    assert retainers() == ["[0]"]
    ctypes.pythonapi.Py_IncRef(ctypes.c_void_p(id(holder[0])))
    assert sorted(retainers()) == ["(held from C)", "[0]"]
    ctypes.pythonapi.Py_DecRef(ctypes.c_void_p(id(holder[0])))


def test_with_tracemalloc_nodes_have_their_lines():
    old = bytes(1000 + len(PATHS))
    tracemalloc.start(5)
    try:
        line, new = sys._getframe().f_lineno, [bytes(len(old)), Slotted.__new__(Mixed)]
        graph = heapwalk.capture([old, new])
    finally:
        tracemalloc.stop()
    assert [(node.file, node.line) for node in map(graph.node_of, new)] == [(__file__, line)] * 2
    assert graph.node_of(old).file is None
    assert heapwalk.capture(new).node_of(new[0]).file is None


def test_a_graph_answers_questions(file, ask):
    store = [with_attribute(Slotted(number), "name", bytes(1000 * number)) for number in (1, 2, 3)]
    graph = heapwalk.capture(store, name="store")
    rows = {row.type_name: row for row in graph.census()}
    assert (rows["kinds.Slotted"].count, rows["bytes"].bytes) == (3, 6000 + 3 * sys.getsizeof(b""))
    first, second = graph.top_retainers(2)
    assert (first, first.retained_bytes) == (graph.node_of(store), graph.size.bytes)
    assert str(second.path()) == "store -> list\n[2] -> kinds.Slotted"
    assert [edge.name for edge in second.edges() if not edge.target.is_static] == ["name", "weight"]
    assert graph.node_of(PATHS) is None
    graph.save(file)
    assert ask("summary", file)["snapshots"][0]["bytes"] == graph.size.bytes
    graph.draw(file.with_suffix(".svg"))
    assert "kinds.Slotted" in file.with_suffix(".svg").read_text()


def test_a_key_stays_text():
    value = {"\x1b[2J\0\ud800\n": bytes(100 + len(PATHS))}
    (node,) = heapwalk.capture(value).find(bytes)
    assert "\x1b" not in str(node.path())
    assert len(str(node.path()).splitlines()) == 2
    with pytest.raises(AssertionError) as failure:
        heapwalk.assert_size(value, 0)
    assert "\x1b" not in str(failure.value)
