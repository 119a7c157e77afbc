"""The int8 network as plain objects, read from its TFLite flatbuffer."""

import math
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from ai_edge_litert import schema_py_generated as schema
from numpy.typing import NDArray

from kws.errors import KwsError


@dataclass(frozen=True, eq=False)
class QuantizedTensor:
    shape: tuple[int, ...]
    scales: tuple[float, ...]  # one, or one per filter
    zero_point: int
    constant: bytes  # empty for an activation

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def scale(self) -> float:
        return self.scales[0]

    @property
    def description(self) -> dict[str, object]:
        """Of an activation, for `model.json`."""
        return {
            "dtype": "int8",
            "shape": self.shape,
            "scale": self.scale,
            "zero_point": self.zero_point,
        }

    def values(self, dtype: str) -> NDArray[np.int64]:
        return np.frombuffer(self.constant, dtype).reshape(self.shape).astype(np.int64)


class Sliding(NamedTuple):
    """How a filter or a pool slides over its input, as (down, across)."""

    size: tuple[int, ...]
    strides: tuple[int, ...]
    pads: tuple[int, ...]  # before, then after


@dataclass(frozen=True, eq=False)
class Operator:
    name: str
    inputs: tuple[QuantizedTensor, ...]
    output: QuantizedTensor
    options: Any  # the schema's options object for this operator

    @property
    def macs(self) -> int:
        if self.name == "DEPTHWISE_CONV_2D":
            return self.output.size * math.prod(self.inputs[1].shape[1:3])
        if self.name not in ("CONV_2D", "FULLY_CONNECTED"):
            return 0
        return self.output.size * math.prod(self.inputs[1].shape[1:])

    @property
    def activation(self) -> str:
        code = getattr(self.options, "fusedActivationFunction", 0)
        return _enum_name(schema.ActivationFunctionType, code)

    @property
    def sliding(self) -> Sliding:
        options = self.options
        if self.name.endswith("CONV_2D"):
            size = self.inputs[1].shape[1:3]
        else:
            size = options.filterHeight, options.filterWidth
        strides = options.strideH, options.strideW
        reach = np.subtract(self.output.shape[1:3], 1) * strides + size
        beyond = np.maximum(0, reach - self.inputs[0].shape[1:3])
        return Sliding(size, strides, (*(beyond // 2).tolist(), *(beyond - beyond // 2).tolist()))

    @property
    def slice_starts(self) -> list[int]:
        starts: list[int] = (self.inputs[1].values("<i4") % self.inputs[0].shape).tolist()
        return starts

    @property
    def refinements(self) -> list[str]:
        """What a plain kernel for this operator would get wrong."""
        options, (source, *others) = self.options, self.inputs
        found = {f"{self.activation} activation": self.activation not in ("NONE", "RELU")}
        match self.name:
            case "CONV_2D":
                found["dilation"] = max(options.dilationHFactor, options.dilationWFactor) > 1
                found["groups"] = others[0].shape[3] != source.shape[3]
            case "DEPTHWISE_CONV_2D":
                found["dilation"] = max(options.dilationHFactor, options.dilationWFactor) > 1
                found["a depth multiplier"] = self.output.shape[3] != source.shape[3]
            case "CONCATENATION":
                found["an axis other than time"] = options.axis != 1
                scales = {(one.scales, one.zero_point) for one in (*self.inputs, self.output)}
                found["several scales"] = len(scales) > 1
            case "STRIDED_SLICE":
                found["an axis other than time"] = self.output.shape[2:] != source.shape[2:]
                found["a stride"] = bool((others[2].values("<i4") != 1).any())
            case "FULLY_CONNECTED":
                found["several rows"] = others[0].shape[1] != source.size
            case "SOFTMAX":
                found["several rows"] = source.shape[-1] != source.size
                found["a temperature"] = options.beta != 1
            case "ADD":
                found["a broadcast"] = others[0].shape != source.shape
                found["a constant"] = bool(source.constant or others[0].constant)
        return [feature for feature, present in found.items() if present]


@dataclass(frozen=True)
class Graph:
    operators: tuple[Operator, ...]
    inputs: tuple[QuantizedTensor, ...]  # any after the first, here and below, are state
    outputs: tuple[QuantizedTensor, ...]

    @classmethod
    def read(cls, flatbuffer: bytes) -> Graph:
        model = schema.ModelT.InitFromPackedBuf(flatbuffer, 0)
        graph = model.subgraphs[0]
        tensors = [_tensor(tensor, model.buffers[tensor.buffer].data) for tensor in graph.tensors]
        names = [_enum_name(schema.BuiltinOperator, op.builtinCode) for op in model.operatorCodes]
        operators = tuple(
            Operator(
                names[op.opcodeIndex],
                tuple(tensors[index] for index in op.inputs if index >= 0),  # -1: no bias
                tensors[op.outputs[0]],
                op.builtinOptions,
            )
            for op in graph.operators
        )
        inputs, outputs = (tuple(tensors[n] for n in own) for own in (graph.inputs, graph.outputs))
        return cls(operators, inputs, outputs)

    @property
    def input(self) -> QuantizedTensor:
        return self.inputs[0]

    @property
    def output(self) -> QuantizedTensor:
        return self.outputs[0]

    @property
    def states(self) -> list[tuple[QuantizedTensor, QuantizedTensor]]:
        """Each input after the first, with the output that it takes in the next run."""
        return [*zip(self.inputs[1:], self.outputs[1:], strict=False)]

    @property
    def macs(self) -> int:
        return sum(operator.macs for operator in self.operators)

    @property
    def weight_bytes(self) -> int:
        """Of filters and biases."""
        return sum(len(t.constant) for op in self.operators if op.macs for t in op.inputs)

    @property
    def deepest_filter(self) -> int:
        """The most MACs that go into one output."""
        return max(operator.macs // operator.output.size for operator in self.operators)

    @property
    def operator_names(self) -> list[str]:
        return sorted({operator.name for operator in self.operators})

    def require(self, supported: Collection[str], runtime: str, plain: bool = True) -> None:
        lacking = [name for name in self.operator_names if name not in supported]
        if plain:
            lacking += [
                f"{op.name} with {what}" for op in self.operators for what in op.refinements
            ]
        if lacking:
            raise KwsError(f"{runtime} has no {lacking[0]}: use --target tflite")


def input_names(count: int) -> list[str]:
    return ["codes", *(f"state{number}" for number in range(1, count))]


def output_names(inputs: int) -> list[str]:
    """Only the phone network has state, and it alone gives an embedding."""
    states = [f"next_state{number}" for number in range(1, inputs)]
    return ["scores", *states, "embedding"] if states else ["scores"]


def _enum_name(enum: type, number: int) -> str:
    return next(name for name, value in vars(enum).items() if name.isupper() and value == number)


def _tensor(tensor: Any, buffer: Any) -> QuantizedTensor:
    quantization = tensor.quantization
    quantized = quantization is not None and quantization.scale is not None
    return QuantizedTensor(
        shape=tuple(map(int, tensor.shape)),
        scales=tuple(map(float, quantization.scale)) if quantized else (),
        zero_point=int(quantization.zeroPoint[0]) if quantized else 0,
        constant=b"" if buffer is None else bytes(buffer),
    )
