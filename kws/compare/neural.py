"""Keras networks behind scikit-learn's interface, all trained by the same plain loop."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from tqdm import tqdm

from kws.arrays import Floats, Indices
from kws.compare.extraction import Rows
from kws.compare.protocols import Split
from kws.frontend import INPUT_SCALE, SILENT_FEATURE
from kws.training import networks
from kws.training.architectures import Layer
from kws.training.fit import Schedule, fastest_precision
from kws.training.framework import keras, tf
from kws.training.networks import KerasModel, Tensor
from kws.training.optimizer import Optimizer

# Its own, so that tuning `kws train` does not move the figures of every study.
_SCHEDULE = Schedule(batch_size=128, learning_rate=0.006, weight_decay=0.05)
_PATIENCE_EPOCHS = 8
_FEWEST_BATCHES = 32  # an epoch; fewer leave batch normalization's averages unsettled


@dataclass(eq=False)
class _Network(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Keeps the epoch that did best on validation, and stops once that is long past."""

    validation: Split
    epochs: int
    seed: int

    def _build(self, shape: tuple[int, ...], classes: int) -> KerasModel:
        raise NotImplementedError

    def _inputs(self, rows: Rows) -> Floats:
        return rows.astype(np.float32)

    def _augmentations(self) -> list[Callable[..., Tensor]]:
        return []

    def fit(self, rows: Rows, labels: Indices) -> Self:
        keras.utils.set_random_seed(self.seed)
        self.classes_, labels = np.unique(labels, return_inverse=True)
        with fastest_precision():
            network = self._build(rows.shape[1:], len(self.classes_))
        best_weights = self._train(network, rows, labels)
        exact = self._build(rows.shape[1:], len(self.classes_))
        exact.set_weights(best_weights)
        self._logits = networks.traced(exact)
        self.size_bytes_ = 4 * exact.count_params()
        return self

    def predict_proba(self, rows: Rows) -> Rows:
        chunks = (self._inputs(rows[start : start + 256]) for start in range(0, len(rows), 256))
        chances: Rows = softmax(np.concatenate([self._logits(chunk) for chunk in chunks]), axis=1)
        return chances

    def _train(self, network: KerasModel, rows: Rows, labels: Indices) -> list[Floats]:
        train, held = self.validation
        step, rng = self._stepper(network), np.random.default_rng(self.seed)
        self._logits = networks.traced(network)
        batches = max(_FEWEST_BATCHES, len(train) // _SCHEDULE.batch_size)
        size = min(_SCHEDULE.batch_size, max(8, len(train) // batches))
        self.history_: list[dict[str, float]] = []
        best_accuracy, best_epoch, best_weights = -1.0, 0, []
        for epoch in tqdm(range(self.epochs), "epochs", disable=None, leave=False):
            losses = []
            for number, batch in enumerate(np.resize(rng.permutation(train), (batches, size))):
                rate = _SCHEDULE.rate((epoch + (number + 0.5) / batches) / self.epochs)
                losses.append(step(self._inputs(rows[batch]), labels[batch], np.array(rate, "f")))
            accuracy = float(np.mean(self.predict_proba(rows[held]).argmax(axis=1) == labels[held]))
            self.history_.append({"loss": float(np.mean(losses)), "validation_accuracy": accuracy})
            if accuracy >= best_accuracy:
                best_accuracy, best_epoch, best_weights = accuracy, epoch, network.get_weights()
            elif epoch - best_epoch >= _PATIENCE_EPOCHS:
                break
        return best_weights

    def _stepper(self, network: KerasModel) -> Callable[..., Tensor]:
        *hidden, kernel, bias = network.trainable_weights
        optimizer = Optimizer(hidden, [kernel, bias], _SCHEDULE.weight_decay)
        augmentations = self._augmentations()

        def step(inputs: Tensor, labels: Tensor, rate: Tensor) -> Tensor:
            for augment in augmentations:
                inputs = augment(inputs, training=True)
            with tf.GradientTape() as tape:
                logits = network(inputs, training=True)
                loss = tf.reduce_mean(
                    tf.nn.sparse_softmax_cross_entropy_with_logits(labels, logits)
                )
            optimizer.descend(tape, loss, rate)
            return loss

        traced: Callable[..., Tensor] = tf.function(step, autograph=False)
        return traced


class DeepMlp(_Network):
    def _build(self, shape: tuple[int, ...], classes: int) -> KerasModel:
        x = inputs = keras.Input(shape)
        for units in (256, 128, 64):
            x = keras.layers.Dense(units, "relu")(x)
            x = keras.layers.Dropout(0.3)(keras.layers.BatchNormalization(momentum=0.95)(x))
        return keras.Model(inputs, keras.layers.Dense(classes, dtype="float32")(x))


@dataclass(eq=False)
class Cnn(_Network):
    layers: list[Layer]
    augmented: bool

    def _build(self, shape: tuple[int, ...], classes: int) -> KerasModel:
        return networks.build(self.layers, shape, classes)

    def _inputs(self, rows: Rows) -> Floats:
        return networks.as_input(rows)

    def _augmentations(self) -> list[Callable[..., Tensor]]:
        if not self.augmented:
            return []
        limit = -SILENT_FEATURE * INPUT_SCALE
        return [
            keras.layers.RandomZoom(0.1, 0.05, fill_mode="nearest"),
            keras.layers.RandomTranslation(0.1, 0.025, fill_mode="nearest"),  # time, then bands
            keras.layers.RandomContrast(0.2, value_range=(-limit, limit)),
        ]
