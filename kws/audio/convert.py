"""Any rate and channel count to 16 kHz mono, block by block."""

import numpy as np

from kws.arrays import Floats
from kws.audio.channels import ChannelPicker
from kws.errors import KwsError
from kws.frontend import RATE_HZ

LOWEST_RATE_HZ, HIGHEST_RATE_HZ = 4_000, 384_000


def check_channel(channel: int | None, channels: int) -> None:
    if channel is not None and not 1 <= channel <= channels:
        raise KwsError(f"there is no channel {channel}: the audio has {channels}, counted from 1")


class Converter:
    """Takes `channel`, counted from 1, or else the one that holds the voice."""

    def __init__(self, rate_hz: int, channels: int, channel: int | None = None) -> None:
        if not LOWEST_RATE_HZ <= rate_hz <= HIGHEST_RATE_HZ:
            raise KwsError(
                f"its sample rate is {rate_hz} Hz: use {LOWEST_RATE_HZ} to {HIGHEST_RATE_HZ} Hz"
            )
        check_channel(channel, channels)
        self._column = (channel or 1) - 1
        self._pick = ChannelPicker(rate_hz, channels) if channels > 1 and not channel else None
        self._resampler = None
        if rate_hz != RATE_HZ:
            import soxr

            self._resampler = soxr.ResampleStream(rate_hz, RATE_HZ, 1)

    def __call__(self, block: Floats, last: bool = False) -> Floats:
        """`block` is [frames, channels]. Some audio may be held back until the `last` one."""
        if self._pick:
            mono = self._pick(block, last)
        else:
            mono = np.ascontiguousarray(block[:, self._column])
        if self._resampler is not None:
            mono = self._resampler.resample_chunk(mono, last=last)
        return mono
