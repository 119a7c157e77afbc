"""Scan audio once, then smooth it under as many settings as needed."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from kws.arrays import Floats
from kws.backends import open_network
from kws.model import Model
from kws.scanner import Scanner
from kws.smoothing import Candidate, Detection, Smoother, Smoothing
from kws.windows import Grid


@dataclass(frozen=True)
class Recording:
    candidates: list[Candidate]
    samples: int

    def detections(self, keywords: Sequence[str], smoothing: Smoothing) -> list[Detection]:
        push = Smoother(keywords, smoothing).push
        return [found for found in map(push, self.candidates) if found]


def record(
    model: Model, audio: Iterable[Floats], hop_s: float, backend: str = "litert"
) -> Recording:
    grid = Grid.of(model.frontend, hop_s)
    scanner = Scanner(model.frontend, open_network(model, backend), grid, model.smoothing)
    candidates = [candidate for block in audio for candidate in scanner.feed(block)]
    samples = scanner.heard_samples
    return Recording(candidates + scanner.flush(), samples)
