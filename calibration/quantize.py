"""A float network to full int8, as TFLite."""

import contextlib
import io
import logging
import warnings
from collections.abc import Iterator

from kws.arrays import Features
from kws.native_stderr import native_stderr_hidden
from kws.training.framework import tf
from kws.training.networks import KerasModel, as_input


def to_tflite(network: KerasModel, calibration: Features) -> bytes:
    """Static batch of one, int8 features in, int8 softmax out."""
    from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2

    def scores(features: object) -> object:
        return tf.identity(tf.nn.softmax(network(features, training=False)), name="scores")

    signature = tf.TensorSpec((1, *network.input_shape[1:]), name="codes")
    with _hushed():
        traced = tf.function(scores, autograph=False).get_concrete_function(signature)
        frozen = convert_variables_to_constants_v2(traced)
        converter = tf.lite.TFLiteConverter.from_concrete_functions([frozen])
        converter.optimizations = [tf.lite.Optimize.DEFAULT]
        converter.representative_dataset = lambda: ([as_input(one[None])] for one in calibration)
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
    graph.tensors[graph.inputs[0]].name = "codes"
    graph.tensors[graph.outputs[0]].name = "scores"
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
