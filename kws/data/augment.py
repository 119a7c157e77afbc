"""Noise, microphones and masks, applied to batches of [n, frames, bands] mel power."""

import numpy as np
from numpy.typing import NDArray

from kws.arrays import Features, Floats, Reals
from kws.frontend import RATE_HZ, FrontEnd, features_from_power, power_from_features

_PITCH_RATIOS = np.geomspace(0.85, 1.55, 15)  # from a deep voice to a small child's


def decibels(rng: np.random.Generator, low: float, high: float, count: int) -> Floats:
    """[count, 1, 1] power ratios, uniform in decibels."""
    return (10 ** (rng.uniform(low, high, (count, 1, 1)) / 10)).astype(np.float32)


def sometimes(rng: np.random.Generator, chance: float, count: int) -> Floats:
    return (rng.random((count, 1, 1)) < chance).astype(np.float32)


class Augmenter:
    def __init__(self, frontend: FrontEnd) -> None:
        self._frontend = frontend
        self._bandwidths = 1 / frontend.filters.max(axis=1)  # mel power is a density
        bands = np.linspace(0, np.pi, frontend.bands)
        self._ripples = np.cos(np.outer(np.arange(1, 7), bands)) / np.arange(1, 7)[:, None] ** 0.7
        hiss = np.random.default_rng(0).standard_normal(20 * RATE_HZ, np.float32)
        hiss /= 100
        self._hiss = power_from_features(frontend.features(hiss))
        self._hiss /= self._hiss.mean()
        band, filters = np.arange(frontend.bands), frontend.filters
        centres = filters @ np.arange(filters.shape[1]) / filters.sum(axis=1)
        self._pitches = _resampling(np.interp(centres / _PITCH_RATIOS[:, None], centres, band))

    def loudness(self, power: Floats) -> Floats:
        """[n, 1, 1]: the mean power of the loudest third of each window."""
        per_frame = np.sort(power @ self._bandwidths, axis=1)
        loud: Floats = (
            per_frame[:, -per_frame.shape[1] // 3 :].mean(axis=1, dtype=np.float32) + 1e-9
        )
        return loud[:, None, None]

    def under(self, signal: Floats, noise: Floats, ratio: Floats) -> Floats:
        """`noise` scaled to be `ratio` times as loud as `signal`."""
        return noise * (ratio * self.loudness(signal) / self.loudness(noise))

    def coloured(self, power: Floats, rng: np.random.Generator, spread_db: float) -> Floats:
        curve_db = rng.normal(0, spread_db, (len(power), 1, len(self._ripples))) @ self._ripples
        gains: Floats = (10 ** (curve_db / 10)).astype(np.float32)
        return power * gains

    def warped(self, power: Floats, rng: np.random.Generator, pitch_chance: float) -> Floats:
        """Formants moved by a band or so, as by another vocal tract; or every frequency scaled."""
        count, _, bands = power.shape
        knots = rng.normal(0, 0.55, (count, 4)) * sometimes(rng, 0.6, count)[:, 0]
        knots[:, 0] *= 0.3
        band = np.arange(bands, dtype=np.float32)
        tents = np.maximum(0, 1 - np.abs(band * 3 / (bands - 1) - np.arange(4)[:, None]))
        moves = _resampling((band + knots @ tents).clip(0, bands - 1))
        pitched = np.flatnonzero(rng.random(count) < pitch_chance)
        moves[pitched] = rng.choice(self._pitches, len(pitched))
        moved: Floats = power @ moves
        return moved

    def gated(self, power: Floats, rng: np.random.Generator) -> Floats:
        """Behind a noise gate, which takes the faint start and end of a word."""
        count, frames, _ = power.shape
        level = (power @ self._bandwidths)[..., None] / self.loudness(power) + 1e-12
        release = rng.uniform(0.1, 0.7, (count, 1, 1)) * np.arange(frames)[:, None]
        envelope = np.maximum.accumulate(np.log(level) + release, axis=1) - release
        below = np.minimum(0, envelope - np.log(decibels(rng, -22, -5, count)))
        gain = np.maximum(np.exp(rng.uniform(2, 8) * below), decibels(rng, -60, -20, count))
        return power * gain.astype(np.float32)

    def suppressed(self, power: Floats, rng: np.random.Generator) -> Floats:
        """Behind a noise suppressor or a thrifty codec, which leave holes where a band is weak."""
        count = len(power)
        noise = np.exp(np.log(power + 1e-12).mean(axis=1, keepdims=True))
        gain = np.square(power / (power + noise * decibels(rng, -6, 8, count) + 1e-12))
        kept: Floats = power * np.maximum(gain, decibels(rng, -35, -10, count))
        return kept

    def processed(self, power: Floats, rng: np.random.Generator, chance: float) -> Floats:
        """Some windows are gated and some suppressed, in place."""
        for process in (self.suppressed, self.gated):
            if len(rows := np.flatnonzero(rng.random(len(power)) < chance)):
                power[rows] = process(power[rows], rng)
        return power

    def recorded(self, power: Floats, rng: np.random.Generator) -> Features:
        """Through a microphone of any colour, gain and noise floor."""
        count, frames, _ = power.shape
        wide = sometimes(rng, 0.5, count)
        gain = wide * decibels(rng, -32, 12, count) + (1 - wide) * decibels(rng, -8, 8, count)
        power = self.coloured(power, rng, 2.5) * gain
        floor = np.minimum(decibels(rng, -96, -70, count), 1e-6 * self.loudness(power) + 5e-10)
        rows = rng.integers(len(self._hiss) - frames, size=(count, 1)) + np.arange(frames)
        power += self._hiss.take(rows, axis=0) * (floor * sometimes(rng, 0.4, count))
        return features_from_power(power + np.float32(1e-10))


def _resampling(sources: Reals) -> Floats:
    """[n, bands, bands] matrices that fill each band from a fractional one, of [n, bands]."""
    distances = sources[:, None, :].astype("f4") - np.arange(sources.shape[1], dtype="f4")[:, None]
    weights: Floats = np.maximum(0, 1 - np.abs(distances))
    return weights


def masked(features: Features, rng: np.random.Generator, chance: float) -> Features:
    """SpecAugment: a run of frames and a run of bands replaced by the window's mean."""
    count, frames, bands = features.shape

    def run(size: int, longest: int) -> NDArray[np.bool_]:
        offset = np.arange(size) - rng.integers(size, size=(count, 1))
        length = rng.integers(1, longest + 1, (count, 1)) * (rng.random((count, 1)) < chance)
        return (offset >= 0) & (offset < length)

    hidden = run(frames, frames // 10)[:, :, None] | run(bands, bands // 6)[:, None, :]
    return np.where(hidden, features.mean(axis=(1, 2), keepdims=True).astype(np.int8), features)
