"""Hard negatives: the windows without a keyword that the network most takes for one."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from kws.arrays import Features, Floats, Indices
from kws.data.feature_store import FeatureStore

_KEPT_SHARE = 0.25  # of the windows that are tried each time


@dataclass
class HardNegatives:
    store: FeatureStore
    draw: Callable[[int, np.random.Generator], Indices]  # so many random places in the store
    tried: int  # at most, each time
    places: Indices = field(default_factory=lambda: np.empty((0, 2), np.int64))

    def sample(self, count: int, hard_share: float, rng: np.random.Generator) -> Indices:
        places = self.draw(count, rng)
        if len(self.places):
            hard = np.flatnonzero(rng.random(count) < hard_share)
            places[hard] = rng.choice(self.places, len(hard))
        return places

    def mine(
        self, predict: Callable[[Features], Floats], frames: int, rng: np.random.Generator
    ) -> None:
        """Keep the hardest of the known places and some new ones."""
        count = min(self.tried, len(self.store.features) // frames + 1)
        places = np.concatenate([self.places, self.draw(count, rng)])
        chunks = np.array_split(places, math.ceil(len(places) / 256))
        logits = np.concatenate([predict(self.store.windows(chunk, frames)) for chunk in chunks])
        margins = logits[:, :-2].max(axis=1) - logits[:, -2:].max(axis=1)
        self.places = places[np.argsort(-margins)[: math.ceil(_KEPT_SHARE * count)]]
