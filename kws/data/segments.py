"""Long recordings, read a piece at a time and split between training and validation."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from kws.arrays import Floats
from kws.audio.files import stream_file
from kws.data import corpus
from kws.data.corpus import TRAIN, VALIDATION, log
from kws.errors import KwsError
from kws.frontend import RATE_HZ

_HELD_OUT = 0.2
_PIECE_SAMPLES = 60 * RATE_HZ


class Segment(NamedTuple):
    """Part of a long recording, as fractions of its length."""

    path: Path
    start: float = 0.0
    stop: float = 1.0

    def pieces(self) -> Iterator[Floats]:
        """About a minute at a time, so that a recording of hours fits in memory."""
        try:
            whole = self.start == 0 and self.stop == 1
            total = 2**62 if whole else sum(map(len, stream_file(self.path)))
            first, last, position = int(self.start * total), int(self.stop * total), 0
            held: list[Floats] = []
            for block in stream_file(self.path):
                part = block[max(0, first - position) : max(0, last - position)]
                position += len(block)
                held += [part] if len(part) else []  # an empty view would keep its whole block
                if sum(map(len, held)) >= _PIECE_SAMPLES:
                    yield np.concatenate(held)
                    held = []
                if position >= last:
                    break
            if held:
                yield np.concatenate(held)
        except (KwsError, OSError) as error:
            log.warning("skipped: %s", error)


def split_recordings(folder: Path | None) -> tuple[list[Segment], list[Segment]]:
    """Training and validation parts of long recordings. A `test` folder is never read."""
    if folder is None:
        return [], []
    files = corpus.part_of(folder, TRAIN)
    if (folder / VALIDATION).is_dir():
        return [*map(Segment, files)], [*map(Segment, corpus.part_of(folder, VALIDATION))]
    # LibriSpeech names begin with the reader, so grouping by that keeps speakers apart.
    groups = {path: path.stem.split("-")[0] for path in files}
    names = sorted(set(groups.values()))
    if len(names) < 10:
        # Cut before any window is, so that no two overlapping windows straddle the split.
        cut = 1 - _HELD_OUT
        return [Segment(path, 0, cut) for path in files], [Segment(path, cut) for path in files]
    held = set(names[:: round(1 / _HELD_OUT)])
    return (
        [Segment(path) for path in files if groups[path] not in held],
        [Segment(path) for path in files if groups[path] in held],
    )


def split_speech(folder: Path | None) -> tuple[list[Segment], list[Segment]]:
    """As `split_recordings`, but refused before any work if no threshold could be set on it."""
    training, validation = split_recordings(folder)
    if folder and not any(piece.any() for segment in validation for piece in segment.pieces()):
        raise KwsError(
            f"{folder} has no sound to set thresholds on: give --speech readable recordings"
        )
    return training, validation
