"""Hard negatives: the windows without a keyword that the network most takes for one."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from kws.arrays import Features, Floats, Indices

_KEPT_SHARE = 0.25  # of the windows that are tried each time


@dataclass
class HardNegatives:
    draw: Callable[[int, np.random.Generator], Indices]  # so many random places in a store
    windows: Callable[[Indices], Features]  # as the network hears those places
    tried: int  # each time
    places: Indices = field(default_factory=lambda: np.empty((0, 2), np.int64))

    def sample(self, count: int, hard_share: float, rng: np.random.Generator) -> Indices:
        places = self.draw(count, rng)
        if len(self.places):
            hard = np.flatnonzero(rng.random(count) < hard_share)
            places[hard] = rng.choice(self.places, len(hard))
        return places

    def mine(self, predict: Callable[[Features], Floats], rng: np.random.Generator) -> None:
        """Keep the hardest of the known places and some new ones."""
        places = np.concatenate([self.places, self.draw(self.tried, rng)])
        chunks = np.array_split(places, math.ceil(len(places) / 256))
        logits = np.concatenate([predict(self.windows(chunk)) for chunk in chunks])
        margins = logits[:, :-2].max(axis=1) - logits[:, -2:].max(axis=1)
        self.places = places[np.argsort(-margins)[: math.ceil(_KEPT_SHARE * self.tried)]]
