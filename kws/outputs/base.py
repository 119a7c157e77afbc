"""The shape of an output."""

from contextlib import ExitStack

from kws.arrays import Floats
from kws.smoothing import Detection


class Output(ExitStack):
    """Its methods run between reads of the audio, so they must not wait. Use it in a `with`."""

    def audio(self, samples: Floats) -> None:
        """Every block, before the detections that it completes."""

    def heard(self, detection: Detection) -> None:
        """Every word."""
