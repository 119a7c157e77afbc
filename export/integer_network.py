"""The C runtime's arithmetic, where no TFLite kernel gives it: the phone network's known answers.

TFLite's reference convolutions round twice, and so now and then wrongly, which the phone network's
state carries on. The C rounds them once, as XNNPACK does in `kws listen`, but without its floats.
"""

import math

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from kws.arrays import Indices
from kws.backends import Int8Tensors
from kws.graph import Graph, Operator

ADD_HEADROOM = 2**20
NOTHING = (0, 2)  # a scale of zero, with a shift that every kernel takes


def fixed_point(scale: float) -> tuple[int, int]:
    """A kws_scale_t, rounded as TFLite's QuantizeMultiplier rounds."""
    fraction, exponent = math.frexp(scale)
    multiplier = math.floor(fraction * 2**31 + 0.5)
    if multiplier == 2**31:
        multiplier, exponent = 2**30, exponent + 1
    return (multiplier, -exponent) if exponent >= -31 else NOTHING


def filter_scales(operator: Operator) -> list[tuple[int, int]]:
    """From each filter's sum to the output."""
    source, kernel, *_ = operator.inputs
    products = np.resize(kernel.scales, operator.output.shape[-1]) * source.scale
    return [fixed_point(product / operator.output.scale) for product in products.tolist()]


def filter_weights(operator: Operator) -> tuple[Indices, Indices]:
    """[filters, depth], and the biases with the input's zero point folded in."""
    source, kernel, *bias = operator.inputs
    count, values = operator.output.shape[-1], kernel.values("i1")
    depthwise = operator.name == "DEPTHWISE_CONV_2D"
    weights = values.reshape(-1, count).T if depthwise else values.reshape(count, -1)
    return weights, (bias[0].values("<i4") if bias else 0) - source.zero_point * weights.sum(axis=1)


def sum_scales(operator: Operator) -> list[float]:
    """Of an ADD: from each term to a common scale, and from that to the output."""
    one, other = (term.scale for term in operator.inputs)
    common = 2 * max(one, other)
    return [one / common, other / common, common / (ADD_HEADROOM * operator.output.scale)]


class IntegerNetwork:
    """Every input to every output, for the operators of a phone network."""

    def __init__(self, graph: Graph) -> None:
        names = "ADD CONCATENATION CONV_2D DEPTHWISE_CONV_2D RESHAPE STRIDED_SLICE"
        graph.require(names.split(), "the C runtime's phone network")
        self._graph = graph
        self._filters = {
            operator: (*filter_weights(operator), *np.transpose(filter_scales(operator)))
            for operator in graph.operators
            if operator.macs
        }

    def __call__(self, inputs: Int8Tensors) -> Int8Tensors:
        graph = self._graph
        values = dict(zip(graph.inputs, (one.astype(np.int64) for one in inputs), strict=True))
        for operator in graph.operators:
            sources = [values[tensor] for tensor in operator.inputs if not tensor.constant]
            values[operator.output] = self._result(operator, sources).clip(-128, 127)
        return [values[tensor].astype(np.int8) for tensor in graph.outputs]

    def _result(self, operator: Operator, sources: list[Indices]) -> Indices:
        result = operator.output
        match operator.name:
            case "RESHAPE":
                return sources[0].reshape(result.shape)
            case "CONCATENATION":
                return np.concatenate(sources, axis=1)
            case "STRIDED_SLICE":
                return sources[0][:, operator.slice_starts[1] :][:, : result.shape[1]]
            case "ADD":
                *scales, last = sum_scales(operator)
                one, other = (
                    _scaled((values - term.zero_point) * ADD_HEADROOM, scale)
                    for values, term, scale in zip(sources, operator.inputs, scales, strict=True)
                )
                return _scaled(one + other, last) + result.zero_point
        return self._convolved(operator, sources[0]) + result.zero_point

    def _convolved(self, operator: Operator, source: Indices) -> Indices:
        weights, biases, multipliers, shifts = self._filters[operator]
        size, (down, across), (top, left, bottom, right) = operator.sliding
        pads = (0, 0), (top, bottom), (left, right), (0, 0)
        padded = np.pad(source, pads, constant_values=operator.inputs[0].zero_point)
        patches = sliding_window_view(padded, size, axis=(1, 2))[:, ::down, ::across]
        places = patches.shape[:3]
        if operator.name == "DEPTHWISE_CONV_2D":
            sums = (patches.reshape(*places, *weights.shape) * weights).sum(axis=-1)
        else:
            sums = np.moveaxis(patches, 3, -1).reshape(*places, -1) @ weights.T
        rounded: Indices = ((sums + biases) * multipliers + (1 << 30 + shifts)) >> 31 + shifts
        return rounded


def _scaled(values: Indices, scale: float) -> Indices:
    """As kws_multiply and then kws_shift_down round."""
    multiplier, shift = fixed_point(scale)
    product = (values * multiplier + 2**30) >> 31
    rounded: Indices = np.sign(product) * ((np.abs(product) + (1 << shift >> 1)) >> shift)
    return rounded
