"""The network as a list of layers for the C kernels."""

import math
from typing import Any

import numpy as np

from kws.errors import KwsError
from kws.export.arena import Arena
from kws.export.ctext import Tables
from kws.graph import Graph, Operator, Sweep, Tensor

_KERNELS = {
    "ADD": "add",
    "AVERAGE_POOL_2D": "average_pool",
    "CONV_2D": "convolve",
    "FULLY_CONNECTED": "convolve",
    "MAX_POOL_2D": "max_pool",
    "SOFTMAX": "softmax",
}
_LAYER_BYTES = 104  # sizeof(kws_layer_t)
_NOTHING = (0, 2)  # a scale of zero, with a shift that every kernel takes

# Work is counted in MACs, which take about an instruction each on a Cortex-M4.
_WORK_PER_STEP = 100_000
_WORK_PER_OUTPUT = 48
_WORK_PER_POOLED_VALUE = 12

Fields = dict[str, Any]  # of a kws_layer_t


def add_layers(tables: Tables, graph: Graph) -> int:
    """Returns the bytes of RAM that the network takes."""
    graph.require({*_KERNELS, "RESHAPE"}, "the C runtime")
    arena = Arena.plan(graph)
    operators = [operator for operator in graph.operators if operator.name != "RESHAPE"]
    layers = [_layer(tables, op, number, arena) for number, op in enumerate(operators)]
    tables.array(f"const {tables.name('layer_t')}", "layers", _LAYER_BYTES, layers)
    # Two patches as bytes, and again as 16-bit values.
    scratch_words = 6 * math.ceil(graph.deepest_filter / 4)
    words = scratch_words + math.ceil(arena.size_bytes / 4)
    tables.define(layers=len(layers), scratch_words=scratch_words, network_words=words)
    return 4 * words


def _layer(tables: Tables, operator: Operator, number: int, arena: Arena) -> Fields:
    source, result = operator.inputs[0], operator.output
    _require(operator, operator.activation == "NONE" or result.zero_point == -128, "an offset ReLU")
    layer: Fields = {
        "kernel": tables.name(_KERNELS[operator.name]),
        "input": _place(source, arena, flat=operator.name == "FULLY_CONNECTED"),
        "output": _place(result, arena),
    }
    work_per_output = _WORK_PER_OUTPUT + operator.macs // result.size
    match operator.name:
        case "CONV_2D":
            layer |= _sweep(operator.sweep) | _filters(tables, operator, number)
        case "FULLY_CONNECTED":
            layer |= _sweep(Sweep((1, 1), (1, 1), (0, 0))) | _filters(tables, operator, number)
        case "AVERAGE_POOL_2D" | "MAX_POOL_2D":
            layer |= _sweep(operator.sweep)
            work_per_output += _WORK_PER_POOLED_VALUE * math.prod(operator.sweep.size)
        case "ADD":
            other = operator.inputs[1]
            common = 2 * max(source.scale, other.scale)
            layer |= {
                "other": _place(other, arena),
                "input_scale": _fixed_point(source.scale / common),
                "other_scale": _fixed_point(other.scale / common),
                "output_scale": _fixed_point(common / (2**20 * result.scale)),
            }
        case "SOFTMAX":
            layer["input_scale"] = _fixed_point(min(source.scale * 2**26, 2**31 - 1))
    pairs = _WORK_PER_STEP // (2 * work_per_output * result.shape[-1])
    return layer | {"positions_per_step": 2 * max(1, pairs)}


def _require(operator: Operator, holds: bool, feature: str) -> None:
    if not holds:
        raise KwsError(f"the C runtime has no {operator.name} with {feature}: use --target tflm")


def _place(tensor: Tensor, arena: Arena, flat: bool = False) -> tuple[int, ...]:
    shape = (1, 1, tensor.size) if flat else (1, 1, *tensor.shape)[-3:]
    return arena.offsets[tensor], *shape, tensor.zero_point


def _sweep(sweep: Sweep) -> Fields:
    return {"sweep": (*sweep.size, *sweep.strides, *sweep.pads[:2])}


def _filters(tables: Tables, operator: Operator, number: int) -> Fields:
    source, kernel, *bias = operator.inputs
    count = kernel.shape[0]
    weights = kernel.values("i1").reshape(count, -1)
    biases = (bias[0].values("<i4") if bias else 0) - source.zero_point * weights.sum(axis=1)
    products = np.resize(kernel.scales, count) * source.scale
    scales = [_fixed_point(product / operator.output.scale) for product in products.tolist()]
    _require(operator, all(shift >= 2 for _, shift in scales), "so fine an output scale")

    filters = [*zip(biases.tolist(), scales, strict=True), *[(0, _NOTHING)] * (count % 2)]
    padded = np.pad(weights, ((0, count % 2), (0, -weights.shape[1] % 4)))
    woven = padded.reshape(len(padded) // 2, 2, -1, 4).swapaxes(1, 2).ravel().tolist()
    aligned = tables.name("word_aligned").upper()
    return {
        # LiteRT's reference kernels round a convolution twice, and a dense layer once.
        "nudge": 2**30 if operator.name == "CONV_2D" else 0,
        "filters": tables.array(
            f"static const {tables.name('filter_t')}", f"filters_{number}", 12, filters
        ),
        "weights": tables.array(f"static const {aligned} int8_t", f"weights_{number}", 1, woven),
    }


def _fixed_point(scale: float) -> tuple[int, int]:
    """A kws_scale_t, rounded as TFLite's QuantizeMultiplier rounds."""
    fraction, exponent = math.frexp(scale)
    multiplier = math.floor(fraction * 2**31 + 0.5)
    if multiplier == 2**31:
        multiplier, exponent = 2**30, exponent + 1
    return (multiplier, -exponent) if exponent >= -31 else _NOTHING
