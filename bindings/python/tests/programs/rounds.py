"""Repeats a program's work, with a snapshot after each round. The file is the first argument."""

import sys

import heapwalk

ROUNDS, STEPS = 4, 200


def numbers():
    for done in range(ROUNDS):
        yield from range(done * STEPS, (done + 1) * STEPS)
        heapwalk.snapshot(sys.argv[1])
