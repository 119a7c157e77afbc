"""The cost at which a pronunciation has the stated rate of false accepts, from its phones alone.

It is a linear fit, over random phrases, to the costs that they reach in speech that lacks them.
"""

from dataclasses import dataclass

import numpy as np

from kws.arrays import Floats
from kws.phones.inventory import BLANK, Pronunciation, tokens

FALSE_ACCEPTS_PER_HOUR = 0.5
EDGE = BLANK  # stands before a phrase's first phone, and after its last
PAIRS = (EDGE + 1) ** 2


def predictors(pronunciation: Pronunciation, trigram_costs: Floats) -> Floats:
    """Counts of phone pairs, with the edges, and of phones; how unusual their order is; length."""
    phones = np.array([phone for phone, _ in tokens(pronunciation)])
    padded = np.concatenate([[EDGE, EDGE], phones, [EDGE]])
    pairs = np.bincount(padded[1:-1] * (EDGE + 1) + padded[2:], minlength=PAIRS)
    surprise = trigram_costs[padded[:-3], padded[1:-2], phones].sum(dtype=np.float32)
    others = [surprise, len(pronunciation), np.sqrt(len(phones)), 1]
    return np.concatenate([pairs, np.bincount(phones, minlength=BLANK), others], dtype=np.float32)


@dataclass(frozen=True, eq=False)
class ThresholdModel:
    weights: Floats  # of the predictors
    trigram_costs: Floats  # [first, second, third]: minus the log-probability of the third
    nats_per_decade: float  # this much more cost allowed: ten times the false accepts

    def threshold(self, pronunciation: Pronunciation) -> float:
        return float(predictors(pronunciation, self.trigram_costs) @ self.weights)
