"""How big a value is."""

from dataclasses import dataclass, field

from . import _native
from ._arguments import Types, type_names


@dataclass(frozen=True, slots=True)
class Size:
    """The totals of a walk, which counts each object once."""

    bytes: int
    """What the objects asked of Python's allocators, with their headers and spare room."""
    external_bytes: int
    """Memory elsewhere that they own: the data of numpy arrays, and mapped files."""
    objects: int
    static_bytes: int
    """The modules, classes, code and immortal objects that were met, without what those hold."""
    is_complete: bool
    """False if something could not be sized. The numbers are then too small."""
    gaps: tuple[str, ...]
    """The first things that could not be sized, each with the type that holds it."""
    skips: tuple[str, ...] = field(repr=False)
    """The largest things that were left out on purpose."""
    _text: str = field(repr=False)

    def __str__(self) -> str:
        return self._text


def measure(value: object, *, skip: Types = ()) -> Size:
    """The size of `value` and of all that it reaches, but for objects of the types in `skip`.

    It runs none of the value's code and changes nothing in it. Other threads wait meanwhile.
    """
    return Size(*_native.measure(value, "value", type_names(skip)))


def retained(value: object, *, skip: Types = ()) -> Size:
    """What would be freed if every reference to `value` vanished: its size, less what others hold too."""
    return Size(*_native.retained(value, "value", type_names(skip)))
