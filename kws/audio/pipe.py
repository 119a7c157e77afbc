"""Audio that cannot be rewound and whose length may be unknown: a WAV stream, or raw samples."""

import io
import re
from collections.abc import Iterator
from dataclasses import dataclass

import soundfile

from kws.arrays import Floats
from kws.audio import mpeg
from kws.audio.decode import BLOCK_SAMPLES, reading, to_mono
from kws.audio.parts import WAV_START
from kws.errors import KwsError
from kws.frontend import RATE_HZ

ENCODINGS = {
    "u8": "PCM_U8",
    "s16le": "PCM_16",
    "s24le": "PCM_24",
    "s32le": "PCM_32",
    "f32le": "FLOAT",
    "f64le": "DOUBLE",
    "mulaw": "ULAW",
    "alaw": "ALAW",
}
_SAMPLE_BYTES = dict(zip(ENCODINGS.values(), (1, 2, 3, 4, 4, 8, 1, 1), strict=True))
_MOST_CHANNELS = 64
_HEADER_BYTES = 8192
_UNKNOWN_LENGTH = 0x7F00_0000  # a recorder that cannot go back writes 0, or about 2**31 or 2**32
_WAV_MARKS = (b"RIFF", b"RIFX", b"RF64")
_OTHER_FORMAT = re.compile(
    rb"fLaC|OggS|ID3[\2-\4]|FORM|\.snd|caff|riff|#!AMR|\x1aE\xdf\xa3|0&\xb2u|.{4}ftyp"
    rb"|G@.{186}(G.{187}){8}",  # an MPEG transport stream
    re.DOTALL,
)
_TAG = re.compile(rb"\0?(ID3[\2-\4]|TAG|[\w ]{4}.{3}\0|RIFF)", re.DOTALL)
_TAG_BYTES = 9


@dataclass(frozen=True)
class Raw:
    """The layout of samples that have no header."""

    rate_hz: int = RATE_HZ
    channels: int = 1
    encoding: str = "s16le"

    def __post_init__(self) -> None:
        if self.encoding not in ENCODINGS:
            raise KwsError(f"there is no encoding {self.encoding!r}: use {', '.join(ENCODINGS)}")
        if not (0 < self.channels <= _MOST_CHANNELS and 0 < self.rate_hz < 1 << 31):
            raise KwsError(f"raw audio cannot have {self.channels} channels at {self.rate_hz} Hz")


def stream_pipe(
    pipe: io.BufferedIOBase, name: object, raw: Raw | None = None, *, channel: int | None = None
) -> Iterator[Floats]:
    """Blocks of 16 kHz mono, as soon as they arrive. A WAV header takes precedence over `raw`."""
    with reading(name):
        yield from decode_pipe(pipe, raw, channel)


def decode_pipe(pipe: io.BufferedIOBase, raw: Raw | None, channel: int | None) -> Iterator[Floats]:
    start = pipe.read(_HEADER_BYTES)
    if start[:4] in _WAV_MARKS:
        header, start, length = _open_wav(start)
    elif _OTHER_FORMAT.match(start) or mpeg.first_frame(start) is not None:
        raise KwsError("a pipe takes WAV or raw samples: give this format as --input FILE")
    else:
        header, length = _open_raw(raw or Raw()), None
    yield from to_mono(header, _decode(header, _chunks(pipe, start, length)), channel)


def _open_raw(raw: Raw) -> soundfile.SoundFile:
    subtype = ENCODINGS[raw.encoding]
    return soundfile.SoundFile(io.BytesIO(), "r", raw.rate_hz, raw.channels, subtype, None, "RAW")


def _open_wav(start: bytes) -> tuple[soundfile.SoundFile, bytes, int | None]:
    """The header, the samples that came with it, and the length of all samples if it is known."""
    stream = io.BytesIO(start)
    header = soundfile.SoundFile(stream)
    if header.subtype not in _SAMPLE_BYTES:
        raise KwsError(f"{header.subtype} cannot be streamed: use 16-bit samples")
    offset = stream.tell()  # libsndfile stops at the first sample, which follows the length
    length = int.from_bytes(
        start[offset - 4 : offset], "big" if header.endian == "BIG" else "little"
    )
    return header, start[offset:], length if 0 < length < _UNKNOWN_LENGTH else None


def _chunks(pipe: io.BufferedIOBase, start: bytes, length: int | None) -> Iterator[bytes]:
    # Read here, since libsndfile would end a stream at 4 GB and would not return on Ctrl-C.
    chunk = start
    while chunk:
        if length is not None:
            if len(chunk) > length:
                yield chunk[:length]
                # What follows the stated length is tags, unless the length was wrong.
                chunk, length = chunk[length:] + pipe.read(_TAG_BYTES), None
                if len(chunk) < _TAG_BYTES or _TAG.match(chunk):
                    _skip_tags(pipe, chunk)
                    return
            else:
                length -= len(chunk)
        yield chunk
        chunk = pipe.read1(BLOCK_SAMPLES)


def _skip_tags(pipe: io.BufferedIOBase, tags: bytes) -> None:
    while not WAV_START.search(tags):
        if not (more := pipe.read1(BLOCK_SAMPLES)):
            return
        tags = tags[-16:] + more
    raise KwsError("a second WAV follows the first: send raw samples, or give it as --input FILE")


def _decode(header: soundfile.SoundFile, chunks: Iterator[bytes]) -> Iterator[Floats]:
    frame_bytes = header.channels * _SAMPLE_BYTES[header.subtype]
    rest = b""
    for chunk in chunks:
        data = rest + chunk
        whole = len(data) - len(data) % frame_bytes
        rest = data[whole:]
        if whole:
            yield soundfile.read(
                io.BytesIO(data[:whole]),
                dtype="float32",
                always_2d=True,
                samplerate=header.samplerate,
                channels=header.channels,
                format="RAW",
                subtype=header.subtype,
                endian="BIG" if header.endian == "BIG" else "LITTLE",
            )[0]
