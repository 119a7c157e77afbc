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


def trace_scores(
    model: WindowModel, audio: Iterable[Floats], hop_s: float, backend: str = "litert"
) -> ScoreTrace:
    detector = WindowDetector(model, open_network(model, backend), hop_s)
    candidates: list[Candidate] = []
    detector.on_candidate = candidates.append
    scanner = Scanner([detector])
    for block in audio:
        scanner.feed(block)
    samples = scanner.fed_samples
    scanner.flush()
    return ScoreTrace(candidates, samples)
