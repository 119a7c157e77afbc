"""Recordings to the entries of feature stores: each as it is, then in altered versions."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from joblib import Parallel, delayed
from tqdm import tqdm

from kws.arrays import Floats
from kws.data import acoustics, corpus
from kws.data.acoustics import Alteration
from kws.data.feature_store import Entry, word_bounds
from kws.data.segments import Segment
from kws.frontend import FrontEnd
from kws.windows import fit_clip

_MADE_UP_NOISES = 200
_FEWEST_TO_SHARE = 5000  # starting the workers takes about as long as a thousand versions
_WORD_SPEEDS, _LONG_SPEEDS = (0.86, 1.16), (0.8, 1.2)
_THREADS = 4  # each holds minutes of audio


@dataclass(frozen=True)
class FeatureExtractor:
    frontend: FrontEnd
    rooms: Sequence[Floats]
    seed: int

    def words(
        self, paths: Sequence[Path], frames: int, subject: str, versions: int
    ) -> Iterator[Entry]:
        """Each clip is first padded or cut to `frames`."""
        shown = tqdm(paths, f"reading {subject}", unit="file", disable=None, leave=False)
        jobs = -1 if len(paths) * versions >= _FEWEST_TO_SHARE else 1
        workers = Parallel(jobs, return_as="generator", batch_size=128)
        for made in workers(
            delayed(self._word)(*one, frames, versions) for one in enumerate(shown)
        ):
            if isinstance(made, str):
                corpus.log.warning("skipped: %s", made)
            else:
                yield from made

    def _word(self, source: int, path: Path, frames: int, versions: int) -> list[Entry] | str:
        """Or why it cannot be read. Sending a worker the samples takes as long as reading them."""
        if isinstance(samples := corpus.samples_or_problem(path), str):
            return samples
        clip = fit_clip(samples, self.frontend.span_samples(frames))
        rng = np.random.default_rng([self.seed, source])
        features = self.frontend.features(clip)
        start, end = word_bounds(features)
        entries = [Entry(features, source, start, end)]
        for _ in range(versions - 1):
            alter = Alteration.random(_WORD_SPEEDS, self.rooms, rng)
            features = self.frontend.features(alter(clip)[: len(clip) * 3 // 2])
            bounds = round(start / alter.speed), round(end / alter.speed)
            entries.append(Entry(features, source, *bounds))
        return entries

    def long(self, segments: Sequence[Segment], subject: str, versions: int) -> Iterator[Entry]:
        rng = np.random.default_rng([self.seed, len(segments)])
        shown = tqdm(segments, f"reading {subject}", unit="file", disable=None, leave=False)

        def drawn() -> list[Alteration]:
            return [Alteration.random(_LONG_SPEEDS, self.rooms, rng) for _ in range(versions - 1)]

        # Drawn here, in order, so that the threads cannot change the result.
        jobs = (
            (source, piece, drawn())
            for source, segment in enumerate(shown)
            for piece in segment.pieces()
        )
        with ThreadPoolExecutor(_THREADS) as pool:
            for entries in pool.map(lambda job: self._piece(*job), jobs, buffersize=_THREADS):
                yield from entries

    def _piece(self, source: int, piece: Floats, alterations: list[Alteration]) -> list[Entry]:
        features = self.frontend.features(piece)
        entries = [Entry(features, source, 0, len(features))]
        for alter in alterations:
            end = round(len(features) / alter.speed)
            entries.append(Entry(self.frontend.features(alter(piece)), source, 0, end))
        return entries

    def noise(self, segments: Sequence[Segment], versions: int) -> Iterator[Entry]:
        yield from self.long(segments, "noise", versions)
        rng = np.random.default_rng(self.seed)
        for _ in range(_MADE_UP_NOISES):
            yield Entry(self.frontend.features(acoustics.made_up_noise(rng)), -1)
