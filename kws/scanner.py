"""The scan loop: a stream of features for each front end, and each detector stepped when due."""

import sys
from collections.abc import Sequence

import numpy as np

from kws.arrays import Samples
from kws.decider import Decider, EverySighting
from kws.detectors.base import Detector
from kws.events import Detection, Sighting
from kws.feature_stream import FeatureStream
from kws.frontend import RATE_HZ
from kws.samples import checked


class Scanner:
    """Detections come in the order of the audio, and within a frame in that of `detectors`.

    Without a `decider`, everything that a detector sights is reported.
    """

    wanted_samples: int  # before the next step

    def __init__(self, detectors: Sequence[Detector], decider: Decider | None = None) -> None:
        self._decider = decider or EverySighting()
        self._streams: list[FeatureStream] = []
        self._lanes = [
            (index, detector, self._stream_for(detector, detectors))
            for index, detector in enumerate(detectors)
        ]
        self._take = self._streams[0].feed if len(self._streams) == 1 else self._feed_streams
        self.reset()

    def reset(self) -> None:
        for stream in self._streams:
            stream.reset()
        for _, detector, _ in self._lanes:
            detector.reset()
        self._running = self._lanes  # a flush retires each when it has had its tail
        self._due_sample = 0
        self._schedule()
        self._decider.reset()

    @property
    def fed_samples(self) -> int:
        return self._streams[0].fed_samples

    def feed(self, samples: Samples) -> list[Detection]:
        # A block of features ends where a detector is due, so chunking cannot change a single bit.
        samples = checked(samples)
        found: list[Detection] = []
        while (count := len(samples)) >= (wanted := self.wanted_samples):
            self._take(samples[:wanted])
            samples = samples[wanted:]
            found += self._step()
        self._take(samples)
        self.wanted_samples = wanted - count
        return found

    def flush(self) -> list[Detection]:
        """Give each detector its tail of silence, then start afresh."""
        end_s, padded = self.fed_samples / RATE_HZ, 0
        padding, *_ = [stream.end() for stream in self._streams]
        found = []
        for lane in sorted(self._lanes, key=lambda lane: lane[1].tail_samples):
            found += self.feed(np.full(lane[1].tail_samples - padded, padding, np.float32))
            padded = lane[1].tail_samples
            self._running = [other for other in self._running if other is not lane]
        found += self._decider.decide([], end_s, None)
        self.reset()
        return found

    def _stream_for(self, detector: Detector, detectors: Sequence[Detector]) -> FeatureStream:
        matches = detector.frontend.matches
        for stream in self._streams:
            if matches(stream.frontend):
                return stream
        history = max(other.history_frames for other in detectors if matches(other.frontend))
        self._streams.append(FeatureStream(detector.frontend, history))
        return self._streams[-1]

    def _feed_streams(self, samples: Samples) -> None:
        for stream in self._streams:
            stream.feed(samples)

    def _step(self) -> list[Detection]:
        self._decider.prepare()
        sightings: list[tuple[int, Sighting]] = []
        stepped = self._streams[0]
        for index, detector, stream in self._running:
            if detector.due_frame * stream.step_samples == self._due_sample:
                if stream.frames < detector.due_frame:
                    stream.advance(detector.due_frame)
                if sighted := detector.step(stream):
                    sightings += [(index, sighting) for sighting in sighted]
                stepped = stream
        found = []
        if sightings or not self._decider.idle:
            found = self._decider.decide(sightings, stepped.position / RATE_HZ, self._due_sample)
        self._schedule()
        return found

    def _schedule(self) -> None:
        due = sys.maxsize
        for _, detector, stream in self._running:  # quicker than min() of a list
            if (sample := detector.due_frame * stream.step_samples) < due:
                due = sample
        if due <= self._due_sample:
            raise RuntimeError("a detector must be due at a frame that is still to come")
        self.wanted_samples, self._due_sample = due - self._due_sample, due
