"""Walks while other threads change all that is walked. The arguments are a file and a number of rounds."""

import asyncio
import collections
import functools
import hashlib
import sys
import threading

import heapwalk

file, rounds = sys.argv[1], int(sys.argv[2]) if sys.argv[2:] else 40
shared = {"list": [], "dict": {}, "set": set(), "queue": collections.deque(maxlen=300)}
shared["order"] = collections.OrderedDict()
untouched = [[number / 3, f"text {number}"] for number in range(300)]
is_done = False


class Mortal:
    def __del__(self):
        # It lets go of the interpreter's lock, in the middle of whatever freed it.
        hashlib.sha256(bytes(4096))


@functools.lru_cache(50)
def square(number):
    return [number * number, Mortal()]


def count_up(mortal):
    yield from (mortal for _ in range(3))


def change_containers(number):
    shared["list"].append(Mortal())
    shared["list"].sort(key=lambda item: -id(item))
    shared["dict"][f"key {number}"] = shared["order"][number] = square(number % 70)
    shared["set"].add((number, Mortal()))
    if number % 100 == 0:
        for name in "list", "dict", "set", "order":
            shared[name].clear()


def change_frames(number):
    shared["generator"] = generator = count_up(Mortal())
    try:
        raise ValueError(list(generator), number)
    except ValueError as error:
        shared["queue"].append(error)


def change_classes(number):
    instance = type("Passing", (Mortal,), {})()
    instance.number = number
    shared["instance"] = instance, vars(instance)


def run_tasks(number):
    async def main():
        shared["task"] = asyncio.create_task(asyncio.sleep(0, Mortal()))
        await shared["task"]

    thread = threading.Thread(target=asyncio.run, args=(main(),))
    thread.start()
    thread.join()


def repeat(change):
    number = 0
    while not is_done:
        change(number := number + 1)


def counts():
    return [sys.getrefcount(part) for row in untouched for part in (row, *row)]


def check(size):
    faults = [gap for gap in size.gaps if not gap.startswith("unknown size")]
    assert faults == [], faults


sys.setswitchinterval(1e-5)
before, value = counts(), [shared, untouched, square]
changes = change_containers, change_frames, change_classes, run_tasks
threads = [threading.Thread(target=repeat, args=(change,), daemon=True) for change in changes]
for thread in threads:
    thread.start()
for done in range(rounds):
    check(heapwalk.measure(value))
    check(heapwalk.retained(value))
    check(heapwalk.capture(value).size)
    if done % 20 == 0:
        check(heapwalk.capture_heap().size)
        heapwalk.snapshot_in_background(file).wait()
is_done = True
for thread in threads:
    thread.join()
assert counts() == before
print("no count changed")
