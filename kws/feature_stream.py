"""The first stage of the device path: samples to the features that all detectors share."""

from typing import Any

import numpy as np

from kws.arrays import Features, Floats, Samples
from kws.frontend import FLOAT32, INT16, SILENT_FEATURE, Encoders, FrontEnd
from kws.samples import full_scale


class FeatureStream:
    """Frame `n`, counted from 1, ends at sample `n * step_samples`. Before that there is silence.

    Samples wait until frames are asked for, so the caller, not the chunking, chooses the blocks.
    """

    def __init__(self, frontend: FrontEnd, history_frames: int) -> None:
        self.frontend, self._history_frames = frontend, history_frames
        self.step_samples = frontend.step_samples
        self._overlap = frontend.frame_samples - frontend.step_samples
        self._encoders = {dtype: Encoders(frontend, dtype) for dtype in (INT16, FLOAT32)}
        self.reset()

    def reset(self) -> None:
        self.frames = 0  # made so far
        self._features = np.full((self._history_frames, self.frontend.bands), SILENT_FEATURE, "i1")
        self._end_sample: int | None = None
        # Samples wait as bytes, which take a tenth of the time that numpy takes to convert a chunk.
        self._dtype: np.dtype[Any] = INT16  # until the first floats arrive
        self._waiting = bytearray(self._overlap * INT16.itemsize)

    @property
    def fed_samples(self) -> int:
        waiting = len(self._waiting) // self._dtype.itemsize - self._overlap
        return self.frames * self.step_samples + waiting

    @property
    def position(self) -> int:
        """The sample at which the newest frame ends, or the audio if that ended sooner."""
        sample = self.frames * self.step_samples
        return sample if self._end_sample is None else min(sample, self._end_sample)

    def feed(self, samples: Samples) -> None:
        """Take samples that have been `checked`."""
        if samples.dtype is not self._dtype and samples.dtype != self._dtype:
            if self._dtype == INT16:
                self._waiting, self._dtype = bytearray(self._waiting_floats().tobytes()), FLOAT32
            samples = full_scale(samples)
        self._waiting += samples.tobytes()

    def advance(self, frame: int) -> None:
        """Make the frames up to that one, as one block. Their samples must have been fed."""
        count = frame - self.frames
        features = self._encoders[self._dtype][count].encode(self._waiting)
        self._features = np.concatenate((self._features, features))[count:]
        self.frames = frame
        del self._waiting[: count * self.step_samples * self._dtype.itemsize]

    def read(self, count: int, back: int = 0) -> Features:
        """The `count` frames before the newest `back`, which must lie within the history."""
        end = self._history_frames - back
        if count > end:
            raise IndexError(f"{count + back} frames are more than the stream was asked to keep")
        return self._features[end - count : end]

    def end(self) -> float:
        """Mark the end of the audio, and return the sample with which to pad it."""
        self._end_sample = self.fed_samples
        # Holding the last value is silence to the front end, with no click from a DC offset.
        return float(self._waiting_floats()[-1].clip(-1, 1)) if self._waiting else 0.0

    def _waiting_floats(self) -> Floats:
        return full_scale(np.frombuffer(self._waiting, self._dtype))
