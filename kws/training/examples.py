"""Windows with their labels, before any background or microphone."""

from typing import NamedTuple

import numpy as np

from kws.arrays import Floats, Indices, Phones, Reals
from kws.data.feature_store import NO_PHONE

NO_WORD = -1


class Examples(NamedTuple):
    """As `Batch`, in mel power."""

    power: Floats
    labels: Indices
    words: Indices
    phones: Phones

    @classmethod
    def of(cls, labels: int | Indices, power: Floats) -> "Examples":
        count, phones = len(power), np.full(power.shape[:2], NO_PHONE, np.int8)
        return cls(power, np.full(count, labels), np.full(count, NO_WORD), phones)


def random_paces(count: int, rng: np.random.Generator) -> Reals:
    return np.where(rng.random(count) < 0.5, 1, rng.uniform(0.8, 1.25, count))
