"""TensorFlow and Keras, imported without their start-up chatter."""

import os

from kws.native_stderr import native_stderr_hidden

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "1")  # off by default on AMD, where it also helps
os.environ["KERAS_BACKEND"] = "tensorflow"
USES_ONEDNN = os.environ["TF_ENABLE_ONEDNN_OPTS"] == "1"

with native_stderr_hidden():
    import tensorflow as tf  # isort: skip  (first, so that a missing extra is named as such)
    import keras

tf.get_logger().setLevel("ERROR")

__all__ = ["USES_ONEDNN", "keras", "tf"]
