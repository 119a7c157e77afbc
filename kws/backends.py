"""The int8 network behind one call: a window of features in, a score per label out."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from kws.arrays import Features, Scores
from kws.errors import KwsError
from kws.frontend import SILENT_FEATURE
from kws.model import Model
from kws.native_stderr import native_stderr_hidden

# [window_frames, bands] to [labels].
Network: TypeAlias = Callable[[Features], Scores]


def litert(flatbuffer: bytes) -> Network:
    try:
        from ai_edge_litert.interpreter import Interpreter
    except ImportError:
        from tflite_runtime.interpreter import Interpreter  # 32-bit Raspberry Pi OS

    with native_stderr_hidden():  # XNNPACK announces itself
        interpreter = Interpreter(model_content=flatbuffer, num_threads=1)
        interpreter.allocate_tensors()
    source = interpreter.get_input_details()[0]["index"]
    result = interpreter.get_output_details()[0]["index"]

    def run(window: Features) -> Scores:
        interpreter.set_tensor(source, window[None, :, :, None])
        interpreter.invoke()
        scores: Scores = interpreter.get_tensor(result)[0]
        return scores

    return run


def onnx(graph: bytes) -> Network:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    session = onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
    name = session.get_inputs()[0].name

    def run(window: Features) -> Scores:
        scores: Scores = session.run(None, {name: window[None, :, :, None]})[0][0]
        return scores

    return run


BACKENDS = ("litert", "onnx")


class _Opened:
    """An interpreter cannot be copied, nor shared between threads: a copy opens its own."""

    def __init__(self, runtime: Callable[[bytes], Network], content: bytes) -> None:
        self._recipe = runtime, content
        self._run = runtime(content)

    def __call__(self, window: Features) -> Scores:
        return self._run(window)

    def __reduce__(self) -> tuple[object, ...]:
        return _Opened, self._recipe


def open_network(model: Model, backend: str = "litert") -> Network:
    """Load the network and run it once, so that a broken one fails now, not at the first word."""
    if backend not in BACKENDS:
        raise KwsError(f"there is no back end {backend!r}: use {' or '.join(BACKENDS)}")
    silence = np.full(model.window_shape, SILENT_FEATURE, np.int8)
    try:
        network = (
            _Opened(litert, model.tflite) if backend == "litert" else _Opened(onnx, model.onnx)
        )
        scores = network(silence)
    except ImportError:
        raise
    except Exception as error:  # each runtime has error classes of its own
        reason = " ".join(str(error).split())
        raise KwsError(
            f"the model's network is damaged or does not match its front end ({reason}): "
            "copy or train it again"
        ) from error
    if scores.shape != (len(model.labels),) or scores.dtype != np.int8:
        raise KwsError("the model's network does not match its labels: copy or train it again")
    return network
