"""The network as a list of layers for the C kernels: a kws_network_spec_t."""

import math
import struct
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from kws.errors import KwsError
from kws.export.arena import Arena
from kws.export.blob import NetworkKind, Packer, Section, buffer_bytes
from kws.export.integer_network import (
    NOTHING,
    filter_scales,
    filter_weights,
    fixed_point,
    sum_scales,
)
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
_STREAMING_KERNELS = {"DEPTHWISE_CONV_2D": 5, "CONCATENATION": 6, "STRIDED_SLICE": 6}
_LAYER = struct.Struct("<2I16s16s16s6H6ii2I")
_TENSOR = struct.Struct("<I2HIb3x")
_SCRATCH_PER_WORD = 6
_LEAST_SHIFT = 2

# Work is counted in MACs, which take about an instruction each on a Cortex-M4.
_WORK_PER_STEP = 100_000
_WORK_PER_OUTPUT = 48
_WORK_PER_POOLED_VALUE = 12


class _Filters(NamedTuple):
    nudge: int = 0
    filters_offset: int = 0
    weights_offset: int = 0


def layers_section(graph: Graph) -> Section:
    graph.require(
        {*_KERNELS, "RESHAPE", *(_STREAMING_KERNELS if graph.states else ())}, "the C runtime"
    )
    graph = _in_streaming_order(graph) if graph.states else graph
    arena = Arena.plan(graph)
    count = sum(_layer_count(operator) for operator in graph.operators)
    packer = Packer(f"3I{count * _LAYER.size}s")
    # LiteRT's reference kernels round a convolution twice, and a dense layer once. The phone
    # network follows `IntegerNetwork` instead.
    nudge = 0 if graph.states else 2**30
    layers = b"".join(
        layer for one in graph.operators for layer in _layers(packer, one, arena, nudge)
    )
    scratch_words = _SCRATCH_PER_WORD * math.ceil(graph.deepest_filter / 4)
    content = packer.pack(scratch_words, arena.size_bytes, count, layers)
    memory = buffer_bytes([4 * scratch_words + arena.size_bytes])
    return Section(NetworkKind.LAYERS, content, memory)


def _in_streaming_order(graph: Graph) -> Graph:
    """Each state is saved as soon as it can be, which frees its source. The logits come last."""
    made_at = {operator.output: step for step, operator in enumerate(graph.operators)}
    saved = {following: state for state, following in graph.states}

    def place(operator: Operator) -> float:
        if operator.output is graph.output:
            return math.inf
        early = operator.output in saved
        return made_at.get(operator.inputs[0], -1) + 0.5 if early else made_at[operator.output]

    operators = sorted(graph.operators, key=place)
    overwritten = {graph.output}
    for operator in operators:
        _require(operator, overwritten.isdisjoint(operator.inputs), "so late a use of an output")
        overwritten.add(saved.get(operator.output, graph.output))
    _require(operators[0], graph.input in operators[0].inputs, "no features")
    return replace(graph, operators=tuple(operators))


def _layer_count(operator: Operator) -> int:
    return {"RESHAPE": 0, "CONCATENATION": len(operator.inputs)}.get(operator.name, 1)


def _layers(packer: Packer, operator: Operator, arena: Arena, nudge: int) -> Iterator[bytes]:
    result, end = operator.output, arena.offsets[operator.output] + operator.output.size
    match operator.name:
        case "RESHAPE":
            pass
        case "CONCATENATION":
            for source in reversed(operator.inputs):  # the first layer must read the features
                end -= source.size
                yield _copy(arena.offsets[source], end, source.size)
        case "STRIDED_SLICE":
            source = operator.inputs[0]
            skipped = operator.slice_starts[1] * source.size // source.shape[1]
            yield _copy(arena.offsets[source] + skipped, arena.offsets[result], result.size)
        case _:
            yield _layer(packer, operator, arena, nudge)


def _copy(source: int, destination: int, size: int) -> bytes:
    places = [_TENSOR.pack(offset, 1, 1, size, 0) for offset in (source, destination)]
    return _LAYER.pack(_STREAMING_KERNELS["CONCATENATION"], 1, places[0], b"", places[1], *[0] * 15)


def _layer(packer: Packer, operator: Operator, arena: Arena, nudge: int) -> bytes:
    source, result = operator.inputs[0], operator.output
    _require(operator, operator.activation == "NONE" or result.zero_point == -128, "an offset ReLU")
    if operator.name == "DEPTHWISE_CONV_2D":
        _, strides, pads = operator.sliding
        along_time = source.shape[2] == 1 and max(strides) == 1 and not any(pads)
        _require(operator, along_time, "padding, a stride or a second axis")
    other, sliding, filters = b"", Sliding((1, 1), (1, 1), (0, 0)), _Filters()
    scales = [0.0, 0.0, 0.0]  # of the input, the other term and the output
    work_per_output = _WORK_PER_OUTPUT + operator.macs // result.size
    match operator.name:
        case "CONV_2D" | "DEPTHWISE_CONV_2D":
            sliding, filters = operator.sliding, _filters(packer, operator, nudge)
        case "FULLY_CONNECTED":
            filters = _filters(packer, operator, 0)
        case "AVERAGE_POOL_2D" | "MAX_POOL_2D":
            sliding = operator.sliding
            work_per_output += _WORK_PER_POOLED_VALUE * math.prod(sliding.size)
        case "ADD":
            other, scales = _place(operator.inputs[1], arena), sum_scales(operator)
            _require_coarse(operator, [fixed_point(scales[2])])
        case "SOFTMAX":
            scales[0] = min(source.scale * 2**26, 2**31 - 1)
    pairs = _WORK_PER_STEP // (2 * work_per_output * result.shape[-1])
    return _LAYER.pack(
        (_KERNELS | _STREAMING_KERNELS)[operator.name],
        2 * max(1, pairs),
        _place(source, arena, flat=operator.name == "FULLY_CONNECTED"),
        other,
        _place(result, arena),
        *sliding.size,
        *sliding.strides,
        *sliding.pads[:2],
        *(field for scale in scales for field in fixed_point(scale)),
        *filters,
    )


def _require(operator: Operator, holds: bool, feature: str) -> None:
    if not holds:
        raise KwsError(f"the C runtime has no {operator.name} with {feature}: use --target tflm")


def _require_coarse(operator: Operator, scales: list[tuple[int, int]]) -> None:
    _require(operator, all(shift >= _LEAST_SHIFT for _, shift in scales), "so fine an output scale")


def _place(tensor: QuantizedTensor, arena: Arena, flat: bool = False) -> bytes:
    """A kws_tensor_t."""
    shape = (1, 1, tensor.size) if flat else (1, 1, *tensor.shape)[-3:]
    return _TENSOR.pack(arena.offsets[tensor], *shape, tensor.zero_point)


def _filters(packer: Packer, operator: Operator, nudge: int) -> _Filters:
    (weights, biases), scales = filter_weights(operator), filter_scales(operator)
    count = len(weights)
    padded = np.pad(weights, ((0, count % 2), (0, -weights.shape[1] % 4)))
    depth = padded.shape[1]
    _require_coarse(operator, scales)
    _require(operator, depth < 2**16, "so deep a filter")
    _require(operator, np.abs(biases).max() + depth * 128**2 < 2**31, "so large a bias")

    filters = [*np.column_stack([biases, scales]), *[(0, *NOTHING)] * (count % 2)]
    woven = padded.reshape(len(padded) // 2, 2, -1, 4).swapaxes(1, 2)
    table = packer.add_array("i4", filters)
    return _Filters(
        nudge,
        table,
        packer.add_array("i1", weights if operator.name == "DEPTHWISE_CONV_2D" else woven),
    )
