"""The cost of one step of the scan loop: for a lone model, stage by stage."""

import time
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from kws.arrays import Features, Floats, Indices, Scores
from kws.backends import open_network
from kws.detectors.window import WindowDetector
from kws.events import Sighting
from kws.feature_stream import FeatureStream
from kws.scanner import Scanner
from kws.spotter import Spotter
from kws.window_model import WindowModel

STAGES = ("front end", "network", "smoothing")
WHOLE, WHOLE_STEP = "whole window", "whole step"
_WARM_UP_WINDOWS = 10


@dataclass(frozen=True)
class Percentiles:
    p50: float
    p95: float
    p99: float
    worst: float

    @classmethod
    def of(cls, values: Indices, scale: float) -> Percentiles:
        return cls(*(np.percentile(values, [50, 95, 99, 100]) * scale).tolist())


class _TimedDetector(WindowDetector):
    """Keeps how far `clock` moved in the last step, and in the network during it."""

    def __init__(
        self, model: WindowModel, backend: str, hop_s: float, clock: Callable[[], int]
    ) -> None:
        self._clock, self._untimed = clock, open_network(model, backend)
        self.in_step = self.in_network = 0
        super().__init__(model, self._timed_network, hop_s)

    def step(self, stream: FeatureStream) -> list[Sighting]:
        self.in_network, began = 0, self._clock()
        found = super().step(stream)
        self.in_step = self._clock() - began
        return found

    def _timed_network(self, window: Features) -> Scores:
        began = self._clock()
        scores = self._untimed(window)
        self.in_network += self._clock() - began
        return scores


def time_windows(
    model: WindowModel,
    backend: str,
    hop_s: float,
    audio: Floats,
    windows: int,
    clock: Callable[[], int] = time.perf_counter_ns,
) -> dict[str, Indices]:
    """How far `clock` moves in each stage of each step of the scan loop, and in all three together.

    A step scores one window, or more if that is a candidate. Audio that is too short is repeated.
    """
    detector = _TimedDetector(model, backend, hop_s, clock)
    scanner = Scanner([detector])
    rows = []
    for _ in range(_WARM_UP_WINDOWS + windows):
        block = audio[(scanner.fed_samples + np.arange(scanner.wanted_samples)) % len(audio)]
        began = clock()
        scanner.feed(block)
        whole, step, network = clock() - began, detector.in_step, detector.in_network
        rows.append((whole - step, network, step - network, whole))
    return dict(zip((*STAGES, WHOLE), np.transpose(rows[_WARM_UP_WINDOWS:]), strict=True))


def time_steps(
    spotter: Spotter, audio: Floats, steps: int, clock: Callable[[], int] = time.perf_counter_ns
) -> dict[str, Indices]:
    """How far `clock` moves in each step of any spotter, whichever detectors are due in it."""
    spotter.reset()
    position, spans = 0, []
    for _ in range(_WARM_UP_WINDOWS + steps):
        block = audio[(position + np.arange(spotter.wanted_samples)) % len(audio)]
        began = clock()
        spotter.feed(block)
        spans.append(clock() - began)
        position += len(block)
    return {WHOLE_STEP: np.array(spans[_WARM_UP_WINDOWS:])}
