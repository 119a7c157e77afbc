"""The network as a list of layers for the C kernels: a kws_network_spec_t."""

import math
import struct
from typing import NamedTuple

import numpy as np

from kws.errors import KwsError
from kws.export.arena import Arena
from kws.export.blob import NetworkKind, Packer, Section, buffer_bytes
from kws.graph import Graph, Operator, QuantizedTensor, Sliding

# The KWS_KERNEL_ constants of kws_kernels.h.
_KERNELS = {
    "CONV_2D": 0,
    "FULLY_CONNECTED": 0,
    "ADD": 1,
    "AVERAGE_POOL_2D": 2,
    "MAX_POOL_2D": 3,
    "SOFTMAX": 4,
}
_LAYER = struct.Struct("<2I16s16s16s6H6ii2I")
_SCRATCH_PER_WORD = 6
_NOTHING = (0, 2)  # a scale of zero, with a shift that every kernel takes

# Work is counted in MACs, which take about an instruction each on a Cortex-M4.
_WORK_PER_STEP = 100_000
_WORK_PER_OUTPUT = 48
_WORK_PER_POOLED_VALUE = 12


class _Filters(NamedTuple):
    nudge: int = 0
    filters_offset: int = 0
    weights_offset: int = 0


def layers_section(graph: Graph) -> Section:
    graph.require({*_KERNELS, "RESHAPE"}, "the C runtime")
    arena = Arena.plan(graph)
    operators = [operator for operator in graph.operators if operator.name != "RESHAPE"]
    packer = Packer(f"3I{len(operators) * _LAYER.size}s")
    layers = b"".join(_layer(packer, operator, arena) for operator in operators)
    scratch_words = _SCRATCH_PER_WORD * math.ceil(graph.deepest_filter / 4)
    content = packer.pack(scratch_words, arena.size_bytes, len(operators), layers)
    memory = buffer_bytes([4 * scratch_words + arena.size_bytes])
    return Section(NetworkKind.LAYERS, content, memory)


def _layer(packer: Packer, operator: Operator, arena: Arena) -> bytes:
    source, result = operator.inputs[0], operator.output
    _require(operator, operator.activation == "NONE" or result.zero_point == -128, "an offset ReLU")
    other, sliding, filters = b"", Sliding((1, 1), (1, 1), (0, 0)), _Filters()
    scales = [0.0, 0.0, 0.0]  # of the input, the other term and the output
    work_per_output = _WORK_PER_OUTPUT + operator.macs // result.size
    match operator.name:
        case "CONV_2D":
            sliding, filters = operator.sliding, _filters(packer, operator)
        case "FULLY_CONNECTED":
            filters = _filters(packer, operator)
        case "AVERAGE_POOL_2D" | "MAX_POOL_2D":
            sliding = operator.sliding
            work_per_output += _WORK_PER_POOLED_VALUE * math.prod(sliding.size)
        case "ADD":
            term = operator.inputs[1]
            other, common = _place(term, arena), 2 * max(source.scale, term.scale)
            scales = [source.scale / common, term.scale / common, common / (2**20 * result.scale)]
        case "SOFTMAX":
            scales[0] = min(source.scale * 2**26, 2**31 - 1)
    pairs = _WORK_PER_STEP // (2 * work_per_output * result.shape[-1])
    return _LAYER.pack(
        _KERNELS[operator.name],
        2 * max(1, pairs),
        _place(source, arena, flat=operator.name == "FULLY_CONNECTED"),
        other,
        _place(result, arena),
        *sliding.size,
        *sliding.strides,
        *sliding.pads[:2],
        *(field for scale in scales for field in _fixed_point(scale)),
        *filters,
    )


def _require(operator: Operator, holds: bool, feature: str) -> None:
    if not holds:
        raise KwsError(f"the C runtime has no {operator.name} with {feature}: use --target tflm")


def _place(tensor: QuantizedTensor, arena: Arena, flat: bool = False) -> bytes:
    """A kws_tensor_t."""
    shape = (1, 1, tensor.size) if flat else (1, 1, *tensor.shape)[-3:]
    return struct.pack("<I2HIb3x", arena.offsets[tensor], *shape, tensor.zero_point)


def _filters(packer: Packer, operator: Operator) -> _Filters:
    source, kernel, *bias = operator.inputs
    count = kernel.shape[0]
    weights = kernel.values("i1").reshape(count, -1)
    biases = (bias[0].values("<i4") if bias else 0) - source.zero_point * weights.sum(axis=1)
    products = np.resize(kernel.scales, count) * source.scale
    scales = [_fixed_point(product / operator.output.scale) for product in products.tolist()]
    padded = np.pad(weights, ((0, count % 2), (0, -weights.shape[1] % 4)))
    depth = padded.shape[1]
    _require(operator, all(shift >= 2 for _, shift in scales), "so fine an output scale")
    _require(operator, depth < 2**16, "so deep a filter")
    _require(operator, np.abs(biases).max() + depth * 128**2 < 2**31, "so large a bias")

    filters = [*np.column_stack([biases, scales]), *[(0, *_NOTHING)] * (count % 2)]
    woven = padded.reshape(len(padded) // 2, 2, -1, 4).swapaxes(1, 2)
    # LiteRT's reference kernels round a convolution twice, and a dense layer once.
    nudge = 2**30 if operator.name == "CONV_2D" else 0
    return _Filters(nudge, packer.add_array("i4", filters), packer.add_array("i1", woven))


def _fixed_point(scale: float) -> tuple[int, int]:
    """A kws_scale_t, rounded as TFLite's QuantizeMultiplier rounds."""
    fraction, exponent = math.frexp(scale)
    multiplier = math.floor(fraction * 2**31 + 0.5)
    if multiplier == 2**31:
        multiplier, exponent = 2**30, exponent + 1
    return (multiplier, -exponent) if exponent >= -31 else _NOTHING
