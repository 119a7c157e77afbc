"""Recordings joined end to end in one file, of which a decoder would read only the first."""

import io
import re
from collections.abc import Iterator
from itertools import pairwise
from typing import Any, BinaryIO

from kws.audio import mpeg

WAV_START = re.compile(rb"RIFF.{4}WAVE", re.DOTALL)
_STARTS = (
    WAV_START,
    re.compile(rb"fLaC[\0\x80]\0\0\x22"),
    re.compile(rb"OggS\0\x02\0{8}"),
    re.compile(rb"\0\0\0.ftyp", re.DOTALL),  # M4A
    re.compile(rb"\x1aE\xdf\xa3.{1,8}\x42\x86", re.DOTALL),  # WebM
)
_SHORTEST_BYTES = 200  # nearer starts are the tracks of one Ogg recording
_SCAN_BYTES = 1 << 18
_OVERLAP_BYTES = 1 << 14  # holds a run of MP3 frames


class Part(io.RawIOBase):
    """A range of `file`, as a file of its own."""

    def __init__(self, file: BinaryIO, start: int, end: int) -> None:
        self._file, self.start, self.end = file, start, end
        self.size = end - start
        self._position = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = max(0, offset + (0, self._position, self.size)[whence])
        return self._position

    def readinto(self, buffer: Any) -> int:
        position = min(self.start + self._position, self.end)
        self._file.seek(position)
        data = self._file.read(min(len(buffer), self.end - position))
        buffer[: len(data)] = data
        self._position += len(data)
        return len(data)


class Mp3Part(Part):
    """The unbroken run of frames at `start`: a long tag after them would be called damage.

    It overstates its size, from which libsndfile guesses where an MP3 with no length ends.
    """

    def __init__(self, file: BinaryIO, start: int, file_size: int) -> None:
        end = file.seek(start)
        while length := mpeg.frame_bytes(file.read(mpeg.HEADER_BYTES)):
            end = file.seek(end + length)
        super().__init__(file, start, end if start < end < file_size else file_size)
        self.size *= 64  # more than the highest bit rate over the lowest

    def readinto(self, buffer: Any) -> int:
        if self._position + len(buffer) == self.size:  # mpg123 looks there for a tag
            buffer[:] = bytes(len(buffer))
            return len(buffer)
        return super().readinto(buffer)


def split(file: BinaryIO, size: int) -> list[Part]:
    """At each place where the header that `file` starts with comes again."""
    head, starts = file.read(16), [0]
    pattern = next((pattern for pattern in _STARTS if pattern.match(head)), None)
    one_wav = pattern is WAV_START and 8 + int.from_bytes(head[4:8], "little") == size
    if pattern and not one_wav:
        for offset, data in _scan(file, 0):
            for found in pattern.finditer(data):
                if (start := offset + found.start()) > starts[-1] + _SHORTEST_BYTES:
                    starts.append(start)
    return [Part(file, start, end) for start, end in pairwise([*starts, size])]


def next_mp3(file: BinaryIO, position: int) -> int | None:
    """Where frames start again, past any tags."""
    for offset, data in _scan(file, position):
        if (start := mpeg.first_frame(data)) is not None:
            return offset + start
    return None


def _scan(file: BinaryIO, offset: int) -> Iterator[tuple[int, bytes]]:
    file.seek(offset)
    while data := file.read(_SCAN_BYTES + _OVERLAP_BYTES):
        yield offset, data
        offset = file.seek(offset + _SCAN_BYTES)
