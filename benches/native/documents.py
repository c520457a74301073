"""A real program that allocates much. Prints its seconds of processor time, and its most kilobytes."""

import json
import time

start = time.process_time()
for _ in range(2):
    orders = [{"id": n, "name": f"order {n}", "lines": [n * 0.5, str(n), None]} for n in range(100_000)]
    assert json.loads(json.dumps(orders)) == orders
with open("/proc/self/status") as status:
    peak = next(line.split()[1] for line in status if line.startswith("VmHWM"))
print("figures", time.process_time() - start, peak)
