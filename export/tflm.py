"""Networks for TensorFlow Lite Micro: their flatbuffers, their resolver and their arenas' sizes."""

import math
import os
import re
import struct
import tempfile
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from string import Template
from typing import Any

from kws.backends import Int8Tensors
from kws.errors import KwsError
from kws.export import ctext
from kws.export.blob import NetworkKind, Section, buffer_bytes
from kws.export.job import Job
from kws.export.known_answers import Run
from kws.export.upright import upright
from kws.graph import Graph, Operator
from kws.native_stderr import native_stderr_hidden

# The methods of MicroMutableOpResolver.
_REGISTRATIONS = {
    "ADD": "AddAdd",
    "AVERAGE_POOL_2D": "AddAveragePool2D",
    "CONCATENATION": "AddConcatenation",
    "CONV_2D": "AddConv2D",
    "DEPTHWISE_CONV_2D": "AddDepthwiseConv2D",
    "FULLY_CONNECTED": "AddFullyConnected",
    "MAX_POOL_2D": "AddMaxPool2D",
    "RESHAPE": "AddReshape",
    "SOFTMAX": "AddSoftmax",
    "STRIDED_SLICE": "AddStridedSlice",
}
_OBJECT_BYTES = 1536  # the interpreter and the resolver: a static_assert checks it
_PROBE_ARENA_BYTES = 64 << 20


@dataclass(frozen=True)
class Flatbuffer:
    """A network that is linked in: a kws_flatbuffer_t."""

    content: bytes
    graph: Graph
    arena_bytes: int
    kept_bytes: int
    esp_nn_bytes: int  # more of the arena, where those kernels are used

    @classmethod
    def of(cls, content: bytes) -> Flatbuffer:
        Graph.read(content).require(_REGISTRATIONS, "the TensorFlow Lite Micro export", plain=False)
        content = upright(content)
        graph = Graph.read(content)
        # CMSIS-NN's kernels, which the measurement does not use, also keep up to four patches.
        arena_bytes = _measure_arena(content) + 4 * _in_vectors(graph.deepest_filter)
        kept = sum(tensor.size for tensor in graph.outputs) if graph.inputs[1:] else 0
        scratch = max(map(_esp_nn_scratch, graph.operators))
        return cls(content, graph, *(buffer_bytes([size]) for size in (arena_bytes, kept, scratch)))

    @property
    def section(self) -> Section:
        memory = _OBJECT_BYTES + self.arena_bytes + self.kept_bytes
        return Section(NetworkKind.TFLM, struct.pack("<I", zlib.crc32(self.content)), memory)


def memory_macros(flatbuffers: Sequence[Flatbuffer], prefix: str) -> dict[str, int | str]:
    """The user may raise the first two, and the spotter then grows to fit."""
    measured = sum(one.arena_bytes + one.kept_bytes for one in flatbuffers)
    esp_nn = f"{prefix.upper()}_WITH_ESP_NN * {sum(one.esp_nn_bytes for one in flatbuffers)}"
    each = f"({prefix}_OBJECT_BYTES + {prefix}_SPARE_ARENA_BYTES + 7) / 8 * 8".upper()
    return {
        "spare_arena_bytes": 0,
        "object_bytes": _OBJECT_BYTES,
        "network_words": f"(({measured} + {esp_nn} + {len(flatbuffers)} * ({each})) / 4)",
    }


def flatbuffer_definitions(flatbuffers: Sequence[Flatbuffer], prefix: str) -> list[str]:
    arrays, rows = [], []
    for number, one in enumerate(flatbuffers):
        declaration = f"__attribute__((aligned(16))) static const unsigned char flatbuffer{number}"
        arrays.append(ctext.array(declaration, [*map(str, one.content)]))
        rows.append(
            f"{{flatbuffer{number}, {zlib.crc32(one.content)}u, {one.graph.input.size}, "
            f"{one.graph.output.size}, {one.arena_bytes} + {prefix.upper()}_SPARE_ARENA_BYTES + "
            f"{prefix.upper()}_WITH_ESP_NN * {one.esp_nn_bytes}, {one.kept_bytes}}}"
        )
    table = ctext.array(f"const {prefix}_flatbuffer_t {prefix}_flatbuffers", rows)
    return [f'#include "{prefix}_flatbuffers.h"\n', *arrays, table]


def resolver(template: bytes, job: Job) -> bytes:
    names = sorted({name for part in job.parts for name in part.graph.operator_names})
    calls = [f"{_REGISTRATIONS[name]}();" for name in names]
    filled = Template(template.decode()).substitute(
        count=len(calls), calls="\n        ".join(calls)
    )
    return filled.encode()


def micro_runtime(flatbuffer: bytes) -> Run:
    """It rounds dense layers twice, so a rare score is a step away from LiteRT's reference."""
    interpreter, outputs = _interpreter(flatbuffer), len(Graph.read(flatbuffer).outputs)

    def run(inputs: Int8Tensors) -> Int8Tensors:
        for index, values in enumerate(inputs):
            interpreter.set_input(values, index)
        interpreter.invoke()
        return [interpreter.get_output(index) for index in range(outputs)]

    return run


def _in_vectors(count: int) -> int:
    return count + -count % 16


def _esp_nn_scratch(operator: Operator) -> int:
    """At most: copies of the weights and the input, padded, and a sum for each filter."""
    if not operator.name.endswith("CONV_2D"):
        return 4 * operator.output.shape[-1]  # a softmax keeps its exponentials
    (source, weights, *_), (size, strides, _) = operator.inputs, operator.sliding
    padded = math.prod(map(sum, zip(source.shape[1:3], size, strides, strict=True)))
    copied = math.prod(weights.shape[:3]) * _in_vectors(weights.shape[3]) + padded * source.shape[3]
    copies = 1 if max(*size, *strides) == 1 else 2
    return copies * copied + 16 * operator.output.shape[-1] + 128


def _measure_arena(flatbuffer: bytes) -> int:
    """With this machine's 64-bit pointers: a 32-bit board needs a little less."""
    interpreter = _interpreter(flatbuffer)
    with tempfile.TemporaryFile("w+") as report, native_stderr_hidden():
        os.dup2(report.fileno(), 2)
        interpreter.print_allocations()
        report.seek(0)
        return int(re.findall(r"Arena allocation total (\d+)", report.read())[0])


def _interpreter(flatbuffer: bytes) -> Any:
    try:
        from tflite_micro.python.tflite_micro.runtime import Interpreter
    except ImportError as error:
        raise KwsError(
            "the arena is measured with TensorFlow Lite Micro itself: pip install tflite-micro "
            "(Linux x86-64), or use --target c"
        ) from error
    return Interpreter.from_bytes(flatbuffer, arena_size=_PROBE_ARENA_BYTES)
