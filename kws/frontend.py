"""Samples to log-mel features. Training and listening both run this code."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from kws.arrays import Features, Floats

RATE_HZ = 16_000
INT16_SCALE = 32_768
INT16: np.dtype[np.int16] = np.dtype(np.int16)
FLOAT32: np.dtype[np.float32] = np.dtype(np.float32)

# feature = clip(round(2 * dB + 72), -128, 127): half decibels from librosa's floor of -100 dB,
# just under 16-bit quantization noise, up to a full-scale tone.
STEPS_PER_DB = 2
FEATURE_AT_0_DB = 72
SILENT_FEATURE = -128
INPUT_SCALE = 1 / 64  # the float network sees features times this, the int8 one as they are

# Arrays of no dimensions, which numpy would otherwise make from the scalars at every call.
_STEPS_PER_NEPER = np.array(STEPS_PER_DB * 10 / np.log(10), np.float32)
_QUIETEST, _LOUDEST = map(
    np.array, np.exp(np.array([SILENT_FEATURE, 127], np.float32) / _STEPS_PER_NEPER)
)
_FEATURE_GAIN = 10 ** (FEATURE_AT_0_DB / STEPS_PER_DB / 10)
_BLOCK_FRAMES = 128  # stays in cache
_GROUP_BANDS = 8


def in_samples(seconds: float) -> int:
    """Times are compared so, as in C: sums of seconds round one way or the other as they grow."""
    return round(seconds * RATE_HZ)


@dataclass(frozen=True, eq=False)
class FrontEnd:
    """A periodic Hann window, a power spectrum, mel filters, and int8 decibels."""

    frame_samples: int
    step_samples: int
    filters: Floats = field(repr=False)  # [bands, frame_samples // 2 + 1]

    @property
    def bands(self) -> int:
        return len(self.filters)

    def span_samples(self, frames: int) -> int:
        """How many samples that many consecutive frames cover."""
        return (frames - 1) * self.step_samples + self.frame_samples

    def whole_frames(self, samples: int) -> int:
        return max(0, (samples - self.frame_samples) // self.step_samples + 1)

    def next_frame(self, sample: int, every: int) -> int:
        """The first multiple of `every` frames that ends after that sample of a stream."""
        return (sample // (every * self.step_samples) + 1) * every

    def matches(self, other: FrontEnd) -> bool:
        """Whether both make the same features."""
        same_frames = self.frame_samples == other.frame_samples
        same_steps = self.step_samples == other.step_samples
        return same_frames and same_steps and np.array_equal(self.filters, other.filters)

    def __deepcopy__(self, memo: object) -> FrontEnd:
        """It never changes, so copies of a spotter share its tables."""
        return self

    @cached_property
    def hann(self) -> Floats:
        return np.hanning(self.frame_samples + 1)[:-1].astype(np.float32)

    @cached_property
    def _float_windows(self) -> Floats:
        """Multiplying arrays of one shape is quicker than broadcasting."""
        return np.tile(self.hann, (_BLOCK_FRAMES, 1))

    @cached_property
    def _int16_windows(self) -> Floats:
        return np.tile(self.hann / np.float32(INT16_SCALE), (_BLOCK_FRAMES, 1))

    @cached_property
    def _bounds(self) -> list[Floats]:
        """On Arm, numpy compares with an array twice as quickly as with a scalar."""
        return [np.full((_BLOCK_FRAMES, self.bands), bound) for bound in (_QUIETEST, _LOUDEST)]

    @cached_property
    def _groups(self) -> list[tuple[slice, slice, Floats]]:
        """The filters as (bins, bands, weights), with the offset and FFT scaling folded in.

        A few bands at a time skip most of the zeros. They also keep each product under the size at
        which BLAS wakes its threads, which would then spin for longer than the work takes.
        """
        weights = self.filters.T * (_FEATURE_GAIN * self.frame_samples**2)
        groups = []
        for first in range(0, self.bands, _GROUP_BANDS):
            bands = slice(first, first + _GROUP_BANDS)
            used, _ = weights[:, bands].nonzero()
            bins = slice(int(min(used, default=0)), int(max(used, default=0)) + 1)
            groups.append((bins, bands, np.ascontiguousarray(weights[bins, bands], np.float32)))
        return groups

    def features(self, samples: Floats) -> Features:
        """[frames, bands] for a whole recording."""
        samples = np.ascontiguousarray(samples, np.float32)
        out = np.empty((self.whole_frames(len(samples)), self.bands), np.int8)
        encoders = Encoders(self)
        for start in range(0, len(out), _BLOCK_FRAMES):
            block = out[start : start + _BLOCK_FRAMES]
            block[...] = encoders[len(block)].encode(samples[start * self.step_samples :])
        return out


class BlockEncoder:
    """For blocks of one length and type. Setting it up takes as long as using it on 0.1 s."""

    def __init__(self, frontend: FrontEnd, frames: int, dtype: np.dtype[Any] = FLOAT32) -> None:
        self._shape, self._dtype = (frames, frontend.frame_samples), dtype
        self._strides = frontend.step_samples * dtype.itemsize, dtype.itemsize
        rows = frames if frames <= _BLOCK_FRAMES else 1
        self._hann = (frontend._int16_windows if dtype == INT16 else frontend._float_windows)[:rows]
        self._bounds = [bound[:rows] for bound in frontend._bounds]
        self._power = np.empty((frames, frontend.filters.shape[1]), np.float32)
        self._level = np.empty((frames, frontend.bands), np.float32)
        self._products = [
            (self._power[:, bins], weights, self._level[:, bands])
            for bins, bands, weights in frontend._groups
        ]

    def encode(self, samples: Floats | bytearray) -> Features:
        """[frames, bands], from the start of contiguous samples."""
        # as_strided would take ten times as long.
        frames = np.ndarray(self._shape, self._dtype, samples, 0, self._strides)
        windowed: Floats = frames.astype(FLOAT32, "C")
        windowed *= self._hann
        # Unscaled, numpy picks its float64 transform, which takes twice as long.
        power = np.abs(np.fft.rfft(windowed, norm="forward"), self._power)
        np.square(power, power)
        for bins, weights, bands in self._products:
            np.matmul(bins, weights, bands)
        return _round_to_features(self._level, *self._bounds)


class Encoders(dict[int, BlockEncoder]):
    """By the frames in a block, each made when it is first needed. For one thread."""

    def __init__(self, frontend: FrontEnd, dtype: np.dtype[Any] = FLOAT32) -> None:
        self._frontend, self._dtype = frontend, dtype

    def __missing__(self, frames: int) -> BlockEncoder:
        return self.setdefault(frames, BlockEncoder(self._frontend, frames, self._dtype))

    def __reduce__(self) -> tuple[object, ...]:
        """A copy starts empty, since copied views would no longer share their arrays."""
        return type(self), (self._frontend, self._dtype)


def _round_to_features(level: Floats, quietest: Floats, loudest: Floats) -> Features:
    """From mel power times _FEATURE_GAIN, which is overwritten."""
    np.maximum(level, quietest, out=level)  # clip() would first go through Python
    np.minimum(level, loudest, out=level)
    np.log(level, level)
    level *= _STEPS_PER_NEPER
    np.rint(level, level)
    return level.astype(np.int8)


def features_from_power(power: Floats) -> Features:
    return _round_to_features(power * np.float32(_FEATURE_GAIN), _QUIETEST, _LOUDEST)


def power_from_features(features: Features | Floats) -> Floats:
    """Mel power, less the floor, so that adding silence to a sound leaves it as it was."""
    power: Floats = (np.exp(features / _STEPS_PER_NEPER) - _QUIETEST) / np.float32(_FEATURE_GAIN)
    return np.maximum(power, 0, out=power)
