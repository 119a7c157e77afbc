"""The cost at which a pronunciation has the stated rate of false accepts, from its phones alone.

It is a linear fit, over random phrases, to the costs that they reach in speech that lacks them.
"""

from dataclasses import dataclass

import numpy as np

from kws.arrays import Floats
from kws.phones.inventory import BLANK, Pronunciation, tokens

FALSE_ACCEPTS_PER_HOUR = 0.5
EDGE = BLANK  # stands before a phrase's first phone, among the trigrams


def predictors(pronunciation: Pronunciation, trigram_costs: Floats) -> Floats:
    """The count of each phone, how unusual their order is, and terms for the length."""
    phones = np.array([phone for phone, _ in tokens(pronunciation)])
    padded = np.append([EDGE, EDGE], phones)
    surprise = trigram_costs[padded[:-2], padded[1:-1], phones].sum(dtype=np.float32)
    others = [surprise, len(pronunciation), np.sqrt(len(phones)), 1]
    return np.append(np.bincount(phones, minlength=BLANK), others).astype(np.float32)


@dataclass(frozen=True, eq=False)
class ThresholdModel:
    weights: Floats  # of the predictors
    trigram_costs: Floats  # [first, second, third]: minus the log-probability of the third
    nats_per_decade: float  # this much more cost allowed: ten times the false accepts

    def threshold(self, pronunciation: Pronunciation) -> float:
        return float(predictors(pronunciation, self.trigram_costs) @ self.weights)
