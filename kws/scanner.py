"""The scan loop: one stream of features, and each detector stepped when it is due."""

from collections.abc import Sequence

import numpy as np

from kws.arrays import Features, Samples
from kws.detectors.base import Detector
from kws.errors import KwsError
from kws.events import Detection
from kws.feature_stream import FeatureStream
from kws.samples import checked


class Scanner:
    """Detections come in the order of the audio, and within a frame in that of `detectors`."""

    def __init__(self, detectors: Sequence[Detector]) -> None:
        frontend = detectors[0].frontend
        if not all(frontend.matches(detector.frontend) for detector in detectors[1:]):
            raise KwsError("the models have different front ends: give each a spotter of its own")
        self._detectors = tuple(detectors)
        self._stream = FeatureStream(frontend, max(one.history_frames for one in detectors))
        self.reset()

    def reset(self) -> None:
        self._stream.reset()
        for detector in self._detectors:
            detector.reset()
        self._running = list(self._detectors)  # a flush retires each when it has had its tail
        self._schedule()

    @property
    def fed_samples(self) -> int:
        return self._stream.fed_samples

    def feed(self, samples: Samples) -> list[Detection]:
        # A block of features ends where a detector is due, so chunking cannot change a single bit.
        samples = checked(samples)
        found: list[Detection] = []
        while len(samples) >= (wanted := self.wanted_samples):
            self._stream.feed(samples[:wanted])
            samples = samples[wanted:]
            self._stream.advance()
            found += self._step()
        self._stream.feed(samples)
        self.wanted_samples -= len(samples)
        return found

    def flush(self) -> list[Detection]:
        """Give each detector its tail of silence, then start afresh."""
        padding, padded = self._stream.end(), 0
        found = []
        for detector in sorted(self._detectors, key=lambda one: one.tail_samples):
            found += self.feed(np.full(detector.tail_samples - padded, padding, np.float32))
            padded = detector.tail_samples
            self._running = [other for other in self._running if other is not detector]
        self.reset()
        return found

    def scan_features(self, features: Features) -> list[Detection]:
        """The detections in [frames, bands] that have no audio. It resets before and after."""
        self.reset()
        found = []
        while self._due_frame <= len(features):
            self._stream.extend(features[self._stream.frames : self._due_frame])
            found += self._step()
        self.reset()
        return found

    def _step(self) -> list[Detection]:
        found = []
        for detector in self._running:
            if detector.due_frame == self._due_frame:
                found += detector.step(self._stream)
        self._schedule()
        return found

    def _schedule(self) -> None:
        self._due_frame = min([detector.due_frame for detector in self._running])
        frames = self._due_frame - self._stream.frames
        if frames <= 0:
            raise RuntimeError("a detector must be due at a frame that is still to come")
        self.wanted_samples = frames * self._stream.frontend.step_samples  # before the next step
