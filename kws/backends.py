"""An int8 network behind one call, in LiteRT or ONNX Runtime."""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Self

import numpy as np
from numpy.typing import NDArray

from kws.arrays import Features, Scores
from kws.errors import KwsError
from kws.frontend import SILENT_FEATURE
from kws.native_stderr import native_stderr_hidden
from kws.window_model import WindowModel

BACKENDS = ("litert", "onnx")

type Int8Tensors = Sequence[NDArray[np.int8]]
# [window_frames, bands] to [labels].
type Network = Callable[[Features], Scores]


def _litert(flatbuffer: bytes) -> Callable[[Int8Tensors], Int8Tensors]:
    from ai_edge_litert.interpreter import Interpreter

    with native_stderr_hidden():  # XNNPACK announces itself
        interpreter = Interpreter(model_content=flatbuffer, num_threads=1)
        interpreter.allocate_tensors()
    details = interpreter.get_input_details()
    sources = [*enumerate(tensor["index"] for tensor in details)]
    results = [tensor["index"] for tensor in interpreter.get_output_details()]
    set_tensor, get_tensor = interpreter.set_tensor, interpreter.get_tensor
    in_use = threading.Lock()
    shape = tuple(details[0]["shape"].tolist())

    def run(inputs: Int8Tensors) -> Int8Tensors:
        nonlocal shape
        with in_use:
            if inputs[0].shape != shape:  # the phone network takes any number of blocks
                interpreter.resize_tensor_input(sources[0][1], inputs[0].shape)
                interpreter.allocate_tensors()
                shape = inputs[0].shape
            for position, index in sources:  # a strict zip takes as long as setting a tensor
                set_tensor(index, inputs[position])
            interpreter.invoke()
            return [*map(get_tensor, results)]

    return run


def _onnx(graph: bytes) -> Callable[[Int8Tensors], Int8Tensors]:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    # Its quickest int8 products saturate on x86-64 processors without VNNI.
    options.add_session_config_entry("session.x64quantprecision", "1")
    session = onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
    names = [tensor.name for tensor in session.get_inputs()]
    return lambda inputs: session.run(None, dict(zip(names, inputs, strict=True)))


def checked_backend(backend: str) -> str:
    if backend not in BACKENDS:
        raise KwsError(f"there is no back end {backend!r}: use {' or '.join(BACKENDS)}")
    return backend


class Runtime:
    """`run` takes every input and gives every output, in any thread. It keeps no state."""

    def __init__(self, backend: str, content: bytes) -> None:
        self._arguments = backend, content
        self.run = (_litert if checked_backend(backend) == "litert" else _onnx)(content)

    def __deepcopy__(self, memo: object) -> Self:
        """Copies of a spotter share it, so that a server holds the weights once, and in cache."""
        return self

    def __reduce__(self) -> tuple[object, ...]:
        """An interpreter cannot be pickled: the other process opens its own."""
        return type(self), self._arguments


class _WindowNetwork(Runtime):
    def __call__(self, window: Features) -> Scores:
        scores: Scores = self.run((window[None, :, :, None],))[0][0]
        return scores


@contextmanager
def refusing_damage(name: str) -> Iterator[None]:
    try:
        yield
    except ImportError:
        raise
    except Exception as error:  # each runtime has error classes of its own
        reason = " ".join(str(error).split())
        raise KwsError(
            f"the model's {name} is damaged or does not match its front end ({reason}): "
            "copy or make it again"
        ) from error


def open_network(model: WindowModel, backend: str = "litert") -> Network:
    """Load the network and run it once, so that a broken one fails now, not at the first word."""
    content = model.tflite if checked_backend(backend) == "litert" else model.onnx
    with refusing_damage("network"):
        network = _WindowNetwork(backend, content)
        scores = network(np.full(model.window_shape, SILENT_FEATURE, np.int8))
    if scores.shape != (len(model.labels),) or scores.dtype != np.int8:
        raise KwsError("the model's network does not match its labels: copy or train it again")
    return network
