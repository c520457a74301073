"""Makes an address of each word that an object left unset, as the block's last user may have.

Prints the gaps that follow, and then the number of words.
It needs PYTHONMALLOC=debug, which fills new blocks.
"""

import ctypes
import gc
import mmap
import types

import numpy

import heapwalk

from kinds import EXACT

UNSET = 0xCDCDCDCD
# Whatever the lower half of a word is, this upper half leads into readable memory.
region = mmap.mmap(-1, 8 << 30, mmap.MAP_PRIVATE, mmap.PROT_READ)
upper_half = (numpy.frombuffer(region, "u1").ctypes.data >> 32) + 1


def parts(value):
    found, pending = {}, [value]
    while pending:
        part = pending.pop()
        if id(part) not in found and not isinstance(part, type | types.ModuleType):
            found[id(part)] = part
            pending += gc.get_referents(part)
    return [part for part in found.values() if not isinstance(part, str | bytes | int)]


words = 0
for kind, make in EXACT.items():
    value = make(2000)
    for part in parts(value):
        halves = (ctypes.c_uint32 * (type(part).__basicsize__ // 4)).from_address(id(part))
        for index in range(1, len(halves), 2):
            if halves[index] == UNSET:
                halves[index], words = upper_half, words + 1
    for gap in heapwalk.measure(value).gaps:
        print(f"{kind}: {gap}")
print(words)
