"""Offline keyword spotting: feed audio to a `Spotter`, get `Detection`s back."""

import os
from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from kws.audio.files import read_file, stream_file
    from kws.audio.microphone import Microphone
    from kws.errors import KwsError
    from kws.events import Detection
    from kws.listener import Listener
    from kws.model import Model
    from kws.spotter import Spotter

__all__ = [
    "Detection",
    "KwsError",
    "Listener",
    "Microphone",
    "Model",
    "Spotter",
    "read_file",
    "stream_file",
]
__version__ = "0.2.0"

# ONNX Runtime uploads usage data unless this is set before it is imported.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

# Imported on first use, so that `kws --help` does not wait for numpy.
_HOMES = {
    "Detection": "events",
    "KwsError": "errors",
    "Listener": "listener",
    "Microphone": "audio.microphone",
    "Model": "model",
    "Spotter": "spotter",
    "read_file": "audio.files",
    "stream_file": "audio.files",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'kws' has no attribute {name!r}")
    return getattr(import_module(f"kws.{_HOMES[name]}"), name)
