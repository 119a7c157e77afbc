"""Scan audio once, then smooth it under as many settings as needed."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from kws.arrays import Floats
from kws.backends import open_network
from kws.detectors.smoother import Candidate, Smoother
from kws.events import Detection
from kws.model import Model
from kws.scanner import Scanner
from kws.smoothing import Smoothing
from kws.windows import Grid


@dataclass(frozen=True)
class ScoreTrace:
    candidates: list[Candidate]
    samples: int

    def detections(self, keywords: Sequence[str], smoothing: Smoothing) -> list[Detection]:
        push = Smoother(keywords, smoothing).push
        return [found for found in map(push, self.candidates) if found]


def trace_scores(
    model: Model, audio: Iterable[Floats], hop_s: float, backend: str = "litert"
) -> ScoreTrace:
    grid = Grid.of(model.frontend, hop_s)
    scanner = Scanner(model.frontend, open_network(model, backend), grid, model.smoothing)
    candidates = [candidate for block in audio for candidate in scanner.feed(block)]
    samples = scanner.heard_samples
    return ScoreTrace(candidates + scanner.flush(), samples)
