"""Samples to log-mel features. Training and listening both run this code."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from kws.arrays import Features, Floats

RATE_HZ = 16_000
INT16_SCALE = 32_768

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

    def matches(self, other: "FrontEnd") -> bool:
        """Whether both make the same features."""
        same_frames = self.frame_samples == other.frame_samples
        same_steps = self.step_samples == other.step_samples
        return same_frames and same_steps and np.array_equal(self.filters, other.filters)

    def __deepcopy__(self, memo: object) -> "FrontEnd":
        """It never changes, so copies of a spotter share its tables."""
        return self

    @cached_property
    def hann(self) -> Floats:
        return np.hanning(self.frame_samples + 1)[:-1].astype(np.float32)

    @cached_property
    def _hann_rows(self) -> Floats:
        """Multiplying arrays of one shape is quicker than broadcasting over overlapping frames."""
        return np.tile(self.hann, (_BLOCK_FRAMES, 1))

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

    def frames(self, samples: Floats) -> Floats:
        """A [frames, frame_samples] view of every whole frame."""
        count = max(0, (len(samples) - self.frame_samples) // self.step_samples + 1)
        samples = np.ascontiguousarray(samples)
        strides = self.step_samples * samples.itemsize, samples.itemsize
        # as_strided would take ten times as long, on every block of a stream.
        return np.ndarray((count, self.frame_samples), samples.dtype, samples, 0, strides)

    def encode(self, frames: Floats, out: Features) -> None:
        """Write the features of [frames, frame_samples] into `out`, which is [frames, bands]."""
        windowed = frames.copy()
        windowed *= self._hann_rows[: len(frames)] if len(frames) <= _BLOCK_FRAMES else self.hann
        # Unscaled, numpy 2 picks its float64 transform, which takes twice as long.
        power = np.abs(np.fft.rfft(windowed, norm="forward"))
        power *= power
        level = np.empty(out.shape, np.float32)
        for bins, bands, weights in self._groups:
            np.matmul(power[:, bins], weights, level[:, bands])
        out[...] = _round_to_features(level)

    def features(self, samples: Floats) -> Features:
        """[frames, bands] for a whole recording."""
        frames = self.frames(samples)
        out = np.empty((len(frames), self.bands), np.int8)
        for start in range(0, len(frames), _BLOCK_FRAMES):
            block = slice(start, start + _BLOCK_FRAMES)
            self.encode(frames[block], out[block])
        return out


def _round_to_features(level: Floats) -> Floats:
    """In place, from mel power times _FEATURE_GAIN."""
    level.clip(_QUIETEST, _LOUDEST, out=level)
    np.log(level, out=level)
    level *= _STEPS_PER_NEPER
    return np.rint(level, out=level)


def features_from_power(power: Floats) -> Features:
    return _round_to_features(power * np.float32(_FEATURE_GAIN)).astype(np.int8)


def power_from_features(features: Features | Floats) -> Floats:
    """Mel power, less the floor, so that adding silence to a sound leaves it as it was."""
    power: Floats = (np.exp(features / _STEPS_PER_NEPER) - _QUIETEST) / np.float32(_FEATURE_GAIN)
    return np.maximum(power, 0, out=power)
