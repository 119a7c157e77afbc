"""The cost of one window, stage by stage."""

import time
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from kws.arrays import Floats, Indices
from kws.backends import open_network
from kws.detectors.smoother import Candidate, Smoother
from kws.frontend import SILENT_FEATURE
from kws.model import Model
from kws.windows import Grid

STAGES = ("front end", "network", "smoothing")
WHOLE = "whole window"
_WARM_UP_WINDOWS = 10


@dataclass(frozen=True)
class Percentiles:
    p50: float
    p95: float
    p99: float
    worst: float

    @classmethod
    def of(cls, values: Indices, scale: float) -> "Percentiles":
        return cls(*(np.percentile(values, [50, 95, 99, 100]) * scale).tolist())


def time_windows(
    model: Model,
    backend: str,
    hop_s: float,
    audio: Floats,
    windows: int,
    clock: Callable[[], int] = time.perf_counter_ns,
) -> dict[str, Indices]:
    """How far `clock` moves in each stage of each window, and in all three together.

    Every window is smoothed, although in a stream only candidates are, so that the figures do not
    depend on what the audio says. Audio that is too short is repeated.
    """
    frontend, network = model.frontend, open_network(model, backend)
    smoother = Smoother(model.keywords, model.smoothing)
    grid = Grid.of(frontend, hop_s)
    fresh = grid.next_hop(0) * grid.tick_frames
    frames = frontend.frames(np.resize(audio, max(len(audio), frontend.window_samples)))
    features = np.full((fresh + frontend.window_frames, frontend.bands), SILENT_FEATURE, np.int8)

    marks = []
    for window in range(_WARM_UP_WINDOWS + windows):
        first = window * fresh % max(1, len(frames) - fresh)
        began = clock()
        features[:-fresh] = features[fresh:]
        frontend.encode(frames[first : first + fresh], features[-fresh:])
        encoded = clock()
        scores = network(features[fresh:]).tolist()[: len(model.keywords)]
        scored = clock()
        smoother.push(Candidate(window, 0, [score + 128 for score in scores]))
        marks.append((began, encoded, scored, clock()))
    spans = np.diff(marks[_WARM_UP_WINDOWS:])
    return dict(zip(STAGES, spans.T, strict=True)) | {WHOLE: spans.sum(axis=1)}
