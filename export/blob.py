"""The bytes that the C runtime reads a model from: see runtime/spotter/kws_blob.h."""

import struct
import zlib
from collections.abc import Iterable
from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from kws.frontend import RATE_HZ

BLOB_FORMAT = 2
BLOB_FILE = "model.bin"

_HEADER = struct.Struct("<4s4I")


class SectionKind(IntEnum):
    FEATURES = 1
    WINDOW_DETECTOR = 2
    DECIDER = 3
    TUNABLE_WINDOW = 4
    PHONE_DETECTOR = 5


class NetworkKind(IntEnum):
    LAYERS = 1
    TFLM = 2


class Section(NamedTuple):
    kind: SectionKind | NetworkKind
    content: bytes
    buffer_bytes: int  # of the caller's memory, which the runtime takes for it


class DetectorSection(NamedTuple):
    section: Section
    history_frames: int  # that the feature stream must keep for it
    label_offsets: list[int]
    words: int = 0  # how many kws_word_t it takes, beside the section's buffers
    chains: int = 0  # and kws_chain_t


class Packer:
    """A C struct, followed by the arrays whose offsets it holds."""

    def __init__(self, layout: str) -> None:
        self._struct = struct.Struct(f"<{layout}")
        self._arrays = bytearray()

    def add(self, content: bytes) -> int:
        """Returns its offset."""
        offset = self._struct.size + len(self._arrays)
        self._arrays += content + bytes(-len(content) % 4)
        return offset

    def add_array(self, dtype: str, values: ArrayLike) -> int:
        return self.add(np.asarray(values).astype(f"<{dtype}").tobytes())

    def add_text(self, text: str) -> int:
        return self.add(text.encode(errors="replace") + b"\0")

    def add_section(self, section: Section) -> tuple[int, int, int]:
        """Returns its kws_section_t."""
        return section.kind, self.add(section.content), len(section.content)

    def pack(self, *fields: int | bytes) -> bytes:
        return self._struct.pack(*fields) + self._arrays


def q16(value: float) -> int:
    return round(value * 2**16)


def samples(seconds: float) -> int:
    return round(seconds * RATE_HZ)


def buffer_bytes(sizes: Iterable[int]) -> int:
    """As kws_take shares them out."""
    return sum(size + -size % 8 for size in sizes)


def pack_blob(*sections: Section) -> bytes:
    packer = Packer(f"{_HEADER.size}x{3 * len(sections)}I")
    table = [field for section in sections for field in packer.add_section(section)]
    blob = bytearray(packer.pack(*table))
    _HEADER.pack_into(blob, 0, b"KWSB", 0, len(blob), BLOB_FORMAT, len(sections))
    struct.pack_into("<I", blob, 4, zlib.crc32(blob[8:]))
    return bytes(blob)


def section_offsets(blob: bytes) -> list[int]:
    *_, count = _HEADER.unpack_from(blob)
    return [*struct.unpack_from(f"<{3 * count}I", blob, _HEADER.size)[1::3]]
