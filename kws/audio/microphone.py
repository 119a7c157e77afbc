"""A microphone as an iterator over blocks of 16 kHz mono."""

import logging
import math
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import groupby
from operator import attrgetter
from typing import Self

import numpy as np

from kws.arrays import Floats
from kws.audio.capture import BLOCK_S, Block, Capture, StreamFormat
from kws.audio.convert import Converter
from kws.audio.devices import ANSWER_S, NO_ANSWER, Unavailable
from kws.audio.health import ONLY_ZEROS
from kws.errors import KwsError
from kws.frontend import RATE_HZ

log = logging.getLogger(__name__)

_ZEROS_BLOCKS = round(3.0 / BLOCK_S)
_FORMAT = attrgetter("format")


class Microphone:
    """Iterate over it or call `read`. It opens at `with`, or else at the first read.

    `device` is part of a name from `kws devices`. A device that is missing, busy or lost is waited
    for and reopened; with `wait=False` it raises `KwsError` instead. `channel` counts from 1;
    without it, whichever of the first two holds the voice is followed.
    """

    def __init__(
        self, device: str | None = None, *, wait: bool = True, channel: int | None = None
    ) -> None:
        self._capture = Capture(device, wait, channel)
        weakref.finalize(self, self._capture.close)
        self._wait, self._channel = wait, channel
        self._converters: dict[StreamFormat, Converter] = {}
        self._report_at_dropouts = 1
        self._zero_blocks = 0

    def __enter__(self) -> Self:
        if self._capture.closed:
            raise KwsError("this Microphone has been closed: make a new one")
        self._open()
        return self

    def _open(self) -> None:
        self._capture.start()
        try:
            if not self._capture.opened(ANSWER_S):
                if not self._wait:
                    raise Unavailable(NO_ANSWER)
                log.warning("still waiting for the microphone; `kws doctor` can say why")
                self._capture.opened()
        except BaseException:
            self.close()
            raise

    def __exit__(self, *_: object) -> None:
        self.close()

    def __iter__(self) -> Iterator[Floats]:
        while (samples := self.read()) is not None:
            yield samples

    def __str__(self) -> str:
        return str(self._capture.format)

    @property
    def dropouts(self) -> int:
        """How often audio was lost because it was not read in time."""
        return self._capture.dropouts

    @property
    def is_muted(self) -> bool:
        return bool(self._capture.mutes)

    def close(self) -> None:
        """Release the device. From another thread, this ends the iteration."""
        self._capture.close()

    def mute(self) -> None:
        """Replace what is captured from now on with silence. The device stays open."""
        self._capture.mutes.add(None)

    def resume(self) -> None:
        self._capture.mutes.clear()

    @contextmanager
    def muted(self) -> Iterator[None]:
        """Leaving it does not end another `muted` block, or a `mute`."""
        self._capture.mutes.add(reason := object())
        try:
            yield
        finally:
            self._capture.mutes.discard(reason)

    def read(self, samples: int = 1) -> Floats | None:
        """All the audio not yet read, after sleeping until that is about `samples` or more.

        None once the microphone is closed.
        """
        if self._capture.format is None:
            self._open()
        while blocks := self._capture.take(max(1, math.ceil(samples / (BLOCK_S * RATE_HZ)))):
            if len(mono := self._convert(blocks)):
                return mono
        return None

    def _convert(self, blocks: list[Block]) -> Floats:
        self._report_dropouts()
        self._report_zeros(blocks)
        converted = []
        for stream_format, run in groupby(blocks, _FORMAT):  # it may have been reopened
            if stream_format not in self._converters:
                self._converters[stream_format] = Converter(
                    stream_format.rate_hz, stream_format.channels, self._channel
                )
            converted.append(self._converters[stream_format](_as_frames(list(run))))
        return converted[0] if len(converted) == 1 else np.concatenate(converted)

    def record_unconverted(self, seconds: float) -> tuple[StreamFormat, Floats]:
        """[frames, channels] as the device gives them, for diagnosis."""
        blocks: list[Block] = []
        while len(blocks) * BLOCK_S < seconds and (more := self._capture.take(1)):
            blocks += more
        stream_format = blocks[-1].format
        return stream_format, _as_frames(
            [block for block in blocks if block.format == stream_format]
        )

    def _report_dropouts(self) -> None:
        if self.dropouts >= self._report_at_dropouts:
            log.warning("audio was lost because it was not read in time (%d so far)", self.dropouts)
            self._report_at_dropouts = 2 * self.dropouts  # months of this must not fill a log

    def _report_zeros(self, blocks: list[Block]) -> None:
        for _, data, muted in blocks:
            if muted or self._zero_blocks >= _ZEROS_BLOCKS:  # it is said once
                continue
            self._zero_blocks = self._zero_blocks + 1 if data == bytes(len(data)) else 0
            if self._zero_blocks == _ZEROS_BLOCKS:
                log.warning(ONLY_ZEROS)


def _as_frames(blocks: list[Block]) -> Floats:
    data = bytearray().join([block.data for block in blocks])
    return np.frombuffer(data, np.float32).reshape(-1, blocks[0].format.channels)
