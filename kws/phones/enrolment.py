"""A pronunciation to a template. It needs no audio, only statistics of the network on speech."""

from dataclasses import dataclass, fields
from pathlib import Path

import numpy as np

from kws.arrays import Floats, Indices
from kws.atomic import replacing
from kws.phones.inventory import BLANK, POSITIONS, Pronunciation, tokens
from kws.phones.templates import NATS_PER_STEP, Filter, Template
from kws.shipped import SHIPPED

SHIPPED_ENROLMENT = SHIPPED / "enrolment.npz"
FALSE_ACCEPTS_PER_HOUR = 0.5

EDGE = BLANK  # stands before a phrase's first phone, and after its last
PAIRS = (EDGE + 1) ** 2
CONTEXT = (-2, -1, 0, 1)  # the distances of the phones that a phone's embedding depends on
CONTEXT_ROWS = len(CONTEXT) * (EDGE + 1) + POSITIONS

# Nats to a standard deviation of the embedding, for a filter from text and for one from takes.
TYPED_STRENGTH, LEARNED_STRENGTH = 0.55, 0.75
FREE_SHARE = 0.8  # a frame that is this far from its phone's mean to the word's sound costs nothing
# A word's limit: these, and a share of what its filter charges the same phones in other words.
WORD_COST, WORD_COST_PER_PHONE, WORD_FILTER_SHARE = 1.5, 2.4, 0.4


def context_rows(labels: Indices) -> Indices:
    """For [phones, 2] of `tokens`, the rows of `Enrolment.contexts` that each phone sums."""
    padded = np.concatenate([[EDGE, EDGE], labels[:, 0], [EDGE]])
    phones = [padded[2 + distance :][: len(labels)] for distance in CONTEXT]
    rows: Indices = np.stack([*phones, labels[:, 1]], axis=1)
    return rows + (EDGE + 1) * np.arange(len(CONTEXT) + 1)


@dataclass(frozen=True, eq=False)
class Enrolment:
    """Embeddings are as the network gives them, in steps of int8."""

    phone_means: Floats  # [phones, EMBEDDING], over the frames that name each
    contexts: (
        Floats  # [CONTEXT_ROWS, EMBEDDING]: how each neighbour or position moves it from there
    )
    deviation: float  # of the embedding about those means
    trigram_costs: Floats  # [first, second, third]: minus the log-probability of the third
    threshold_weights: Floats  # of `predictors`: a fit to the costs that random phrases reach

    @classmethod
    def load(cls, path: Path | None = None) -> Enrolment:
        with np.load(path or SHIPPED_ENROLMENT) as file:
            return cls(**{field.name: file[field.name].astype("f4") for field in fields(cls)})

    def save(self, path: Path) -> None:
        with replacing(path) as stream:
            np.savez(stream, **{field.name: getattr(self, field.name) for field in fields(self)})

    def typed(self, pronunciation: Pronunciation) -> Template:
        return self.template(pronunciation, self.typed_filter(pronunciation))

    def typed_filter(self, pronunciation: Pronunciation) -> Filter:
        usual, expected = self.embeddings(pronunciation)
        return self.filter(expected, usual, TYPED_STRENGTH)

    def embeddings(self, pronunciation: Pronunciation) -> tuple[Floats, Floats]:
        """Of its phones in any word, and as expected in this one."""
        labels = np.array(tokens(pronunciation))
        usual = self.phone_means[labels[:, 0]]
        return usual, usual + self.contexts[context_rows(labels)].sum(axis=1)

    def filter(self, wanted: Floats, unwanted: Floats, strength: float) -> Filter:
        """The embedding is nearly white, so the best direction is from the one to the other."""
        contrast = wanted - unwanted
        length = np.sqrt(np.square(contrast).sum(axis=1).mean()) + 1e-6
        weights = contrast * (strength / (length * self.deviation * NATS_PER_STEP))
        weights = np.rint(weights).clip(-127, 127)
        biases = NATS_PER_STEP * (weights * (unwanted + FREE_SHARE * contrast)).sum(axis=1)
        return Filter(weights.astype(np.int8), biases.astype(np.float32))

    def template(self, pronunciation: Pronunciation, filter: Filter) -> Template:
        usual, _ = self.embeddings(pronunciation)
        limits = WORD_COST_PER_PHONE + WORD_FILTER_SHARE * filter.costs(usual)
        starts = np.cumsum([0, *map(len, pronunciation[:-1])])
        word_limits = WORD_COST + np.add.reduceat(limits, starts)
        threshold = float(self.predictors(pronunciation, filter) @ self.threshold_weights)
        return Template(pronunciation, filter, threshold, tuple(word_limits.tolist()))

    def predictors(self, pronunciation: Pronunciation, filter: Filter) -> Floats:
        """Counts of phone pairs and phones, how unusual their order is, what the filter charges."""
        phones = np.array([phone for phone, _ in tokens(pronunciation)])
        padded = np.concatenate([[EDGE, EDGE], phones, [EDGE]])
        pairs = np.bincount(padded[1:-1] * (EDGE + 1) + padded[2:], minlength=PAIRS)
        surprise = self.trigram_costs[padded[:-3], padded[1:-2], phones].sum(dtype=np.float32)
        usual, expected = map(filter.costs, self.embeddings(pronunciation))
        root = np.sqrt(len(phones))
        charges = [usual.sum(), usual.sum() / root, expected.sum(), expected.sum() / root]
        others = [*charges, usual[0], usual[-1], surprise, len(pronunciation), root, 1]
        counts = [pairs, np.bincount(phones, minlength=BLANK)]
        return np.concatenate([*counts, np.array(others)], dtype=np.float32)
