"""The embedding: directions of a hidden layer that tell a phone's contexts apart."""

from itertools import count, pairwise
from typing import NamedTuple

import numpy as np

from kws.arrays import Floats, Indices
from kws.phones.enrolment import CONTEXT_ROWS, context_rows
from kws.phones.inventory import BLANK, EMBEDDING, words_of
from kws.phones.templates import Filter
from kws.phones.trellis import FrameCosts, align_best
from kws.training.framework import tf
from kws.training.networks import as_input
from recipes.phones.batches import Batches
from recipes.phones.dataset import PhoneDataset
from recipes.phones.network import PhoneNetwork

_BATCH_FRAMES = 4800
_MOST_COST_PER_PHONE = 4  # above this, an alignment is a guess
_TOTAL_PENALTY, _CONTEXT_PENALTY = 0.3, 20


class NamedFrames(NamedTuple):
    """A row for each phone of some training speech, from the frame that names it."""

    hidden: Floats
    labels: Indices
    utterances: list[slice]

    @property
    def contexts(self) -> Indices:
        return np.concatenate([context_rows(self.labels[rows]) for rows in self.utterances])


class Projection(NamedTuple):
    weights: Floats  # [width, EMBEDDING]
    biases: Floats


def named_frames(network: PhoneNetwork, dataset: PhoneDataset, least_phones: int) -> NamedFrames:
    batches, run = Batches(dataset, _BATCH_FRAMES), tf.function(network, autograph=False)
    hidden, labels = [], []
    for number in count():
        batch = batches.draw(np.random.default_rng([1, number]))
        logits, block = (one.numpy()[0, :, 0] for one in run(as_input(batch.features[None])))
        costs = FrameCosts()(np.pad(logits, ((0, 0), (0, EMBEDDING))))
        for start, stop, first, last in batch.spans:
            words = words_of(batch.labels[first:last].tolist())
            found = align_best(words, Filter.neutral(words), costs[start:stop])
            if found and np.mean(found.costs) <= _MOST_COST_PER_PHONE:
                hidden.append(block[start + found.frames])
                labels.append(batch.labels[first:last])
        if sum(map(len, labels)) >= least_phones:
            break
    edges = pairwise(np.cumsum([0, *map(len, labels)]).tolist())
    return NamedFrames(np.concatenate(hidden), np.concatenate(labels), [slice(*e) for e in edges])


def fit_projection(named: NamedFrames) -> Projection:
    """Linear discriminant analysis, scaled to unit variance about each phone's mean."""
    residuals = named.hidden - _means(named.hidden, named.labels[:, 0])[named.labels[:, 0]]
    kinds, kind = np.unique(named.contexts[:, :-1], axis=0, return_inverse=True)
    scatter = residuals - _means(residuals, kind)[kind]
    within = scatter.T @ scatter / max(len(kind) - len(kinds), 1)
    total = residuals.T @ residuals / len(kind)
    penalty = _TOTAL_PENALTY * total.diagonal().mean() * np.eye(len(total))
    whiten = np.linalg.inv(np.linalg.cholesky(total + penalty)).T
    _, directions = np.linalg.eigh(whiten.T @ (within + penalty) @ whiten)  # the least first
    weights = whiten @ directions[:, :EMBEDDING]
    weights = (weights / (residuals @ weights).std()).astype(np.float32)
    return Projection(weights, -named.hidden.mean(axis=0) @ weights)


def fit_contexts(named: NamedFrames) -> tuple[Floats, Floats]:
    """Each phone's mean, and the ridge regression of what is left on its context."""
    means = _means(named.hidden, named.labels[:, 0], BLANK)
    design = np.zeros((len(named.hidden), CONTEXT_ROWS), np.float32)
    np.put_along_axis(design, named.contexts, 1, axis=1)
    gram = design.T @ design + _CONTEXT_PENALTY * np.eye(CONTEXT_ROWS)
    contexts = np.linalg.solve(gram, design.T @ (named.hidden - means[named.labels[:, 0]]))
    return means, contexts.astype(np.float32)


def _means(rows: Floats, groups: Indices, least_groups: int = 0) -> Floats:
    counts = np.bincount(groups, minlength=least_groups)
    sums = np.zeros((len(counts), rows.shape[1]), np.float32)
    np.add.at(sums, groups, rows)
    sums /= counts.clip(1)[:, None]
    return sums
