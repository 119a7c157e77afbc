"""Train the network behind kws.learning.feature_generator."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from tqdm import trange

from kws.arrays import Floats
from kws.data.dataset import Dataset
from kws.learning.feature_generator import (
    BANDS,
    MIXTURES,
    OTHER_WORD,
    SUBJECTS,
    WEIGHTS,
    WORD_FRAMES,
    cues,
    to_cepstra,
)
from kws.training.framework import keras, tf
from kws.training.networks import Tensor

SPEECH_ROWS, WORD_ROWS = 32, 24


def train_feature_generator(dataset: Dataset, files: Sequence[Path], steps: int, out: Path) -> None:
    keras.utils.set_random_seed(0)
    rng = np.random.default_rng(0)
    speech, words = dataset.speech, dataset.words
    # Not the synthesized ones, which have no reader before a dash.
    sentences = [e for e in speech.originals() if "-" in files[speech.sources[e]].name]
    spoken = np.array(
        [e for e in words.originals() if "_nohash_" in dataset.clips[words.sources[e]].path.name]
    )
    names = [dataset.clips[source].word for source in words.sources[spoken]]
    subjects = np.array(
        [SUBJECTS.index(name if name in SUBJECTS else OTHER_WORD) for name in names]
    )

    def batch() -> tuple[Floats, Floats]:
        chosen, picks = (
            rng.choice(sentences, SPEECH_ROWS),
            rng.integers(len(spoken), size=WORD_ROWS),
        )
        starts = rng.integers(speech.lengths[chosen] - WORD_FRAMES)
        features = np.concatenate(
            [
                speech.windows(np.stack([chosen, starts], axis=1), WORD_FRAMES),
                words.gather(spoken[picks], np.arange(WORD_FRAMES)[None]),
            ]
        )
        # Dither, or digital silence would be predicted with infinite confidence.
        dithered = (
            np.maximum(features, rng.normal(-116, 5, features.shape))
            + rng.random(features.shape)
            - 0.5
        )
        said = np.concatenate([np.zeros(SPEECH_ROWS, int), subjects[picks]])
        return to_cepstra(dithered.astype(np.float32)), cues(said, WORD_FRAMES)

    heard = keras.Input((WORD_FRAMES, BANDS + len(SUBJECTS) + 2))
    layers = [
        keras.layers.Dense(128, "relu"),
        keras.layers.GRU(256, return_sequences=True),
        keras.layers.Dense(MIXTURES),
        keras.layers.Dense(
            MIXTURES * 2 * BANDS, kernel_initializer=keras.initializers.RandomNormal(0, 0.01)
        ),
    ]
    state = layers[1](layers[0](heard))
    network = keras.Model(heard, [layers[2](state), layers[3](state)])
    optimizer = keras.optimizers.Adam(
        keras.optimizers.schedules.CosineDecay(0.005, steps), beta_2=0.98, global_clipnorm=1.0
    )

    def step(frames: Tensor, prompts: Tensor) -> Tensor:
        previous = tf.pad(frames[:, :-1], [[0, 0], [1, 0], [0, 0]])
        with tf.GradientTape() as tape:
            mixing, shapes = network(tf.concat([previous, prompts], axis=2))
            shapes = tf.reshape(shapes, (-1, WORD_FRAMES, MIXTURES, 2 * BANDS))
            change, log_spread = tf.split(shapes, 2, axis=3)
            error = ((frames - previous)[:, :, None] - change) * tf.exp(-log_spread)
            likelihoods = -tf.reduce_sum(error**2 / 2 + log_spread, axis=3)
            loss = -tf.reduce_mean(tf.reduce_logsumexp(tf.nn.log_softmax(mixing) + likelihoods, 2))
        optimizer.apply(tape.gradient(loss, network.trainable_weights), network.trainable_weights)
        return loss

    traced = tf.function(step, autograph=False)
    for _ in (bar := trange(steps, desc="feature generator", mininterval=10)):
        bar.set_postfix(loss=float(traced(*batch())), refresh=False)
    weights = [array.astype(np.float16) for layer in layers for array in layer.get_weights()]
    np.savez(out / WEIGHTS.name, *weights)
