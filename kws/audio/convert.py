"""Any rate and channel count to 16 kHz mono, block by block."""

import numpy as np

from kws.arrays import Floats
from kws.errors import KwsError
from kws.frontend import RATE_HZ

LOWEST_RATE_HZ, HIGHEST_RATE_HZ = 4_000, 384_000

_MEMORY_S = 2.0
_SWITCH_RATIO = 4.0


class Converter:
    """Follows the strongest channel: a mean would halve a dead pair and cancel an inverted one."""

    def __init__(self, rate_hz: int, channels: int) -> None:
        if not LOWEST_RATE_HZ <= rate_hz <= HIGHEST_RATE_HZ:
            raise KwsError(
                f"its sample rate is {rate_hz} Hz: use {LOWEST_RATE_HZ} to {HIGHEST_RATE_HZ} Hz"
            )
        self._rate_hz = rate_hz
        self._energy = np.zeros(channels)
        self._channel = 0
        self._resampler = None
        if rate_hz != RATE_HZ:
            import soxr

            self._resampler = soxr.ResampleStream(rate_hz, RATE_HZ, 1)

    def __call__(self, block: Floats, last: bool = False) -> Floats:
        """`block` is [frames, channels]."""
        if block.shape[1] > 1 and len(block):
            self._energy *= np.exp(-len(block) / self._rate_hz / _MEMORY_S)
            self._energy += len(block) * np.ascontiguousarray(block.T).var(axis=1)
            if self._energy.max() > _SWITCH_RATIO * self._energy[self._channel]:
                self._channel = int(self._energy.argmax())
        mono = np.ascontiguousarray(block[:, self._channel])
        if self._resampler is not None:
            mono = self._resampler.resample_chunk(mono, last=last)
        return mono
