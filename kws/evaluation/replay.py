"""Scan audio once, then smooth it under as many settings as needed."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from kws.arrays import Floats
from kws.backends import open_network
from kws.detectors.smoother import Candidate, Smoother
from kws.detectors.window import WindowDetector
from kws.events import Detection
from kws.scanner import Scanner
from kws.smoothing import Smoothing
from kws.window_model import WindowModel


@dataclass(frozen=True)
class ScoreTrace:
    candidates: list[Candidate]
    samples: int

    def detections(self, keywords: Sequence[str], smoothing: Smoothing) -> list[Detection]:
        push = Smoother(keywords, smoothing).push
        return [found for found in map(push, self.candidates) if found]


class ScoreTracer:
    def __init__(self, model: WindowModel, hop_s: float, backend: str = "litert") -> None:
        detector = WindowDetector(model, open_network(model, backend), hop_s)
        self._candidates: list[Candidate] = []
        detector.on_candidate = self._candidates.append
        self._scanner = Scanner([detector])

    def feed(self, samples: Floats) -> None:
        self._scanner.feed(samples)

    def finish(self) -> ScoreTrace:
        samples = self._scanner.fed_samples
        self._scanner.flush()
        return ScoreTrace(self._candidates, samples)


def trace_scores(
    model: WindowModel, audio: Iterable[Floats], hop_s: float, backend: str = "litert"
) -> ScoreTrace:
    tracer = ScoreTracer(model, hop_s, backend)
    for block in audio:
        tracer.feed(block)
    return tracer.finish()
