"""What files and pipes share: soundfile decodes, and what it would get wrong is refused."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import numpy as np
import soundfile

from kws.arrays import Floats
from kws.audio.convert import Converter
from kws.errors import KwsError

BLOCK_SAMPLES = 1 << 16  # over all channels
WAV_FORMATS = ("WAV", "WAVEX", "RF64")

_LOUDEST = 4.0  # float files may go somewhat past full scale
_PADDED = "its 24-bit samples are padded to 32 bits (S24_LE): record it as S16_LE or S32_LE"


@contextmanager
def reading(name: object) -> Iterator[None]:
    """Puts the source's name on every refusal."""
    try:
        yield
    except KwsError as error:
        raise KwsError(f"cannot read {name}: {error}") from error
    except soundfile.LibsndfileError as error:
        raise KwsError(
            f"cannot read {name}: it is damaged ({error.error_string.rstrip('.')})"
        ) from error


def to_mono(
    header: soundfile.SoundFile, blocks: Iterable[Floats], channel: int | None
) -> Iterator[Floats]:
    """Checked 16 kHz mono from the [frames, channels] blocks that `header` describes."""
    convert = Converter(header.samplerate, header.channels, channel)
    subtype = header.subtype
    notes = header.extra_info if subtype in ("PCM_24", "PCM_32", "FLOAT") else ""
    if "24 bit samples in 32 bit containers" in notes:  # libsndfile guesses, and often wrongly
        raise KwsError(_PADDED)
    low_byte_is_padding = subtype == "PCM_32" and "Valid Bits    : 24" in notes
    block = None
    for block in blocks:
        if subtype in ("FLOAT", "DOUBLE") and not np.abs(block).max() <= _LOUDEST:
            raise KwsError("its samples are NaN or far outside -1 to 1: save it as 16-bit")
        if low_byte_is_padding and (block * (1 << 23) % 1).any():
            raise KwsError(_PADDED)
        yield convert(block)
    if block is None:
        raise KwsError("it holds no audio")
    yield convert(block[:0], last=True)
