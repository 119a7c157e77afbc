"""Audio files, decoded by soundfile."""

import os
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import soundfile

from kws.arrays import Floats
from kws.audio.decode import BLOCK_SAMPLES, WAV_FORMATS, reading, to_mono
from kws.audio.pipe import stream_pipe
from kws.errors import KwsError
from kws.frontend import RATE_HZ

DEMO = Path(__file__).parents[1] / "models" / "demo.flac"
LONGEST_CLIP_S = 60


def stream_file(path: str | Path, *, channel: int | None = None) -> Iterator[Floats]:
    """Blocks of 16 kHz mono, so that a file of any length takes the same memory."""
    path = Path(path)
    if not path.is_fifo():
        with reading(path), _open(path) as file:
            # A recorder that is stopped short leaves the length at zero, as if writing to a pipe.
            if file.frames or file.format not in WAV_FORMATS:
                yield from to_mono(file, _blocks(file), channel)
                return
    with path.open("rb") as stream:
        yield from stream_pipe(stream, path, channel=channel)


def read_file(path: str | Path, *, channel: int | None = None) -> Floats:
    """A whole file as 16 kHz mono."""
    return np.concatenate(list(stream_file(path, channel=channel)))


def read_clip(path: Path) -> Floats:
    """As `read_file`, but what is too long to be one word is refused before it fills memory."""
    blocks, samples = [], 0
    for block in stream_file(path):
        blocks.append(block)
        if (samples := samples + len(block)) > LONGEST_CLIP_S * RATE_HZ:
            raise KwsError(
                f"{path} is longer than the {LONGEST_CLIP_S} s that a clip may last: "
                "use `kws listen --input` to find the words in it"
            )
    return np.concatenate(blocks)


def _open(path: Path) -> soundfile.SoundFile:
    try:
        with path.open("rb") as stream:  # libsndfile would call every cause a "system error"
            size = os.fstat(stream.fileno()).st_size
    except OSError as error:
        raise KwsError(str(error.strerror).lower()) from error
    if not size:
        raise KwsError("it is empty")
    if path.suffix.lower() in (".raw", ".pcm"):
        raise KwsError("it has no header: save it as WAV, or give `kws listen` its --rate")
    return soundfile.SoundFile(path)


def _blocks(file: soundfile.SoundFile) -> Iterator[Floats]:
    while len(block := file.read(BLOCK_SAMPLES // file.channels, "float32", always_2d=True)):
        yield block
