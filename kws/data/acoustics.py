"""Changes to a waveform that cannot be made on its log-mel, and noises made from nothing."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import soxr

from kws.arrays import Floats, Reals
from kws.frontend import RATE_HZ

_LONGEST_FFT = 2**16  # stays in cache


def at_speed(samples: Floats, speed: float) -> Floats:
    """Faster and higher, or slower and lower."""
    changed: Floats = soxr.resample(samples, RATE_HZ * speed, RATE_HZ, "LQ")
    return changed


def in_room(samples: Floats, response: Floats) -> Floats:
    """Reverberant, at the same energy, with the direct sound where it was."""
    response = response[np.argmax(np.abs(response) > 0.3 * np.abs(response).max()) :][:RATE_HZ]
    length = len(samples) + len(response) - 1
    size = min(-(-length // 4096) * 4096, _LONGEST_FFT)
    step = size - len(response) + 1
    blocks = np.pad(samples, (0, -len(samples) % step)).reshape(-1, step)
    dry, room = (np.fft.rfft(wave, size, norm="ortho") for wave in (blocks, response))
    wet: Floats = np.zeros(length, np.float32)
    for number, block in enumerate(np.fft.irfft(dry * room)):  # overlap and add
        wet[number * step :][:size] += block[: length - number * step]
    gain = np.linalg.norm(samples) / max(float(np.linalg.norm(wet)), 1e-9)
    wet *= gain
    return wet


def made_up_room(rng: np.random.Generator) -> Floats:
    """A direct path and a decaying tail, for an RT60 of 0.15 to 0.9 s."""
    rt60_s = rng.uniform(0.15, 0.9)
    time_s = np.arange(int(0.7 * rt60_s * RATE_HZ)) / RATE_HZ
    tail: Reals = rng.standard_normal(len(time_s)) * np.exp(time_s * (np.log(1e-3) / rt60_s))
    tail *= 10 ** (rng.uniform(-8, 10) / 20) / np.linalg.norm(tail)
    tail[0] = 1
    return tail.astype(np.float32)


@dataclass(frozen=True)
class Alteration:
    """Another speed, and perhaps a room, a telephone's bandwidth, or an overdriven microphone."""

    speed: float
    room: Floats | None
    telephone: bool
    overdrive: float | None  # the peak, before it is clipped to 1

    @classmethod
    def random(
        cls, speeds: tuple[float, float], rooms: Sequence[Floats], rng: np.random.Generator
    ) -> Alteration:
        speed = round(50 * rng.uniform(*speeds)) / 50  # a simple ratio is resampled sooner
        room = None
        if rng.random() < 0.4:
            given = len(rooms) and rng.random() < 0.7
            room = rooms[int(rng.integers(len(rooms)))] if given else made_up_room(rng)
        telephone = rng.random() < 0.06
        overdrive = 10 ** rng.uniform(0.1, 1.2) if rng.random() < 0.18 else None
        return cls(speed, room, telephone, overdrive)

    def __call__(self, samples: Floats) -> Floats:
        samples = at_speed(samples, self.speed)
        if self.room is not None:
            samples = in_room(samples, self.room)
        if self.telephone:
            samples = soxr.resample(soxr.resample(samples, RATE_HZ, 8000), 8000, RATE_HZ)
        if self.overdrive:
            gain = self.overdrive / max(np.abs(samples).max(initial=0), 1e-6)
            samples = (samples * np.float32(gain)).clip(-1, 1) / 2
        return samples


def made_up_noise(rng: np.random.Generator, seconds: float = 4) -> Floats:
    """Coloured hiss, mains hum, knocks and clicks, or a tune."""
    time_s = np.arange(int(seconds * RATE_HZ)) / RATE_HZ
    noise = (_hiss, _hum, _knocks, _tune)[rng.integers(4)](time_s, rng)
    return np.asarray(0.2 * noise / np.abs(noise).max(), np.float32)


def _hiss(time_s: Reals, rng: np.random.Generator) -> Reals:
    spectrum = np.fft.rfft(rng.standard_normal(len(time_s)))
    slope = (np.arange(len(spectrum)) + 100.0) ** rng.uniform(-1.1, 0.3)
    wave: Reals = np.fft.irfft(spectrum * slope, len(time_s))
    wave /= wave.std()
    return wave


def _harmonics(phase: Reals, count: int, rng: np.random.Generator) -> Reals:
    orders = np.arange(1, count + 1)
    strengths = rng.random(count) * orders ** rng.uniform(-2, -0.3)
    wave: Reals = np.sin(np.outer(phase, orders).astype(np.float32)) @ strengths
    return wave


def _hum(time_s: Reals, rng: np.random.Generator) -> Reals:
    return _harmonics(2 * np.pi * rng.choice([50, 60]) * time_s, int(rng.integers(1, 30)), rng)


def _knocks(time_s: Reals, rng: np.random.Generator) -> Reals:
    wave = np.zeros(len(time_s))
    for start in rng.integers(len(wave) - 1, size=rng.integers(2, 20)):
        since_s = time_s[: min(RATE_HZ // 2, len(wave) - start)]
        ring = np.cos(2 * np.pi * 10 ** rng.uniform(2, 3.8) * since_s)
        body = ring + rng.random() * rng.standard_normal(len(since_s))
        wave[start : start + len(body)] += body * np.exp(-since_s / 10 ** rng.uniform(-4.5, -0.9))
    return wave


def _tune(time_s: Reals, rng: np.random.Generator) -> Reals:
    wave = np.zeros(len(time_s))
    for start in rng.integers(len(wave) - 1, size=rng.integers(4, 30)):
        since_s = time_s[: min(int(rng.uniform(0.15, 1) * RATE_HZ), len(wave) - start)]
        pitch_hz = 110 * 2 ** (rng.integers(36) / 12)
        phase = 2 * np.pi * pitch_hz * since_s + rng.uniform(0, 1.5) * np.sin(35 * since_s)
        note = _harmonics(phase, min(16, int(7000 / pitch_hz)), rng)
        wave[start : start + len(note)] += note * np.exp(-since_s * rng.uniform(0, 8))
    return wave
