"""The last few seconds of a stream."""

from collections import deque

import numpy as np

from kws.arrays import Floats
from kws.frontend import RATE_HZ

KEPT_S = 3.0  # before the newest block, however long that is


class Recent:
    def __init__(self) -> None:
        self._blocks: deque[Floats] = deque([np.zeros(0, np.float32)])
        self._start = self.end = 0  # positions in the stream, in samples

    def add(self, samples: Floats) -> None:
        while self._start + len(self._blocks[0]) < self.end - KEPT_S * RATE_HZ:
            self._start += len(self._blocks.popleft())
        if len(samples):
            self._blocks.append(samples.copy())  # the source may reuse its buffer
            self.end += len(samples)

    def between(self, start: int, end: int) -> Floats:
        """As much of that span as is held."""
        held = np.concatenate(self._blocks)
        return held[max(0, start - self._start) : max(0, end - self._start)]
