"""A list of layers to a Keras network: the one definition for training and for export."""

import itertools
import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from kws.arrays import Features, Floats
from kws.errors import KwsError
from kws.frontend import INPUT_SCALE
from kws.training.architectures import Layer
from kws.training.framework import USES_ONEDNN, keras, tf
from kws.window_model import WindowModel

Tensor = Any
KerasModel = Any

_LARGEST_LAYER = 1024  # building comes before the weights can be checked, and could fill memory


class FusedBatchNorm(keras.layers.BatchNormalization):  # type: ignore[misc]
    """Keras 3 dropped the fused kernel, which makes a step on a CPU about a quarter shorter."""

    def call(self, inputs: Tensor, training: bool = False) -> Tensor:
        if not training:
            return super().call(inputs, training=False)
        outputs, *moments = tf.compat.v1.nn.fused_batch_norm(
            inputs, self.gamma.value, self.beta.value, epsilon=self.epsilon
        )
        for average, moment in zip((self.moving_mean, self.moving_variance), moments, strict=True):
            average.assign(self.momentum * average + (1 - self.momentum) * moment)
        return outputs


class _Builder:
    """One method per kind of layer."""

    def __init__(self) -> None:
        self._names = (f"layer{number:04}" for number in itertools.count())

    def conv(self, x: Tensor, **shape: Any) -> Tensor:
        return keras.layers.ReLU()(self._linear(x, **shape))

    def block(self, x: Tensor, channels: int, width: int, stride: int) -> Tensor:
        y = self.conv(x, channels=channels, kernel=(1, width), strides=(1, stride))
        y = self._linear(y, channels, (1, width))
        if stride > 1 or x.shape[-1] != channels:
            x = self._linear(x, channels, (1, 1), (1, stride))
        return keras.layers.ReLU()(x + y)

    def fold(self, x: Tensor) -> Tensor:
        # Time moves to the last spatial axis, along which CPU kernels vectorize.
        return keras.layers.Reshape((1, x.shape[1], x.shape[2] * x.shape[3]))(x)

    def max_pool(self, x: Tensor) -> Tensor:
        return keras.layers.MaxPooling2D()(x)

    def average(self, x: Tensor) -> Tensor:
        return self.flatten(keras.layers.AveragePooling2D(x.shape[1:3])(x))

    def flatten(self, x: Tensor) -> Tensor:
        return keras.layers.Reshape((math.prod(x.shape[1:]),))(x)

    def dense(self, x: Tensor, units: int) -> Tensor:
        return keras.layers.Dense(units, "relu", name=next(self._names))(x)

    def dropout(self, x: Tensor, rate: float) -> Tensor:
        return keras.layers.Dropout(rate)(x)

    def logits(self, x: Tensor, count: int) -> Tensor:
        return keras.layers.Dense(count, dtype="float32", name=next(self._names))(x)

    def _linear(
        self,
        x: Tensor,
        channels: int,
        kernel: Sequence[int],
        strides: Sequence[int] = (1, 1),
        padding: str = "same",
        normalize: bool = True,
    ) -> Tensor:
        x = keras.layers.Conv2D(
            channels, kernel, strides, padding, use_bias=not normalize, name=next(self._names)
        )(x)
        return FusedBatchNorm(momentum=0.95, name=next(self._names))(x) if normalize else x


def build(layers: Sequence[Layer], window_shape: tuple[int, ...], label_count: int) -> KerasModel:
    """[n, frames, bands, 1] scaled features to [n, labels] logits."""
    builder = _Builder()
    x = inputs = keras.Input((*window_shape, 1))
    for layer in layers:
        settings = dict(layer)
        x = getattr(builder, settings.pop("kind"))(x, **settings)
    return keras.Model(inputs, builder.logits(x, label_count))


def as_input(features: Features) -> Floats:
    return features[..., None] * np.float32(INPUT_SCALE)


def traced(network: KerasModel) -> Callable[[Floats], Floats]:
    """A batch of any size to its logits."""
    signature = [tf.TensorSpec(network.input_shape)]
    run = tf.function(lambda x: network(x, training=False), signature, autograph=False)

    def logits(inputs: Floats) -> Floats:
        # Without AVX-512, oneDNN takes 20 times as long for one row as for two.
        batch = inputs.repeat(2, axis=0) if USES_ONEDNN and len(inputs) == 1 else inputs
        return np.array(run(batch))[: len(inputs)]

    return logits


def predictor(network: KerasModel) -> Callable[[Features], Floats]:
    """[n, frames, bands] features to logits."""
    run = traced(network)
    return lambda features: run(as_input(features))


def favour(network: KerasModel, labels: Sequence[int], log_odds: float) -> None:
    kernel, bias = network.layers[-1].get_weights()
    bias[list(labels)] += log_odds
    network.layers[-1].set_weights([kernel, bias])


def weighted_layers(network: KerasModel) -> list[Any]:
    """In the order that `build` made them. Keras's own order may change between its releases."""
    return sorted((layer for layer in network.layers if layer.weights), key=lambda one: one.name)


def _variables(network: KerasModel) -> list[Any]:
    return [variable for layer in weighted_layers(network) for variable in layer.weights]


def pack_weights(network: KerasModel) -> bytes:
    return b"".join(variable.numpy().astype("<f4").tobytes() for variable in _variables(network))


def unpack_weights(network: KerasModel, packed: bytes) -> None:
    variables = _variables(network)
    ends = np.cumsum([np.prod(variable.shape) for variable in variables])
    if ends[-1] * 4 != len(packed):
        raise ValueError("the weights do not fit the layers")
    for variable, values in zip(
        variables, np.split(np.frombuffer(packed, "<f4"), ends), strict=False
    ):
        variable.assign(values.reshape(variable.shape))


def average_with(network: KerasModel, packed: bytes, share: float) -> None:
    """Sound only for the weights that it was trained from, and not far from them."""
    own, other = (np.frombuffer(one, "<f4") for one in (pack_weights(network), packed))
    unpack_weights(network, (own + share * (other - own)).astype("<f4").tobytes())


def float_network(model: WindowModel) -> KerasModel:
    try:
        sizes = [size for layer in model.layers for size in tf.nest.flatten(layer)]
        if not all(isinstance(size, str) or 0 <= size <= _LARGEST_LAYER for size in sizes):
            raise ValueError("a layer has an impossible size")
        network = build(model.layers, model.window_shape, len(model.labels))
        unpack_weights(network, model.weights)
    except Exception as error:  # edited layers can fail anywhere in Keras
        reason = " ".join(str(error).split())
        raise KwsError(
            f"the model's float network is damaged ({reason}): train it again"
        ) from error
    return network
