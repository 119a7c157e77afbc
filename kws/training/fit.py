"""The training loop: seeded, resumable, and mining the data for its own mistakes."""

import json
import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from kws.atomic import replacing
from kws.data.dataset import Dataset
from kws.training import networks
from kws.training.architectures import Layer
from kws.training.batches import Batches, Mix
from kws.training.framework import keras, tf
from kws.training.networks import KerasModel, Tensor
from kws.training.optimizer import Optimizer

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Schedule:
    epochs: int = 30
    epoch_examples: int | None = None  # by default, as many as there are clips, within limits
    batch_size: int = 128
    learning_rate: float = 0.007
    weight_decay: float = 0.03
    label_smoothing: float = 0.005
    word_loss: float = 0.15  # weight of the word head, which sharpens what `unknown` means
    mix: Mix = field(default_factory=Mix)
    seed: int = 0

    def epoch_batches(self, clip_count: int) -> int:
        """Batches are drawn at random, so an epoch is only the unit of checkpoints and mining."""
        return (self.epoch_examples or min(max(clip_count, 2048), 32_768)) // self.batch_size

    def rate(self, done: float) -> float:
        return self.learning_rate * min(done / 0.02, 1, (1 - done) / 0.7)


def fit(
    layers: Sequence[Layer],
    dataset: Dataset,
    schedule: Schedule,
    checkpoint: Path | None = None,
    first_weights: bytes = b"",
) -> tuple[KerasModel, list[dict[str, float]]]:
    """The float network, and each epoch's loss and validation accuracy."""
    keras.utils.set_random_seed(schedule.seed)
    batches = Batches(dataset, schedule.mix)
    shape = dataset.window_frames, dataset.frontend.bands
    with fastest_precision():
        network = networks.build(layers, shape, len(dataset.labels))
    if first_weights:
        networks.unpack_weights(network, first_weights)
    step, state = _stepper(network, len(batches.vocabulary), schedule)
    predict = networks.predictor(network)
    history = _resume(checkpoint, state, batches) if checkpoint and checkpoint.exists() else []

    first, per_epoch = len(history), schedule.epoch_batches(len(dataset.clips))
    total = schedule.epochs * per_epoch
    with tqdm(desc="training", initial=first * per_epoch, total=total, disable=None) as bar:
        for epoch in range(first, schedule.epochs):
            rng = np.random.default_rng([schedule.seed, epoch])
            loss = 0.0
            for number in range(epoch * per_epoch, (epoch + 1) * per_epoch):
                features, *targets = batches.draw(schedule.batch_size, rng)
                rate = np.float32(schedule.rate(number / total))
                loss += float(step(networks.as_input(features), targets, np.array(rate)))
                bar.update()
            for negatives in batches.hard_negatives if epoch + 1 < schedule.epochs else ():
                negatives.mine(predict, rng)
            guesses = np.concatenate([*map(predict, dataset.validation_batches())]).argmax(axis=1)
            accuracy = float(np.mean(guesses == dataset.validation_labels))
            history.append({"loss": loss / per_epoch, "validation_accuracy": accuracy})
            report = f"loss {loss / per_epoch:.3f}, validation accuracy {accuracy:.1%}"
            bar.set_postfix_str(report)
            if bar.disable:
                log.info("epoch %d of %d: %s", epoch + 1, schedule.epochs, report)
            if checkpoint:
                _save(checkpoint, state, batches, history)

    exact = networks.build(layers, shape, len(dataset.labels))
    exact.set_weights(network.get_weights())
    return exact, history


@contextmanager
def fastest_precision() -> Iterator[None]:
    """bfloat16 arithmetic where the CPU has it. Elsewhere it is emulated, and far slower."""
    cpu = Path("/proc/cpuinfo")
    if cpu.exists() and "avx512_bf16" in cpu.read_text():
        keras.mixed_precision.set_global_policy("mixed_bfloat16")
    try:
        yield
    finally:
        keras.mixed_precision.set_global_policy("float32")


def _stepper(
    network: KerasModel, word_count: int, schedule: Schedule
) -> tuple[Callable[..., Tensor], list[Any]]:
    """The function that takes one step, and every variable that a checkpoint must hold."""
    last = network.layers[-1]
    word_head = keras.layers.Dense(word_count + 1)  # serves training only
    whole = keras.Model(network.input, [network.output, word_head(last.input)])
    outputs = [*last.trainable_weights, *word_head.trainable_weights]
    hidden = [v for layer in network.layers[:-1] for v in layer.trainable_weights]
    optimizer = Optimizer(hidden, outputs, schedule.weight_decay)

    def step(inputs: Tensor, taught: list[Tensor], rate: Tensor) -> Tensor:
        labels, certainties, words = taught
        with tf.GradientTape() as tape:
            logits, word_logits = whole(inputs, training=True)
            count, smoothing = logits.shape[-1], schedule.label_smoothing
            unknown = tf.one_hot(count - 2, count)
            targets = unknown + (tf.one_hot(labels, count) - unknown) * certainties[:, None]
            targets = targets * (1 - smoothing) + smoothing / count
            loss = tf.reduce_mean(tf.nn.softmax_cross_entropy_with_logits(targets, logits))
            total = loss + schedule.word_loss * _naming_loss(words, word_logits)
        optimizer.descend(tape, total, rate)
        return loss

    return tf.function(step, autograph=False), [*whole.variables, *optimizer.state]


def _naming_loss(names: Tensor, logits: Tensor) -> Tensor:
    """Examples without a name, which is negative, add nothing."""
    losses = tf.nn.sparse_softmax_cross_entropy_with_logits(tf.maximum(names, 0), logits)
    return tf.reduce_mean(losses * tf.cast(names >= 0, tf.float32))


def _save(path: Path, state: list[Any], batches: Batches, history: list[dict[str, float]]) -> None:
    values = [variable.numpy() for variable in state]
    values += [negatives.places for negatives in batches.hard_negatives]
    with replacing(path) as stream:
        np.savez(stream, *values, history=json.dumps(history))


def _resume(path: Path, state: list[Any], batches: Batches) -> list[dict[str, float]]:
    with np.load(path) as saved:
        for number, variable in enumerate(state):
            variable.assign(saved[f"arr_{number}"])
        for number, negatives in enumerate(batches.hard_negatives, len(state)):
            negatives.places = saved[f"arr_{number}"]
        history: list[dict[str, float]] = json.loads(saved["history"].item())
    log.info("resuming after epoch %d", len(history))
    return history
