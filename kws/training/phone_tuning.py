"""Fine-tune a phone network, so that it names some words' phones in noise as it does in quiet.

On other speech it is held to what it said before, so other keywords keep their thresholds.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from tqdm import trange

from kws.arrays import Features, Floats
from kws.data import acoustics
from kws.data.augment import Augmenter, decibels, sometimes
from kws.data.takes import Take
from kws.frontend import RATE_HZ, FrontEnd, power_from_features
from kws.phones.inventory import BLANK, POSITIONS, tokens
from kws.phones.network import PhoneModel
from kws.phones.templates import Template
from kws.phones.trellis import FrameCosts, align_best
from kws.training.dequantized import DequantizedNetwork
from kws.training.framework import keras, tf
from kws.training.networks import Tensor, as_input

_STEPS_PER_WORD, _MOST_STEPS = 150, 1500
_RATE = 0.003  # of each variable's root mean square
_VERSIONS, _KEPT_SHARE = 160, 0.85  # of a word's takes; the rest align too badly to teach
_BATCH, _FRAMES = 8, 150  # that many takes, and as many pieces of other speech
_MARGIN_SAMPLES = 2400
_EMBEDDING_WEIGHT = 0.03


class _Wanted(NamedTuple):
    """Each is [n, frames, ...]."""

    phones: Floats  # probabilities
    positions: Floats
    embeddings: Floats
    named: Floats  # how far a frame names a phone, and so has a position and an embedding


def tuned_flatbuffer(
    model: PhoneModel,
    words: Sequence[tuple[Template, Sequence[Take]]],
    speech: Features,
    noise: Features,
    rng: np.random.Generator,
) -> bytes:
    teacher, student = (
        DequantizedNetwork(model.networks["litert"], model.silent_state) for _ in range(2)
    )
    versions = (
        _taught(teacher, one, _versions(takes, model.frontend, rng)) for one, takes in words
    )
    takes, *targets = map(np.concatenate, zip(*versions, strict=True))
    steps, augment = min(_STEPS_PER_WORD * len(words), _MOST_STEPS), Augmenter(model.frontend)
    step = _stepper(teacher, student, steps)

    def pieces(features: Features, count: int) -> Floats:
        rows = rng.integers(len(features), size=(count, 1)) + np.arange(_FRAMES)
        return power_from_features(features.take(rows, axis=0, mode="wrap"))

    for _ in trange(steps, desc="fine-tuning", disable=None, leave=False):
        chosen, count = rng.integers(len(takes), size=_BATCH), 2 * _BATCH
        voices = np.concatenate([power_from_features(takes[chosen]), pieces(speech, _BATCH)])
        power = voices = augment.warped(voices, rng, pitch_chance=0.2)
        for sound, chance, loudest_db in ((noise, 0.6, 3), (speech, 0.3, 0)):
            ratio = decibels(rng, loudest_db - 16, loudest_db, count) * sometimes(
                rng, chance, count
            )
            behind = augment.coloured(pieces(sound, count), rng, 4)
            power = power + augment.under(voices, behind, ratio)
        step(as_input(augment.recorded(power, rng)), [one[chosen] for one in targets])
    return student.flatbuffer()


def _versions(takes: Sequence[Take], frontend: FrontEnd, rng: np.random.Generator) -> Features:
    versions = []
    for number in range(_VERSIONS):
        take = takes[number * len(takes) // _VERSIONS]
        word = take.samples[max(0, take.start - _MARGIN_SAMPLES) : take.end + _MARGIN_SAMPLES]
        word = acoustics.at_speed(word, np.exp(rng.uniform(-0.15, 0.15)))
        if rng.random() < 0.3:
            word = acoustics.in_room(word, acoustics.made_up_room(rng))
        silences = int(rng.uniform(0.1, 0.4) * RATE_HZ), frontend.span_samples(_FRAMES)
        versions.append(frontend.features(np.pad(word, silences))[:_FRAMES])
    return np.stack(versions)


def _heard(logits: Tensor, embeddings: Tensor) -> _Wanted:
    phones, positions = map(tf.nn.softmax, tf.split(logits, [BLANK + 1, POSITIONS], axis=2))
    return _Wanted(phones, positions, embeddings, 1 - phones[..., BLANK])


def _taught(
    teacher: DequantizedNetwork, template: Template, versions: Features
) -> tuple[Features, Floats, Floats, Floats, Floats]:
    """The versions, and their `_Wanted`: each phone for certain, where the teacher aligns it."""
    logits, embeddings = (one.numpy() for one in teacher(as_input(versions)))
    output = teacher.graph.outputs[-1]
    outputs = np.concatenate([logits, embeddings / output.scale + output.zero_point], axis=2)
    found = [align_best(template.pronunciation, template.filter, FrameCosts()(o)) for o in outputs]
    costs = np.array([sum(one.costs) if one else np.inf for one in found])
    kept = np.argsort(costs)[: int(_KEPT_SHARE * np.isfinite(costs).sum())]
    frames = np.array([one.frames for index in kept if (one := found[index])])
    phones, positions, embeddings, named = map(np.array, _heard(logits[kept], embeddings[kept]))
    time, at = np.arange(named.shape[1]), (np.arange(len(kept))[:, None], frames)
    phones[(time >= frames[:, :1]) & (time <= frames[:, -1:])] = np.eye(BLANK + 1)[BLANK]
    labels = np.array(tokens(template.pronunciation))
    phones[at], positions[at] = np.eye(BLANK + 1)[labels[:, 0]], np.eye(POSITIONS)[labels[:, 1]]
    embeddings[at], named[:] = embeddings[at].mean(axis=0), 0
    named[at] = 1
    return versions[kept], phones, positions, embeddings, named


def _stepper(
    teacher: DequantizedNetwork, student: DequantizedNetwork, steps: int
) -> Callable[[Floats, list[Floats]], None]:
    rate = keras.optimizers.schedules.PolynomialDecay(_RATE, steps, end_learning_rate=0)
    optimizer = keras.optimizers.Adam(rate, beta_2=0.99)
    cross_entropy = tf.nn.softmax_cross_entropy_with_logits

    def step(inputs: Tensor, taught: list[Tensor]) -> None:
        pairs = zip(taught, _heard(*teacher(inputs[_BATCH:])), strict=True)
        wanted = _Wanted(*(tf.concat(pair, axis=0) for pair in pairs))
        with tf.GradientTape() as tape:
            logits, embeddings = student(inputs)
            phones, positions = tf.split(logits, [BLANK + 1, POSITIONS], axis=2)
            distances = tf.reduce_sum(tf.square(embeddings - wanted.embeddings), axis=2)
            details = cross_entropy(wanted.positions, positions) + _EMBEDDING_WEIGHT * distances
            naming = cross_entropy(wanted.phones, phones)
            loss = tf.reduce_mean((0.5 + wanted.named) * naming + wanted.named * details)
        optimizer.apply(tape.gradient(loss, student.variables), student.variables)

    traced: Callable[[Floats, list[Floats]], None] = tf.function(step, autograph=False)
    return traced
