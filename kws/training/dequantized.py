"""An int8 phone network as float variables that can be trained, and back again."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from ai_edge_litert import schema_py_generated as schema

from kws.arrays import Floats
from kws.backends import Int8Tensors
from kws.graph import Graph, Operator, QuantizedTensor
from kws.training.framework import keras, tf
from kws.training.networks import Tensor


class _Weights(NamedTuple):
    """Scaled to one size, so that one learning rate suits every layer."""

    variable: Tensor
    size: float

    @classmethod
    def of(cls, values: Floats) -> _Weights:
        size = float(np.sqrt(np.mean(np.square(values)))) + 1e-9
        return cls(keras.Variable(values / size), size)

    def real(self) -> Tensor:
        return self.variable.value * self.size


class DequantizedNetwork:
    """Runs whole recordings, each from the silent state. No int8 scale ever changes."""

    def __init__(self, flatbuffer: bytes, silent_state: Int8Tensors) -> None:
        self._flatbuffer, self.graph = flatbuffer, Graph.read(flatbuffer)
        pairs = zip(self.graph.inputs[1:], silent_state, strict=True)
        self._states = {state: _real(state, steps) for state, steps in pairs}
        self._weights = {
            tensor: _Weights.of(tensor.values(dtype).astype("f4") * _scales(operator, tensor))
            for operator in self.graph.operators
            for tensor, dtype in _constants(operator)
        }
        self.variables = [one.variable for one in self._weights.values()]

    def __call__(self, inputs: Tensor) -> tuple[Tensor, Tensor]:
        """[n, frames, bands, 1] to logits and embeddings, each [n, frames / STRIDE, values]."""
        values = {state: tf.repeat(one, inputs.shape[0], 0) for state, one in self._states.items()}
        values |= {self.graph.input: inputs, **{k: v.real() for k, v in self._weights.items()}}
        for operator in self.graph.operators:
            output = operator.output
            result = _run(operator, [values.get(one) for one in operator.inputs])
            # The range includes any ReLU, and training must not lean on what int8 would cut off.
            values[output] = tf.clip_by_value(result, *_real(output, np.array([-128, 127])))
        return values[self.graph.output][:, :, 0], values[self.graph.outputs[-1]][:, :, 0]

    def flatbuffer(self) -> bytes:
        """The original, with the weights that the variables now round to."""
        content = bytearray(self._flatbuffer)
        model = schema.Model.GetRootAs(content)
        stored = model.Subgraphs(0)
        for number, operator in enumerate(self.graph.operators):
            for position, (tensor, dtype) in enumerate(_constants(operator), 1):
                steps = np.rint(self._weights[tensor].real().numpy() / _scales(operator, tensor))
                most = 127 if dtype == "i1" else 2**30
                buffer = stored.Tensors(stored.Operators(number).Inputs(position)).Buffer()
                target = model.Buffers(buffer).DataAsNumpy().view(dtype)
                target[:] = steps.clip(-most, most).ravel()
        return bytes(content)


def _constants(operator: Operator) -> list[tuple[QuantizedTensor, str]]:
    """Filters and biases, with their types."""
    return [*zip(operator.inputs[1:], ("i1", "<i4"), strict=True)] if operator.macs else []


def _scales(operator: Operator, tensor: QuantizedTensor) -> Floats:
    filters_first = operator.name == "CONV_2D" and len(tensor.shape) > 1
    return np.array(tensor.scales, np.float32).reshape((-1, 1, 1, 1) if filters_first else -1)


def _real(tensor: QuantizedTensor, steps: np.ndarray) -> Floats:
    return (steps.astype(np.float32) - tensor.zero_point) * np.float32(tensor.scale)


def _run(operator: Operator, inputs: Sequence[Tensor]) -> Tensor:
    x, *others = inputs
    match operator.name:
        case "CONV_2D":
            filters = tf.transpose(others[0], (1, 2, 3, 0))
            return tf.nn.conv2d(x, filters, operator.sliding.strides, "VALID") + others[1]
        case "DEPTHWISE_CONV_2D":  # along time; oneDNN's kernel is very slow at this shape
            taps = tf.unstack(others[0][0])
            frames = x.shape[1] - len(taps) + 1
            return sum(x[:, at : at + frames] * tap for at, tap in enumerate(taps)) + others[1]
        case "CONCATENATION":
            return tf.concat(inputs, axis=1)
        case "STRIDED_SLICE":
            dropped = operator.inputs[0].shape[1] - operator.output.shape[1]
            return x[:, operator.slice_starts[1] :][:, : x.shape[1] - dropped]
        case "RESHAPE":
            return tf.reshape(x, (*x.shape[:2], *operator.output.shape[2:]))
    return x + others[0]  # ADD
