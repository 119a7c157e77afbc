"""Reads a live client's audio in batches, since waking for each chunk costs more than the chunk."""

import asyncio
from collections.abc import Callable

_SHORTEST_REST_S, _LONGEST_REST_S = 0.015, 0.1
_BACKLOG_BYTES = 16_000  # half a second of audio at once: the client is ahead of the clock


class Pacer:
    """Leaves a connection unread for half of the time in which no word can come."""

    def __init__(self, transport: asyncio.ReadTransport, spare_s: Callable[[], float]) -> None:
        self._transport, self._spare_s = transport, spare_s
        self._loop = asyncio.get_running_loop()
        self._batch_bytes = 0

    def took(self, audio_bytes: int) -> None:
        if audio_bytes and not self._batch_bytes:
            self._loop.call_soon(self._rest)  # once all that has arrived is handled
        self._batch_bytes += audio_bytes

    def _rest(self) -> None:
        behind, self._batch_bytes = self._batch_bytes > _BACKLOG_BYTES, 0
        # A pause that asyncio made, to bound its buffer, is not ours to end.
        if behind or not self._transport.is_reading():
            return
        if (rest_s := min(self._spare_s() / 2, _LONGEST_REST_S)) >= _SHORTEST_REST_S:
            self._transport.pause_reading()
            self._loop.call_later(rest_s, self._transport.resume_reading)
