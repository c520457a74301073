"""Two threads change a table for so many seconds. scripts/soak runs it under a watcher."""

import sys
import threading
import time

table: dict[int, list[str]] = {}
end = time.monotonic() + float(sys.argv[1])


def change() -> None:
    number = 0
    while time.monotonic() < end:
        table[number % 500] = [str(number + step) for step in range(10)]
        number += 1
        time.sleep(0.004)


other = threading.Thread(target=change)
other.start()
change()
other.join()
