"""Any rate and channel count to 16 kHz mono, block by block."""

import math

import numpy as np

from kws.arrays import Floats
from kws.errors import KwsError
from kws.frontend import RATE_HZ

LOWEST_RATE_HZ, HIGHEST_RATE_HZ = 4_000, 384_000

_MEMORY_S = 2.0
_SWITCH_RATIO = 4.0


class Converter:
    """Follows the strongest channel: a mean would halve a dead pair and cancel an inverted one."""

    def __init__(self, rate_hz: int, channels: int, channel: int | None = None) -> None:
        if not LOWEST_RATE_HZ <= rate_hz <= HIGHEST_RATE_HZ:
            raise KwsError(
                f"its sample rate is {rate_hz} Hz: use {LOWEST_RATE_HZ} to {HIGHEST_RATE_HZ} Hz"
            )
        if channel is not None and not 1 <= channel <= channels:
            raise KwsError(f"there is no channel {channel}: it has {channels}, counted from 1")
        self._rate_hz, self._fixed = rate_hz, channel is not None
        self._energy = [0.0] * channels
        self._channel = (channel or 1) - 1
        self._resampler = None
        if rate_hz != RATE_HZ:
            import soxr

            self._resampler = soxr.ResampleStream(rate_hz, RATE_HZ, 1)

    def __call__(self, block: Floats, last: bool = False) -> Floats:
        """`block` is [frames, channels]."""
        if block.shape[1] > 1 and len(block) and not self._fixed:
            kept = math.exp(-len(block) / self._rate_hz / _MEMORY_S)
            energy = [kept * old + _energy(block[:, n]) for n, old in enumerate(self._energy)]
            if max(energy) > _SWITCH_RATIO * energy[self._channel]:
                self._channel = energy.index(max(energy))
            self._energy = energy
        mono = np.ascontiguousarray(block[:, self._channel])
        if self._resampler is not None:
            mono = self._resampler.resample_chunk(mono, last=last)
        return mono


def _energy(samples: Floats) -> float:
    """About the mean. Several times cheaper than `var` for a process that has just woken."""
    shifted = samples - samples[0]  # or a large DC offset would swamp float32
    return float(shifted.dot(shifted)) - float(shifted.sum()) ** 2 / len(shifted)
