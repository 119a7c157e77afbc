"""The int8 network as ONNX: the same weights and scales, between quantize and dequantize nodes.

tf2onnx is not used: it drops the bias of a dense layer that follows a pool.
"""

import itertools
from collections.abc import Mapping
from typing import Any

import numpy as np
import onnx
from onnx import helper

from kws.graph import Graph, Operator, QuantizedTensor, input_names, output_names

_OPSET, _IR_VERSION = 17, 8
_TO_CHANNELS_FIRST, _TO_CHANNELS_LAST = (0, 3, 1, 2), (0, 2, 3, 1)
_DEPTHWISE_TO_CHANNELS_FIRST = (3, 0, 1, 2)
_OPERATORS = {
    "ADD": "Add",
    "AVERAGE_POOL_2D": "AveragePool",
    "CONCATENATION": "Concat",
    "CONV_2D": "Conv",
    "DEPTHWISE_CONV_2D": "Conv",
    "FULLY_CONNECTED": "Gemm",
    "MAX_POOL_2D": "MaxPool",
    "RESHAPE": "Reshape",
    "SOFTMAX": "Softmax",
    "STRIDED_SLICE": "Slice",
}


def to_onnx(flatbuffer: bytes) -> bytes:
    """int8 features (`codes`) in, int8 `scores` out, and any state, as in the flatbuffer."""
    graph = Graph.read(flatbuffer)
    graph.require(_OPERATORS, "the ONNX export")
    sources = dict(zip(input_names(len(graph.inputs)), graph.inputs, strict=True))
    results = dict(zip(output_names(len(graph.inputs)), graph.outputs, strict=True))
    writer = _Writer(sources)
    for operator in graph.operators:
        writer.add(operator)
    for name, tensor in results.items():
        writer.give(tensor, name)
    # A stream goes through in runs of any length.
    streamed = (graph.input, graph.output, graph.outputs[-1]) if graph.states else ()

    def declared(name: str, tensor: QuantizedTensor) -> onnx.ValueInfoProto:
        shape = (1, None, *tensor.shape[2:]) if tensor in streamed else tensor.shape
        return helper.make_tensor_value_info(name, onnx.TensorProto.INT8, shape)

    inputs, outputs = ([*itertools.starmap(declared, own.items())] for own in (sources, results))
    model = helper.make_model(
        helper.make_graph(writer.nodes, "kws", inputs, outputs, writer.constants),
        opset_imports=[helper.make_opsetid("", _OPSET)],
        ir_version=_IR_VERSION,
        producer_name="kws",
    )
    serialized: bytes = model.SerializeToString()
    return serialized


class _Writer:
    """Each method adds nodes and returns their result's name. Images are kept channels first."""

    def __init__(self, sources: Mapping[str, QuantizedTensor]) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[onnx.TensorProto] = []
        self._fresh = (f"t{number}" for number in itertools.count())
        self._int8 = {
            tensor: self._node("Transpose", name, perm=_TO_CHANNELS_FIRST)
            for name, tensor in sources.items()
        }

    def give(self, tensor: QuantizedTensor, name: str) -> None:
        order = _TO_CHANNELS_LAST if len(tensor.shape) == 4 else range(len(tensor.shape))
        self.nodes.append(helper.make_node("Transpose", [self._int8[tensor]], [name], perm=order))

    def add(self, operator: Operator) -> None:
        result = operator.output
        if operator.name in ("CONCATENATION", "RESHAPE", "STRIDED_SLICE"):
            self._int8[result] = self._moved(operator)
            return
        real = self._real_result(operator)
        if operator.activation == "RELU":
            real = self._node("Relu", real)
        self._int8[result] = self._node("QuantizeLinear", real, *self._quantization(result))

    def _moved(self, operator: Operator) -> str:
        """These keep the scale of their inputs."""
        source = operator.inputs[0]
        if operator.name == "RESHAPE":
            return self._reshaped(source, tuple(operator.inputs[1].values("<i4")))
        if operator.name == "CONCATENATION":
            axis = _TO_CHANNELS_LAST[operator.options.axis]
            return self._node("Concat", *map(self._int8.__getitem__, operator.inputs), axis=axis)
        start, end = (one.values("<i4")[1] for one in operator.inputs[1:3])
        bounds = [start], [end or np.iinfo(np.int64).max], [_TO_CHANNELS_LAST[1]]  # along time
        return self._node("Slice", self._int8[source], *(self._constant(b, "i8") for b in bounds))

    def _real_result(self, operator: Operator) -> str:
        kind, (source, *others) = _OPERATORS[operator.name], operator.inputs
        if kind == "Gemm":
            row = self._real(source, self._reshaped(source, (1, source.size)))
            return self._node(kind, row, *self._parameters(*others), transB=1)
        real = self._real(source)
        if kind in ("Add", "Softmax"):
            return self._node(kind, real, *map(self._real, others))
        sliding = dict(zip(("kernel_shape", "strides", "pads"), operator.sliding, strict=True))
        if operator.name == "DEPTHWISE_CONV_2D":
            filters = self._parameters(*others, order=_DEPTHWISE_TO_CHANNELS_FIRST)
            return self._node(kind, real, *filters, group=source.shape[3], **sliding)
        real = self._node(kind, real, *self._parameters(*others), **sliding)
        if kind == "AveragePool":
            # A mean of six values is often a half, which TFLite rounds away from int8 zero.
            int8_zero = self._constant(-source.zero_point * source.scale, np.float32)
            hair = self._constant(source.scale / 4 / np.prod(sliding["kernel_shape"]), np.float32)
            side = self._node("Sign", self._node("Sub", real, int8_zero))
            return self._node("Add", real, self._node("Mul", side, hair))
        return real

    def _reshaped(self, tensor: QuantizedTensor, shape: tuple[int, ...]) -> str:
        name = self._int8[tensor]
        if len(tensor.shape) == 4:
            name = self._node("Transpose", name, perm=_TO_CHANNELS_LAST)
        name = self._node("Reshape", name, self._constant(shape, np.int64))
        return self._node("Transpose", name, perm=_TO_CHANNELS_FIRST) if len(shape) == 4 else name

    def _real(self, tensor: QuantizedTensor, int8: str | None = None) -> str:
        name = int8 or self._int8[tensor]
        return self._node("DequantizeLinear", name, *self._quantization(tensor))

    def _parameters(
        self, *tensors: QuantizedTensor, order: tuple[int, ...] = _TO_CHANNELS_FIRST
    ) -> list[str]:
        """Weights, then a bias if there is one."""
        names = []
        for tensor, dtype in zip(tensors, ("i1", "<i4"), strict=False):
            values = tensor.values(dtype)
            values = values.transpose(order) if values.ndim == 4 else values
            inputs = self._constant(values, dtype), *self._quantization(tensor, dtype)
            names.append(self._node("DequantizeLinear", *inputs, axis=0))
        return names

    def _quantization(self, tensor: QuantizedTensor, dtype: str = "i1") -> tuple[str, str]:
        scales = np.squeeze(tensor.scales)
        zero_points = np.full(scales.shape, tensor.zero_point)
        return self._constant(scales, np.float32), self._constant(zero_points, dtype)

    def _constant(self, value: Any, dtype: Any) -> str:
        name = next(self._fresh)
        self.constants.append(onnx.numpy_helper.from_array(np.array(value, dtype), name))
        return name

    def _node(self, kind: str, *inputs: str, **attributes: Any) -> str:
        name = next(self._fresh)
        self.nodes.append(helper.make_node(kind, inputs, [name], **attributes))
        return name
