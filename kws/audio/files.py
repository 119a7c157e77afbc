"""Audio files, decoded by soundfile."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import soundfile

from kws.arrays import Floats
from kws.audio.convert import Converter
from kws.errors import KwsError

_BLOCK_FRAMES = 1 << 16


def stream_file(path: Path) -> Iterator[Floats]:
    """Blocks of 16 kHz mono, so that a file of any length takes the same memory."""
    try:
        with soundfile.SoundFile(path) as file:
            convert = Converter(file.samplerate, file.channels)
            while len(block := file.read(_BLOCK_FRAMES, "float32", always_2d=True)):
                yield convert(block)
            yield convert(block, last=True)
    except soundfile.SoundFileError as error:
        raise KwsError(f"cannot read {path} as audio: {error}") from error


def read_file(path: Path) -> Floats:
    """A whole file as 16 kHz mono."""
    return np.concatenate(list(stream_file(path)))
