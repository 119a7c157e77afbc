"""Log-mel features of many recordings, end to end in one file, so that memory does not grow."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from kws.arrays import Features, Indices
from kws.atomic import replacing
from kws.frontend import SILENT_FEATURE, power_from_features
from kws.windows import Grid


class Entry(NamedTuple):
    features: Features  # [frames, bands]
    source: int  # which recording this is a version of
    word_start: int = 0  # frames
    word_end: int = 0


@dataclass(frozen=True)
class FeatureStore:
    features: Features  # [frames, bands]; row 0 is silence
    starts: Indices
    lengths: Indices
    sources: Indices
    word_starts: Indices
    word_ends: Indices

    def __len__(self) -> int:
        return len(self.starts)

    @classmethod
    def cached(cls, stem: Path, bands: int, entries: Iterable[Entry]) -> FeatureStore:
        """Open the store at `stem`. `entries` is only consumed if it has yet to be written."""
        features_path, index_path = stem.with_suffix(".i8"), stem.with_suffix(".npy")
        if not (features_path.exists() and index_path.exists()):
            rows = []
            with replacing(features_path) as stream:
                stream.write(np.full(bands, SILENT_FEATURE, np.int8).tobytes())
                for features, *facts in entries:
                    rows.append((stream.tell() // bands, len(features), *facts))
                    stream.write(features.tobytes())
            with replacing(index_path) as stream:
                np.save(stream, np.array(rows, np.int64).reshape(-1, 5))
        features = np.asarray(np.memmap(features_path, np.int8, "r")).reshape(-1, bands)
        return cls(features, *np.load(index_path).T)

    def entries(self, first_source: int = 0) -> Iterator[Entry]:
        """To be written into another store, whose sources it continues."""
        facts = self.sources + first_source, self.word_starts, self.word_ends
        for start, length, *own in zip(self.starts, self.lengths, *facts, strict=True):
            yield Entry(self.features[start : start + length], *own)

    def originals(self) -> Indices:
        """The entries that are recordings as they were made. Each one's versions follow it."""
        return np.flatnonzero(np.diff(self.sources, prepend=-1))

    def gather(self, entries: Indices, frames: Indices) -> Features:
        """[n] entries and [n, t] frames of each to [n, t, bands], silent beyond their ends."""
        inside = (frames >= 0) & (frames < self.lengths[entries, None])
        return self.features.take((self.starts[entries, None] + frames) * inside, axis=0)

    def windows(self, places: Indices, window_frames: int) -> Features:
        """The windows at [n, 2] places, each an entry and a first frame."""
        return self.gather(places[:, 0], places[:, 1:] + np.arange(window_frames))

    def peaks(self) -> Features:
        """Each entry's highest feature."""
        peaks = [entry.features.max(initial=SILENT_FEATURE) for entry in self.entries()]
        return np.array(peaks, np.int8)

    def window_count(self, window_frames: int) -> int:
        """How many would cover it, end to end."""
        return -(-int(self.lengths.sum()) // window_frames)

    def hop_places(self, grid: Grid, window_frames: int) -> Indices:
        """Every window that the live loop would cut. A shorter recording is one window."""
        places = [
            (entry, end - window_frames)
            for entry, length in enumerate(self.lengths.tolist())
            for end in list(grid.window_ends(length, window_frames)) or [length]
        ]
        return np.array(places, np.int64).reshape(-1, 2)

    def random_places(self, count: int, window_frames: int, rng: np.random.Generator) -> Indices:
        """Uniform in time; windows may hang over a recording's ends, as they do in a stream."""
        middles = rng.integers(1, len(self.features), count)
        entries = np.searchsorted(self.starts, middles, "right") - 1
        return np.stack([entries, middles - self.starts[entries] - window_frames // 2], axis=1)


def word_bounds(features: Features) -> tuple[int, int]:
    """The frames between which nearly all of a clip's loudness above its background lies."""
    loudness = (power_from_features(features) ** 0.4).sum(axis=1)
    heard = loudness[loudness > 0]
    if not len(heard):
        return 0, len(features)
    background = min(1.5 * float(np.quantile(heard, 0.15)), 0.3 * float(heard.max()))
    total = np.cumsum(np.maximum(loudness - background - 0.03 * heard.max(), 0))
    start, last = np.searchsorted(total, np.array([0.015, 0.985]) * total[-1])
    return int(start), int(last) + 1


def fingerprint(paths: Sequence[Path], *settings: object) -> str:
    """Changes when a file or a setting does."""

    def facts() -> Iterator[object]:
        yield from settings
        for path in paths:
            status = path.stat() if path.exists() else path.lstat()
            yield path.parts[-2:], status.st_size, status.st_mtime_ns

    digest = hashlib.sha256()
    for fact in facts():
        digest.update(ascii(fact).encode())
    return digest.hexdigest()[:16]
