"""Measures, here and in a child, while a thread has the loader's lock and needs the interpreter's."""

import ctypes
import os
import signal
import sys
import threading
import time

import heapwalk

is_inside = threading.Event()


@ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_size_t, ctypes.c_void_p)
def on_library(*_):
    is_inside.set()
    time.sleep(0.3)
    return 1


threading.Thread(target=ctypes.CDLL(None).dl_iterate_phdr, args=(on_library, None)).start()
is_inside.wait()
sys.modules["as_if_imported"] = sys
child = os.fork()
# The limit only catches a hang.
signal.alarm(120)
assert heapwalk.measure([]).is_complete
if child == 0:
    os._exit(0)
assert os.waitpid(child, 0)[1] == 0
print("measured")
