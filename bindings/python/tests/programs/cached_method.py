import functools

import rounds


class Basket:
    def __init__(self, number):
        self.prices = [number / part for part in range(1, 30)]

    @functools.lru_cache(maxsize=100_000)  # noqa: B019 (this is the leak)
    def total(self):
        return sum(self.prices)


for number in rounds.numbers():
    Basket(number).total()
