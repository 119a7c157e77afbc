"""The network for TensorFlow Lite Micro: its flatbuffer, its resolver and the size of its arena."""

import os
import re
import struct
import tempfile
import zlib
from string import Template
from typing import Any

from kws.arrays import Features, Scores
from kws.backends import Network
from kws.errors import KwsError
from kws.export import ctext
from kws.export.blob import NetworkKind, Section, buffer_bytes
from kws.export.bundle import Job
from kws.native_stderr import native_stderr_hidden

# The methods of MicroMutableOpResolver.
_REGISTRATIONS = {
    "ADD": "AddAdd",
    "AVERAGE_POOL_2D": "AddAveragePool2D",
    "CONV_2D": "AddConv2D",
    "FULLY_CONNECTED": "AddFullyConnected",
    "MAX_POOL_2D": "AddMaxPool2D",
    "RESHAPE": "AddReshape",
    "SOFTMAX": "AddSoftmax",
}
_OBJECT_BYTES = 1536  # the interpreter and the resolver: a static_assert checks it
_PROBE_ARENA_BYTES = 64 << 20


def tflm_section(job: Job) -> tuple[Section, dict[str, int]]:
    """It names the flatbuffer that is linked in. Also returns the macros of kws_network.cc."""
    job.graph.require(_REGISTRATIONS, "the TensorFlow Lite Micro export", plain=False)
    # CMSIS-NN's kernels, which the measurement does not use, also keep two 16-bit patches.
    arena_bytes = _measure_arena(job.model.tflite) + 4 * job.graph.deepest_filter
    checksum = zlib.crc32(job.model.tflite)
    memory = buffer_bytes([arena_bytes + _OBJECT_BYTES])
    macros = {"arena_bytes": arena_bytes, "flatbuffer_checksum": checksum}
    return Section(NetworkKind.TFLM, struct.pack("<I", checksum), memory), macros


def flatbuffer_array(job: Job) -> str:
    declaration = f"__attribute__((aligned(16))) const unsigned char {job.prefix}_flatbuffer"
    return ctext.array(declaration, [*map(str, job.model.tflite)])


def resolver(template: bytes, job: Job) -> bytes:
    calls = [f"{_REGISTRATIONS[name]}();" for name in job.graph.operator_names]
    filled = Template(template.decode()).substitute(
        count=len(calls), calls="\n        ".join(calls)
    )
    return filled.encode()


def micro_network(flatbuffer: bytes) -> Network:
    """It rounds dense layers twice, so a rare score is a step away from LiteRT's reference."""
    interpreter = _interpreter(flatbuffer)

    def run(window: Features) -> Scores:
        interpreter.set_input(window.reshape(interpreter.get_input_details(0)["shape"]), 0)
        interpreter.invoke()
        scores: Scores = interpreter.get_output(0)[0]
        return scores

    return run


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
