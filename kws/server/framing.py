"""A connection's bytes to Wyoming events.

wyoming's own reader would buffer any length that a client announced, and takes longer over a chunk
of audio than the spotter does.
"""

import json
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from wyoming.event import Event

from kws.errors import KwsError

LONGEST_HEADER_BYTES = 1 << 16
LARGEST_PART_BYTES = 1 << 20  # of an event's data, and of its payload

_decode = json.JSONDecoder().decode


class EventParser:
    """An event is a line of JSON, which gives the lengths of more JSON and a payload after it."""

    def __init__(self) -> None:
        self._waiting = bytearray()

    def feed(self, received: bytes) -> Iterator[Event]:
        waiting = self._waiting
        waiting += received
        while data_at := waiting.find(b"\n", 0, LONGEST_HEADER_BYTES) + 1:
            kind, data, data_bytes, payload_bytes = _header(waiting[:data_at].decode())
            payload_at = data_at + data_bytes
            if len(waiting) < (end := payload_at + payload_bytes):
                return
            if data_bytes:
                data = data | _decode(waiting[data_at:payload_at].decode())
            payload = bytes(waiting[payload_at:end]) or None
            del waiting[:end]
            yield Event(kind, data, payload)
        if len(waiting) >= LONGEST_HEADER_BYTES:
            raise ValueError("the header is too long")


@lru_cache(maxsize=16)  # a stream's chunks all have the same one
def _header(line: str) -> tuple[str, dict[str, Any], int, int]:
    header = _decode(line)
    lengths = [max(0, header.get(f"{part}_length") or 0) for part in ("data", "payload")]
    if max(lengths) > LARGEST_PART_BYTES:
        raise KwsError(f"an event may hold {LARGEST_PART_BYTES} bytes: send shorter chunks")
    return header["type"], header.get("data", {}), lengths[0], lengths[1]
