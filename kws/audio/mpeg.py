"""MP3 and AAC streams have no file header. They are known by frames that follow one another."""

import re

HEADER_BYTES = 6

_SYNC = re.compile(rb"\xff(?=[\xe2\xe3\xf0-\xf5\xf8-\xfd])")
_LEAST_FRAMES = 3
_ENOUGH_FRAMES = 8
_MPEG_1_LAYER_2_KBPS = (0, 32, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320, 384, 0)
_MPEG_1_LAYER_3_KBPS = (0, 32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320, 0)
_MPEG_2_KBPS = (0, 8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160, 0)


def first_frame(data: bytes) -> int | None:
    """Where a run of frames starts. One that `data` cuts short counts too."""
    for sync in _SYNC.finditer(data):
        position, frames = sync.start(), 0
        while frames < _ENOUGH_FRAMES and (
            length := frame_bytes(data[position : position + HEADER_BYTES])
        ):
            position, frames = position + length, frames + 1
        if frames >= (_LEAST_FRAMES if position + HEADER_BYTES > len(data) else _ENOUGH_FRAMES):
            return sync.start()
    return None


def frame_bytes(header: bytes) -> int:
    """Zero if no frame starts so."""
    if len(header) < HEADER_BYTES or not _SYNC.match(header):
        return 0
    version, layer = header[1] >> 3 & 3, 4 - (header[1] >> 1 & 3)
    if layer == 4:  # AAC in ADTS. Quiet raw samples would pass for its longest frames.
        length = int.from_bytes(header[3:6]) >> 5 & 0x1FFF
        return length if header[2] >> 2 & 15 < 13 and 7 < length < 2048 else 0
    rate_hz = (44_100, 48_000, 32_000, 0)[header[2] >> 2 & 3] // {3: 1, 2: 2, 0: 4}[version]
    if version == 3:
        table, samples = _MPEG_1_LAYER_3_KBPS if layer == 3 else _MPEG_1_LAYER_2_KBPS, 1152
    else:
        table, samples = _MPEG_2_KBPS, 576 if layer == 3 else 1152
    kbps, padding = table[header[2] >> 4], header[2] >> 1 & 1
    return samples * kbps * 125 // rate_hz + padding if kbps and rate_hz else 0
