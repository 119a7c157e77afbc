"""A float network to full int8, as TFLite."""

import contextlib
import io
import logging
import warnings
from collections.abc import Callable, Iterator, Sequence

from kws.arrays import Features, Floats
from kws.graph import input_names, output_names
from kws.native_stderr import native_stderr_hidden
from kws.training.framework import tf
from kws.training.networks import KerasModel, Tensor, as_input


def to_tflite(network: KerasModel, calibration: Features) -> bytes:
    """Static batch of one, int8 features in, int8 softmax out."""

    def scores(features: Tensor) -> Tensor:
        return tf.nn.softmax(network(features, training=False))

    shape = (1, *network.input_shape[1:])
    return int8_flatbuffer(scores, [shape], lambda: ([as_input(one[None])] for one in calibration))


def int8_flatbuffer(
    function: Callable[..., Tensor],
    shapes: Sequence[tuple[int, ...]],
    calibration: Callable[[], Iterator[list[Floats]]],
) -> bytes:
    """`shapes` are those of the function's arguments, of which `calibration` gives examples."""
    from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2

    names = input_names(len(shapes))
    signature = [tf.TensorSpec(shape, name=name) for shape, name in zip(shapes, names, strict=True)]
    with _hushed():
        traced = tf.function(function, autograph=False).get_concrete_function(*signature)
        frozen = convert_variables_to_constants_v2(traced)
        converter = tf.lite.TFLiteConverter.from_concrete_functions([frozen])
        converter.optimizations = [tf.lite.Optimize.DEFAULT]
        converter.representative_dataset = calibration
        converter.target_spec.supported_ops = [tf.lite.OpsSet.TFLITE_BUILTINS_INT8]
        converter.inference_input_type = converter.inference_output_type = tf.int8
        # Older TFLite Micro and ESP-NN mishandle per-channel dense layers.
        converter._experimental_disable_per_channel_quantization_for_dense_layers = True
        return _with_short_names(converter.convert())


def _with_short_names(flatbuffer: bytes) -> bytes:
    """The converter's tensor names would take kilobytes of a microcontroller's flash."""
    from tensorflow.lite.tools import flatbuffer_utils

    model = flatbuffer_utils.convert_bytearray_to_object(bytearray(flatbuffer))
    graph = model.subgraphs[0]
    for number, tensor in enumerate(graph.tensors):
        tensor.name = f"t{number}"
    for indices, names in ((graph.inputs, input_names), (graph.outputs, output_names)):
        for index, name in zip(indices, names(len(graph.inputs)), strict=True):
            graph.tensors[index].name = name
    return bytes(flatbuffer_utils.convert_object_to_bytearray(model))


@contextlib.contextmanager
def _hushed() -> Iterator[None]:
    logging.getLogger("absl").setLevel(logging.ERROR)
    with (
        native_stderr_hidden(),
        contextlib.redirect_stdout(io.StringIO()),
        warnings.catch_warnings(action="ignore"),
    ):
        yield
