"""The phone network: one definition, for training on whole streams and for streaming."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from kws.phones.inventory import OUTPUTS
from kws.phones.network import STRIDE
from kws.training.framework import keras, tf
from kws.training.networks import FusedBatchNorm, Tensor

# Channels, kernel and stride in time. 40 bands become 19, 9 and 4, with none left over.
_STEM = ((16, (5, 4), STRIDE), (32, (3, 3), 1), (32, (3, 3), 1))

# Takes [1, time, bands, channels] and a count, and puts that many earlier frames in front.
type History = Callable[[Tensor, int], Tensor]


@dataclass(frozen=True)
class Shape:
    width: int = 128
    hidden: int = 256
    blocks: int = 8
    kernel: int = 5
    looking_ahead: int = 3  # blocks whose shortcut is a frame late, so that they see the next one
    # The blocks before the embedding. A later one would only repeat the logits' mistakes.
    embedded_after: int = 6


def zeros_before(x: Tensor, frames: int) -> Tensor:
    return tf.pad(x, [[0, 0], [frames, 0], [0, 0], [0, 0]])


class PhoneNetwork:
    """Causal: [1, frames, bands, 1] scaled features to [1, frames / STRIDE, 1, OUTPUTS] logits.

    It also gives the hidden layer from which the embedding is projected. No constant holds the
    number of frames, so that the converted network can be resized.
    """

    def __init__(self, shape: Shape, bands: int) -> None:
        self._shape, self.bands = shape, bands
        self.layers: list[Any] = []
        self(tf.zeros((1, STRIDE, bands, 1)))

    def __call__(
        self, x: Tensor, training: bool = False, past: History = zeros_before
    ) -> tuple[Tensor, Tensor]:
        shape, layers, made = self._shape, keras.layers, iter(list(self.layers))

        def layer(kind: Any, *arguments: Any, **settings: Any) -> Any:
            """Made in the first call, and met again in the same order in later ones."""
            if (found := next(made, None)) is None:
                found = kind(*arguments, **settings, name=f"layer{len(self.layers)}")
                self.layers.append(found)
            return found

        def normalized(x: Tensor) -> Tensor:
            return layer(FusedBatchNorm, momentum=0.99)(x, training=training)

        for channels, kernel, stride in _STEM:
            convolve = layer(layers.Conv2D, channels, kernel, (stride, 2), use_bias=False)
            x = tf.nn.relu(normalized(convolve(past(x, kernel[0] - stride))))
        x = tf.reshape(x, (1, -1, 1, x.shape[2] * x.shape[3]))
        x = layer(layers.Conv2D, shape.width, 1)(x)
        for block in range(shape.blocks):
            x = past(x, shape.kernel - 1)
            y = normalized(layer(layers.DepthwiseConv2D, (shape.kernel, 1), use_bias=False)(x))
            y = layer(layers.Conv2D, shape.hidden, 1, activation="relu")(y)
            small = keras.initializers.VarianceScaling(0.1)
            y = layer(layers.Conv2D, shape.width, 1, kernel_initializer=small)(y)
            late = int(block < shape.looking_ahead)
            x = x[:, shape.kernel - 1 - late : -late or None] + y
            if block < shape.embedded_after:
                hidden = x
        x = tf.nn.relu(normalized(layer(layers.Conv2D, shape.hidden, 1, use_bias=False)(x)))
        return layer(layers.Conv2D, OUTPUTS, 1)(x), hidden

    @property
    def variables(self) -> list[Any]:
        return [variable for layer in self.layers for variable in layer.weights]

    def save(self, path: Path) -> None:
        np.concatenate([v.numpy().ravel() for v in self.variables]).astype("<f2").tofile(path)

    def load(self, path: Path) -> None:
        ends = np.cumsum([np.prod(variable.shape) for variable in self.variables])
        parts = np.split(np.fromfile(path, "<f2").astype(np.float32), ends[:-1])
        for variable, values in zip(self.variables, parts, strict=True):
            variable.assign(values.reshape(variable.shape))
