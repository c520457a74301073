"""A shop that forgets its old carts, and never its receipts."""

import collections
import time


class Shop:
    def __init__(self) -> None:
        self.carts: collections.deque[list[int]] = collections.deque(maxlen=100)
        self.receipts: dict[int, str] = {}

    def check_out(self, order: int) -> None:
        self.carts.append(list(range(order, order + 20)))
        self.receipts[order] = f"Thank you for order {order}. " * 20


shop = Shop()
for order in range(3000):
    shop.check_out(order)
    time.sleep(0.001)
