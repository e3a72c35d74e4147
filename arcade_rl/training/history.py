"""Each episode's return, in bounded memory."""

import numpy as np

EXACT_EPISODES = 1_000_000


class History:
    """Exact up to a million episodes. Beyond, neighbours merge into blocks of 2, 4, 8, ... episodes."""

    def __init__(self, episodes: int = 0, sums: np.ndarray | None = None) -> None:
        self.episodes, self.block = episodes, 1
        while self._length() > EXACT_EPISODES:
            self.block *= 2
        self._sums = np.zeros(0) if sums is None else sums
        if self._sums.shape != (self._length(),) or self._sums.dtype != np.float64:
            raise ValueError("its history does not match its episode count")

    @property
    def sums(self) -> np.ndarray:
        return self._sums[: self._length()]

    def means(self) -> np.ndarray:
        means = self.sums / self.block
        if self.episodes % self.block:
            means[-1] = self.sums[-1] / (self.episodes % self.block)
        return means

    def extend(self, returns: np.ndarray) -> None:
        first = self.episodes
        self.episodes += len(returns)
        while self._length() > EXACT_EPISODES:
            self._sums = np.pad(self._sums, (0, len(self._sums) % 2)).reshape(-1, 2).sum(axis=1)
            self.block *= 2
        if self._length() > len(self._sums):
            self._sums = np.pad(self._sums, (0, min(2 * self._length(), EXACT_EPISODES) - len(self._sums)))
        np.add.at(self._sums, np.arange(first, self.episodes) // self.block, returns)

    def _length(self) -> int:
        return -(-self.episodes // self.block)
