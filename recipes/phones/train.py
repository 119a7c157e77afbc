"""The training loop of the phone network: seeded and resumable."""

import logging
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numba
import numpy as np

from kws.arrays import Features, Floats, Indices
from kws.atomic import replacing
from kws.phones.inventory import BLANK, POSITIONS
from kws.phones.network import STRIDE
from kws.training.framework import keras, tf
from kws.training.networks import FusedBatchNorm, Tensor, as_input
from kws.training.optimizer import Optimizer
from recipes.phones.batches import Batches
from recipes.phones.ctc import NEIGHBOURS, ctc
from recipes.phones.dataset import PhoneDataset
from recipes.phones.features import Utterances
from recipes.phones.network import PhoneNetwork, Shape

log = logging.getLogger(__name__)

_CHECKED_FRAMES = 12_000  # of each validation set


@dataclass(frozen=True)
class PhoneSchedule:
    steps: int
    batch_frames: int = 4800
    learning_rate: float = 0.004
    weight_decay: float = 0.05
    warm_up_steps: int = 200
    falling_share: float = 0.8  # of the steps, over which the rate goes to zero
    steps_per_checkpoint: int = 1000

    def rate(self, step: int) -> float:
        falling = (1 - step / self.steps) / self.falling_share
        return self.learning_rate * min((step + 1) / self.warm_up_steps, 1, falling)


def train(
    dataset: PhoneDataset,
    shape: Shape,
    schedule: PhoneSchedule,
    checkpoint: Path,
    start_from: Path | None = None,
) -> PhoneNetwork:
    network = PhoneNetwork(shape, dataset.frontend.bands)
    if start_from:
        network.load(start_from)
    descend, state = _stepper(network, shape, schedule)
    first = restore(checkpoint, state) if checkpoint.exists() else 0
    batches = Batches(dataset, schedule.batch_frames)
    predict = tf.function(lambda x: network(x)[0][0, :, 0], autograph=False)
    losses, began = [], time.monotonic()
    for step in range(first, schedule.steps):
        features, spans, labels = batches.draw(np.random.default_rng(step))
        rate = np.array(schedule.rate(step), np.float32)
        losses.append(float(descend(as_input(features[None]), spans, labels, rate)))
        if (step + 1) % schedule.steps_per_checkpoint == 0 or step + 1 == schedule.steps:
            with replacing(checkpoint) as stream:
                np.savez(stream, *[variable.numpy() for variable in state], step=step + 1)
            errors = ", ".join(
                f"{name} {phone_errors(lambda f: predict(as_input(f[None])).numpy(), one):.1%}"
                for name, one in dataset.validation.items()
            )
            spent = time.monotonic() - began
            log.info("step %d, %.0f s: loss %.3f; %s", step + 1, spent, np.mean(losses), errors)
            losses.clear()
    return network


def restore(checkpoint: Path, variables: list[Any]) -> int:
    """Returns the steps taken. The network's variables come first, and may be given alone."""
    with np.load(checkpoint) as saved:
        for number, variable in enumerate(variables):
            variable.assign(saved[f"arr_{number}"])
        return int(saved["step"])


def _stepper(
    network: PhoneNetwork, shape: Shape, schedule: PhoneSchedule
) -> tuple[Callable[..., Tensor], list[Any]]:
    dense = keras.layers.Conv2D(len(NEIGHBOURS) * (BLANK + 1), 1, kernel_initializer="zeros")
    neighbour_head = keras.Sequential([FusedBatchNorm(momentum=0.99), dense])
    neighbour_head(tf.zeros((1, 1, 1, shape.width)))
    trainable = [variable for variable in network.variables if variable.trainable]
    # Muon suits neither depthwise kernels, whose last axis is 1, nor the output layers.
    by_muon = [v for v in trainable[:-2] if v.shape[-1] > 1]
    by_adam = [v for v in trainable[:-2] if v.shape[-1] == 1] + trainable[-2:]
    optimizer = Optimizer(
        by_muon, by_adam + neighbour_head.trainable_weights, schedule.weight_decay
    )

    def descend(inputs: Tensor, spans: Tensor, labels: Tensor, rate: Tensor) -> Tensor:
        with tf.GradientTape() as tape:
            named, hidden = network(inputs, training=True)
            logits = tf.concat([named, neighbour_head(hidden, training=True)], axis=3)[0, :, 0]
            with tape.stop_recording():
                parts = tf.split(logits, [BLANK + 1, POSITIONS, *[BLANK + 1] * len(NEIGHBOURS)], 1)
                probabilities = tf.concat([*map(tf.nn.softmax, parts)], axis=1)
                loss, slopes = tf.numpy_function(
                    ctc, [probabilities, spans, labels], [tf.float32] * 2
                )
            stand_in = tf.reduce_sum(logits * tf.ensure_shape(slopes, logits.shape))
        optimizer.descend(tape, stand_in, rate)
        return loss

    rows = tf.TensorSpec((None, None), tf.int64)
    inputs = tf.TensorSpec((1, schedule.batch_frames, network.bands, 1))
    traced = tf.function(descend, [inputs, rows, rows, tf.TensorSpec(())], autograph=False)
    return traced, [*network.variables, *neighbour_head.weights, *optimizer.state]


def phone_errors(predict: Callable[[Features], Floats], utterances: Utterances) -> float:
    """Of the likeliest outputs, on utterances from all over the set, heard as one stream."""
    store, pieces, truth = utterances.store, [], []
    for entry in np.random.default_rng(0).permutation(len(store)):
        pieces.append(store.features[store.starts[entry] :][: store.lengths[entry]])
        if sum(map(len, pieces)) > _CHECKED_FRAMES - 10 * STRIDE:
            pieces.pop()
        else:
            truth += utterances.labels[entry][:, 0].tolist()
    features = np.concatenate(pieces)
    features = np.pad(features, ((0, _CHECKED_FRAMES - len(features)), (0, 0)), "edge")
    best = predict(features)[:, : BLANK + 1].argmax(axis=1)
    heard = best[(np.diff(best, prepend=BLANK) != 0) & (best != BLANK)]
    return float(_edit_distance(heard, np.array(truth)) / len(truth))


@numba.njit  # type: ignore[untyped-decorator]
def _edit_distance(one: Indices, other: Indices) -> int:
    row = np.arange(len(other) + 1)
    for item in one:
        diagonal, row[0] = row[0], row[0] + 1
        for n in range(len(other)):
            replaced, diagonal = diagonal + (item != other[n]), row[n + 1]
            row[n + 1] = min(replaced, diagonal + 1, row[n] + 1)
    return int(row[-1])
