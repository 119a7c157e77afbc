"""The training loop: seeded, resumable, and mining running speech for its own mistakes."""

import json
import logging
import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from kws.arrays import Features, Floats, Indices
from kws.atomic import replacing
from kws.data.dataset import Dataset
from kws.data.feature_store import PHONE_COUNT
from kws.training import networks
from kws.training.architectures import Layer
from kws.training.batches import Batches, Mix
from kws.training.framework import keras, tf
from kws.training.networks import KerasModel, Tensor
from kws.training.optimizer import Optimizer

log = logging.getLogger(__name__)

_MINING_WINDOWS, _HARD_WINDOWS = 16_384, 4096


@dataclass(frozen=True)
class Schedule:
    epochs: int = 30
    epoch_examples: int | None = None  # by default, as many as there are clips, within limits
    batch_size: int = 128
    learning_rate: float = 0.007
    weight_decay: float = 0.03
    label_smoothing: float = 0.02
    word_loss: float = 0.5  # weight of the word head, which sharpens what `unknown` means
    phone_loss: float = 0.0  # weight of the phone head, where the dataset has phones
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
) -> tuple[KerasModel, list[dict[str, float]]]:
    """The float network, and each epoch's loss and validation accuracy."""
    keras.utils.set_random_seed(schedule.seed)
    batches = Batches(dataset, schedule.mix)
    shape = dataset.window_frames, dataset.frontend.bands
    with fastest_precision():
        network = networks.build(layers, shape, len(dataset.labels))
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
                loss += float(step(networks.as_input(features), *targets, np.array(rate)))
                bar.update()
            if len(dataset.speech) and schedule.mix.mined and epoch + 1 < schedule.epochs:
                batches.hard_speech = _mine(predict, dataset, batches.hard_speech, rng)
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
    heard, phone_frames = _phonetic_layer(network)
    phone_head = keras.layers.Dense(phone_frames.shape[1] * PHONE_COUNT)  # so does this
    whole = keras.Model(network.input, [network.output, word_head(last.input), phone_head(heard)])
    heads = [last, word_head, phone_head] if schedule.phone_loss else [last, word_head]
    outputs = [v for head in heads for v in head.trainable_weights]
    hidden = [v for layer in network.layers[:-1] for v in layer.trainable_weights]
    optimizer = Optimizer(hidden, outputs, schedule.weight_decay)

    def step(inputs: Tensor, labels: Tensor, words: Tensor, phones: Tensor, rate: Tensor) -> Tensor:
        with tf.GradientTape() as tape:
            logits, word_logits, phone_logits = whole(inputs, training=True)
            count, smoothing = logits.shape[-1], schedule.label_smoothing
            targets = tf.one_hot(labels, count) * (1 - smoothing) + smoothing / count
            loss = tf.reduce_mean(tf.nn.softmax_cross_entropy_with_logits(targets, logits))
            total = loss + schedule.word_loss * _naming_loss(words, word_logits)
            if schedule.phone_loss:
                spoken = tf.gather(tf.cast(phones, tf.int32), phone_frames, axis=1)
                phone_logits = tf.reshape(phone_logits, (*spoken.shape, PHONE_COUNT))
                total += schedule.phone_loss * _naming_loss(spoken, phone_logits)
        optimizer.descend(tape, total, rate)
        return loss

    return tf.function(step, autograph=False), [*whole.variables, *optimizer.state]


def _phonetic_layer(network: KerasModel) -> tuple[Tensor, Indices]:
    """The last activations that keep a step for every 4 frames, and the frames that each names."""
    frames = network.input_shape[1]
    activations = [layer.output for layer in network.layers if isinstance(layer, keras.layers.ReLU)]
    heard = [x for x in activations if x.shape[2] > frames // 5][-1]
    centres = frames // 2 + 4 * (np.arange(heard.shape[2]) - heard.shape[2] // 2)
    return heard, centres[:, None] + np.array([-3, 0, 3])


def _naming_loss(names: Tensor, logits: Tensor) -> Tensor:
    """Examples without a name, which is negative, add nothing."""
    losses = tf.nn.sparse_softmax_cross_entropy_with_logits(tf.maximum(names, 0), logits)
    return tf.reduce_mean(losses * tf.cast(names >= 0, tf.float32))


def _mine(
    predict: Callable[[Features], Floats],
    dataset: Dataset,
    known: Indices,
    rng: np.random.Generator,
) -> Indices:
    """The places in running speech, old and new, that sound most like a keyword."""
    speech, frames = dataset.speech, dataset.window_frames
    count = min(_MINING_WINDOWS, len(speech.features) // 4 + 1)
    places = np.concatenate([known, speech.random_places(count, frames, rng)])
    chunks = np.array_split(places, math.ceil(len(places) / 256))
    logits = np.concatenate([predict(speech.windows(chunk, frames)) for chunk in chunks])
    margins = logits[:, :-2].max(axis=1) - logits[:, -2:].max(axis=1)
    return places[np.argsort(-margins)[: min(_HARD_WINDOWS, count // 4 + 1)]]


def _save(path: Path, state: list[Any], batches: Batches, history: list[dict[str, float]]) -> None:
    values = [variable.numpy() for variable in state]
    with replacing(path) as stream:
        np.savez(stream, *values, hard=batches.hard_speech, history=json.dumps(history))


def _resume(path: Path, state: list[Any], batches: Batches) -> list[dict[str, float]]:
    with np.load(path) as saved:
        for number, variable in enumerate(state):
            variable.assign(saved[f"arr_{number}"])
        batches.hard_speech = saved["hard"]
        history: list[dict[str, float]] = json.loads(saved["history"].item())
    log.info("resuming after epoch %d", len(history))
    return history
