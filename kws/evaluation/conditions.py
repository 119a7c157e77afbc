"""Ways in which a spoken word reaches a microphone."""

from collections.abc import Callable, Sequence

import numpy as np

from kws.arrays import Floats
from kws.data.acoustics import in_room
from kws.frontend import INT16_SCALE, RATE_HZ

# Takes a slot (a word amid silence) and returns as many samples.
type Condition = Callable[[Floats, np.random.Generator], Floats]

_LOUDEST_SAMPLES = int(0.3 * RATE_HZ)
_SILENT_POWER, _DRAWS = 1e-10, 100
_LEVELLED_POWER = 0.01


def quiet(slot: Floats, rng: np.random.Generator) -> Floats:
    return slot


def gain(decibels: float) -> Condition:
    """Rounded to 16 bits again, as a quiet microphone's output is."""
    factor = np.float32(10 ** (decibels / 20) * INT16_SCALE)
    return lambda slot, rng: np.rint(slot * factor) * np.float32(1 / INT16_SCALE)


def clipped(slot: Floats, rng: np.random.Generator) -> Floats:
    """Peaks driven 12 dB past full scale."""
    overdriven: Floats = slot * np.float32(4 / max(np.abs(slot).max(), 1e-6))
    return overdriven.clip(-1, 1)


def _word_power(slot: Floats) -> float:
    slot = np.pad(slot, (0, max(0, _LOUDEST_SAMPLES + 1 - len(slot))))
    energy = np.cumsum(np.square(slot, dtype=np.float64))
    return float((energy[_LOUDEST_SAMPLES:] - energy[:-_LOUDEST_SAMPLES]).max()) / _LOUDEST_SAMPLES


def levelled(samples: Floats) -> Floats:
    """With its loudest 0.3 s at one level, 20 dB below full scale."""
    scale = np.sqrt(_LEVELLED_POWER / max(_word_power(samples), _SILENT_POWER))
    scaled: Floats = samples * np.float32(scale)
    return scaled


def noisy(noises: Sequence[Floats], snr_db: float) -> Condition:
    """Noise throughout the slot, its mean power `snr_db` below the word's loudest 0.3 s."""

    def add_noise(slot: Floats, rng: np.random.Generator) -> Floats:
        for _ in range(_DRAWS):  # recordings are often padded with silence, which is no test
            source = noises[int(rng.integers(len(noises)))]
            noise = source[(rng.integers(len(source)) + np.arange(len(slot))) % len(source)]
            if noise.var() > _SILENT_POWER:
                break
        ratio = _word_power(slot) / max(float(noise.var()), _SILENT_POWER)
        scale = np.sqrt(ratio / 10 ** (snr_db / 10))
        mixed: Floats = slot + (noise - noise.mean()) * np.float32(scale)
        return mixed.clip(-1, 1)

    return add_noise


def over_speech(speech: Sequence[Floats], snr_db: float) -> Condition:
    """Every word at one level, so that the speech behind them is steady, as a television's is."""
    add_speech = noisy(speech, snr_db)
    return lambda slot, rng: add_speech(levelled(slot), rng)


def reverberant(rooms: Sequence[Floats]) -> Condition:
    return lambda slot, rng: in_room(slot, rooms[int(rng.integers(len(rooms)))])[: len(slot)]
