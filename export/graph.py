"""The int8 network as plain objects, read from its TFLite flatbuffer."""

import math
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import numpy as np
from ai_edge_litert import schema_py_generated as schema
from numpy.typing import NDArray

from kws.errors import KwsError


@dataclass(frozen=True, eq=False)
class Tensor:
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

    def values(self, dtype: str) -> NDArray[np.int64]:
        return np.frombuffer(self.constant, dtype).reshape(self.shape).astype(np.int64)


@dataclass(frozen=True, eq=False)
class Operator:
    name: str
    inputs: tuple[Tensor, ...]
    output: Tensor
    options: Any  # the schema's options object for this operator

    @property
    def macs(self) -> int:
        if self.name not in ("CONV_2D", "FULLY_CONNECTED"):
            return 0
        return self.output.size * math.prod(self.inputs[1].shape[1:])


@dataclass(frozen=True)
class Graph:
    operators: tuple[Operator, ...]
    input: Tensor
    output: Tensor

    @classmethod
    def read(cls, flatbuffer: bytes) -> "Graph":
        model = schema.ModelT.InitFromPackedBuf(flatbuffer, 0)
        graph = model.subgraphs[0]
        tensors = [_tensor(tensor, model.buffers[tensor.buffer].data) for tensor in graph.tensors]
        names = [enum_name(schema.BuiltinOperator, op.builtinCode) for op in model.operatorCodes]
        operators = tuple(
            Operator(
                names[op.opcodeIndex],
                tuple(tensors[index] for index in op.inputs if index >= 0),  # -1: no bias
                tensors[op.outputs[0]],
                op.builtinOptions,
            )
            for op in graph.operators
        )
        return cls(operators, tensors[graph.inputs[0]], tensors[graph.outputs[0]])

    @property
    def macs(self) -> int:
        return sum(operator.macs for operator in self.operators)

    @property
    def deepest_filter(self) -> int:
        """The most MACs that go into one output."""
        return max(operator.macs // operator.output.size for operator in self.operators)

    @property
    def operator_names(self) -> list[str]:
        return sorted({operator.name for operator in self.operators})

    def require(self, supported: Collection[str], runtime: str) -> None:
        if lacking := [name for name in self.operator_names if name not in supported]:
            raise KwsError(
                f"{runtime} has no {' or '.join(lacking)} operator: use --target tflite or onnx"
            )


def enum_name(enum: type, number: int) -> str:
    return next(name for name, value in vars(enum).items() if name.isupper() and value == number)


def _tensor(tensor: Any, buffer: Any) -> Tensor:
    quantization = tensor.quantization
    quantized = quantization is not None and quantization.scale is not None
    return Tensor(
        shape=tuple(map(int, tensor.shape)),
        scales=tuple(map(float, quantization.scale)) if quantized else (),
        zero_point=int(quantization.zeroPoint[0]) if quantized else 0,
        constant=b"" if buffer is None else bytes(buffer),
    )
