"""How many steps make a slice: short enough that a pause or Ctrl-C takes effect at once."""

import time

SLICE_SECONDS = 0.02
MOST_STEPS = 10**12


class Slicer:
    def __init__(self) -> None:
        self.steps, self._started = 4, 0.0

    def begin(self) -> None:
        self._started = time.perf_counter()

    def end(self, taken: int) -> None:
        """Size the next slice by how long this one's steps took."""
        rate = taken / (time.perf_counter() - self._started + 1e-9)
        self.steps = max(1, min(int(rate * SLICE_SECONDS), 8 * self.steps, MOST_STEPS))
