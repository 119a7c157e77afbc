"""Audio files, read whole or refused."""

import io
import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import soundfile

from kws.arrays import Floats
from kws.audio import parts
from kws.audio.decode import BLOCK_SAMPLES, WAV_FORMATS, reading, to_mono
from kws.audio.parts import Part
from kws.audio.pipe import decode_pipe
from kws.errors import KwsError
from kws.extras import install_advice
from kws.frontend import RATE_HZ
from kws.native_stderr import native_stderr_hidden
from kws.samples import full_scale

DEMO = Path(__file__).parents[1] / "models" / "demo.flac"
LONGEST_CLIP_S = 60

_WAV_SLACK_BYTES = 1024  # writers miscount their own headers
_UNKNOWN_FRAMES = (1 << 63) - 1


def stream_file(path: str | Path, *, channel: int | None = None) -> Iterator[Floats]:
    """Blocks of 16 kHz mono, so that a file of any length takes the same memory."""
    path = Path(path)
    with reading(path), _open(path) as file:
        if path.is_fifo():
            yield from decode_pipe(file, None, channel)
        else:
            yield from _decode_file(path, file, channel)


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


def _open(path: Path) -> io.BufferedReader:
    try:
        return path.open("rb")
    except OSError as error:
        raise KwsError(str(error.strerror).lower()) from error


def _decode_file(path: Path, file: BinaryIO, channel: int | None) -> Iterator[Floats]:
    if not (size := os.fstat(file.fileno()).st_size):
        raise KwsError("it is empty")
    if path.suffix.lower() in (".raw", ".pcm"):
        raise KwsError("it has no header: save it as WAV, or give `kws listen` its --rate")
    recordings = parts.split(file, size)
    for part in recordings:
        try:
            sound = _Sound(part if len(recordings) > 1 else path)
        except soundfile.LibsndfileError as error:
            yield from _decode_media(part, channel, error)
            continue
        with sound:
            if sound.format == "MP3":
                yield from _decode_mp3(file, size, channel)
            elif sound.format in WAV_FORMATS and (not sound.frames or _outgrew_its_header(part)):
                part.seek(0)
                yield from decode_pipe(io.BufferedReader(part), None, channel)
            else:
                yield from to_mono(sound, sound.all_blocks(), channel)


def _outgrew_its_header(part: Part) -> bool:
    """A recorder that is stopped short leaves the length that it last wrote, often zero."""
    position = part.tell()
    part.seek(0)
    head = part.read(8) or b""
    part.seek(position)
    spare = part.size - int.from_bytes(head[4:], "little")
    return head.startswith(b"RIFF") and spare > _WAV_SLACK_BYTES


def _decode_mp3(file: BinaryIO, size: int, channel: int | None) -> Iterator[Floats]:
    """libsndfile stops at the length in the first frame, though more recordings may follow."""
    start = parts.next_mp3(file, 0) or 0
    while True:
        part = parts.Mp3Part(file, start, size)
        with _Sound(part) as sound:
            yield from to_mono(sound, sound.all_blocks(), channel)
        if (following := parts.next_mp3(file, start + part.tell())) is None:
            return
        start = following


def _decode_media(
    part: Part, channel: int | None, refusal: soundfile.LibsndfileError
) -> Iterator[Floats]:
    try:
        from kws.audio import media
    except ModuleNotFoundError:
        raise KwsError(
            f"it is damaged, or is not WAV, FLAC, Ogg, Opus or MP3 ({refusal.error_string[:-1]}): "
            f"for M4A, AAC and WebM, {install_advice('media')}"
        ) from refusal
    part.seek(0)
    blocks = media.decode(part, channel)
    if (first := next(blocks, None)) is None:
        raise KwsError("it holds no audio")
    yield first
    yield from blocks


def _name(path: Path) -> str | bytes:
    """soundfile cannot encode a name that is not UTF-8."""
    return str(path) if os.name == "nt" else os.fsencode(path)


class _Sound(soundfile.SoundFile):  # type: ignore[misc]
    """Read once, from start to end."""

    def __init__(self, source: Path | Part) -> None:
        self._calls_back = isinstance(source, Part)
        with native_stderr_hidden():  # mpg123 remarks on lengths
            self._call(super().__init__, source if isinstance(source, Part) else _name(source))

    def seekable(self) -> bool:
        """Or soundfile seeks after each read, which fails in a FLAC of unknown length."""
        return False

    def all_blocks(self) -> Iterator[Floats]:
        frames, wanted = 0, BLOCK_SAMPLES // self.channels
        dtype = "int16" if self.subtype == "PCM_16" else "float32"  # numpy converts sooner
        while len(block := self._call(self.read, wanted, dtype, True)):
            frames += len(block)
            yield full_scale(block)
        if self.format in ("FLAC", "OGG") and frames < self.frames < _UNKNOWN_FRAMES:
            raise KwsError(f"it is damaged: only {frames / self.frames:.0%} of it can be decoded")

    def _call(self, function: Callable[..., Any], *arguments: object) -> Any:
        """Ctrl-C inside a callback would pass for the file's end. Other threads never get it."""
        if not self._calls_back:
            return function(*arguments)
        from concurrent.futures import ThreadPoolExecutor

        with ThreadPoolExecutor(1) as worker:
            return worker.submit(function, *arguments).result()
