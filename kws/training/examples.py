"""Windows with their labels, before any background or microphone."""

from typing import NamedTuple

import numpy as np

from kws.arrays import Floats, Indices, Reals

NO_WORD = -1
ROOM_FRAMES = 4  # any less beside a word shows neither speech nor a pause


class Examples(NamedTuple):
    """As `Batch`, in mel power."""

    power: Floats
    labels: Indices
    certainties: Floats
    words: Indices

    @classmethod
    def of(cls, labels: int | Indices, power: Floats) -> Examples:
        count = len(power)
        return cls(power, np.full(count, labels), np.ones(count, "f4"), np.full(count, NO_WORD))


def random_paces(count: int, rng: np.random.Generator) -> Reals:
    return np.where(rng.random(count) < 0.5, 1, rng.uniform(0.8, 1.25, count))
