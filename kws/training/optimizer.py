"""Muon for kernels and Adam for the rest. Keras's own Muon leaves convolutions to Adam."""

import math
from collections.abc import Sequence
from typing import Any

from kws.training.framework import tf
from kws.training.networks import Tensor

_MOMENTUM, _SQUARE_MOMENTUM = 0.9, 0.99
_NEWTON_SCHULZ = (3.4445, -4.7750, 2.0315)  # from Jordan et al., 2024


def _orthogonalized(gradient: Tensor) -> Tensor:
    """The same directions with every singular value near one, at the size of an Adam step."""
    x = tf.reshape(gradient, (-1, gradient.shape[-1]))
    tall = x.shape[0] > x.shape[1]
    x = tf.transpose(x) if tall else x
    x /= tf.norm(x) + 1e-9
    a, b, c = _NEWTON_SCHULZ
    for _ in range(4):
        gram = tf.matmul(x, x, transpose_b=True)
        x = a * x + (b * gram + c * gram @ gram) @ x
    x *= 0.2 * math.sqrt(x.shape[1])
    return tf.reshape(tf.transpose(x) if tall else x, gradient.shape)


class Optimizer:
    def __init__(self, variables: Sequence[Any], outputs: Sequence[Any], decay: float) -> None:
        """`outputs` are the last layers' variables, which Muon does not suit."""
        self._variables, self._decay = [*variables, *outputs], decay
        self._means = [tf.Variable(tf.zeros(v.shape)) for v in self._variables]
        self._squares = {
            index: tf.Variable(tf.zeros(v.shape))
            for index, v in enumerate(self._variables)
            if len(v.shape) == 1 or index >= len(variables)
        }
        self._steps = tf.Variable(0.0)

    @property
    def state(self) -> list[Any]:
        return [self._steps, *self._means, *self._squares.values()]

    def descend(self, tape: Any, loss: Tensor, rate: Tensor) -> None:
        gradients = tape.gradient(loss, [variable.value for variable in self._variables])
        unbias = 1 - _SQUARE_MOMENTUM ** self._steps.assign_add(1)
        for index, (variable, gradient) in enumerate(zip(self._variables, gradients, strict=True)):
            mean = self._means[index]
            mean = mean.assign(_MOMENTUM * mean + (1 - _MOMENTUM) * gradient)
            if (square := self._squares.get(index)) is None:
                step = _orthogonalized(_MOMENTUM * mean + (1 - _MOMENTUM) * gradient)
            else:
                square = square.assign(square + (1 - _SQUARE_MOMENTUM) * (gradient**2 - square))
                step = mean / (tf.sqrt(square / unbias) + 1e-8)
            if len(variable.shape) > 1:
                step += self._decay * variable.value
            variable.assign_sub(rate * step)
