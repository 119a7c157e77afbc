"""What the search knows of one way to say a keyword."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kws.arrays import Floats
from kws.phones.inventory import EMBEDDING, Pronunciation

NATS_PER_STEP = 1 / 4096  # of the product of a filter's weights with the int8 embedding


class Filter(NamedTuple):
    """How each phone should sound in this word, and among these neighbours.

    A frame's cost for a phone rises by the bias, and falls by the weights' product with its
    embedding.
    """

    weights: NDArray[np.int8]  # [phones, EMBEDDING]
    biases: Floats  # [phones], in nats

    @classmethod
    def neutral(cls, pronunciation: Pronunciation) -> Filter:
        phones = sum(map(len, pronunciation))
        return cls(np.zeros((phones, EMBEDDING), np.int8), np.zeros(phones, np.float32))

    def costs(self, embeddings: Floats) -> Floats:
        """Of each phone for its row of [phones, EMBEDDING]."""
        products: Floats = np.multiply(self.weights, embeddings)
        costs: Floats = self.biases - NATS_PER_STEP * products.sum(axis=1)
        return costs


@dataclass(frozen=True, eq=False)
class Template:
    pronunciation: Pronunciation
    filter: Filter
    threshold: float  # in nats of cost, for the stated rate of false accepts
    # A long keyword's threshold would let a short word in it be anything, so each has its own.
    word_limits: tuple[float, ...]
