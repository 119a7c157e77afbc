"""Examples without a word, made from running speech and noise."""

import numpy as np
from numpy.typing import NDArray

from kws.arrays import Floats, Indices, Phones
from kws.data.augment import Augmenter, decibels, sometimes
from kws.data.dataset import Dataset
from kws.data.feature_store import NO_PHONE
from kws.frontend import power_from_features
from kws.training.examples import Examples, random_paces
from kws.training.mining import HardNegatives
from kws.windows import Grid

_LEAST_PAUSE_FRAMES = 4


class Backgrounds:
    def __init__(self, dataset: Dataset, augment: Augmenter, mined: float) -> None:
        self._dataset, self._augment, self._mined = dataset, augment, mined
        self._frames, self._unknown = dataset.window_frames, len(dataset.keywords)
        self._silences = dataset.noise.hop_places(Grid.of(dataset.frontend), self._frames)
        self._hard_speech = HardNegatives(dataset.speech, self._speech_places, 8192)
        self._hard_noise = HardNegatives(dataset.noise, self._noise_places, 2048)
        self.hard_negatives = [h for h in (self._hard_noise, self._hard_speech) if len(h.store)]

    def running_speech(self, count: int, rng: np.random.Generator) -> Floats:
        places = self._speech_places(count, rng)
        return power_from_features(self._dataset.speech.windows(places, self._frames))

    def speech_loud_in(self, frames: NDArray[np.bool_], rng: np.random.Generator) -> Floats:
        """Windows of speech that have no pause in [n, frames]: the best of a few each."""
        count, tries = len(frames), 3
        speech = self.running_speech(count * tries, rng)
        levels = np.sqrt(speech.sum(axis=2) / (speech.sum(axis=(1, 2))[:, None] + 1e-12))
        best = (levels.reshape(tries, count, -1) * frames).sum(axis=2).argmax(axis=0)
        chosen: Floats = speech[best * count + np.arange(count)]
        return chosen

    def speech(self, count: int, rng: np.random.Generator) -> Examples:
        places = self._hard_speech.sample(count, self._mined, rng)
        speech, middle, paces = self._dataset.speech, self._frames // 2, random_paces(count, rng)
        from_middle = (np.arange(self._frames) - middle) * paces[:, None]
        from_middle += rng.integers(-3, 4, (count, 1))
        frames = places[:, 1:] + middle + np.rint(from_middle).astype(np.int64)
        power = power_from_features(speech.gather(places[:, 0], frames))
        phones = speech.gather_phones(places[:, 0], frames)
        for remarks, order in ((slice(1, None, 4), 1), (slice(2, None, 4), -1)):
            _begin_at_a_pause(power[remarks, ::order], phones[remarks, ::order])
        return Examples.of(self._unknown, power)._replace(phones=phones)

    def songs(self, count: int, rng: np.random.Generator) -> Examples:
        """Drawn-out speech amid loud sounds. Without it, any voice in music is a keyword."""
        places = self._hard_speech.sample(count, self._mined, rng)
        from_middle = (np.arange(self._frames) - self._frames // 2) * rng.uniform(
            0.25, 1, (count, 1)
        )
        frames = places[:, 1:] + self._frames // 2 + np.rint(from_middle).astype(np.int64)
        power = voice = power_from_features(self._dataset.speech.gather(places[:, 0], frames))
        for _ in range(2):
            noise = self.noise(count, rng)
            power = power + self._augment.under(voice, noise, decibels(rng, -12, 3, count))
        return Examples.of(self._unknown, power)

    def syllables(self, count: int, rng: np.random.Generator) -> Examples:
        places = self._speech_places(count, rng)
        lengths = rng.uniform(0.25, 0.7, (count, 1)) * self._frames
        time = np.arange(self._frames) - rng.random((count, 1)) * (self._frames - lengths)
        frames = places[:, 1:] + np.rint(time * rng.uniform(0.55, 1, (count, 1))).astype(np.int64)
        power = power_from_features(self._dataset.speech.gather(places[:, 0], frames))
        fades = np.exp(np.minimum(2 * time, lengths - time).clip(-50, 0)).astype(np.float32)
        return Examples.of(self._unknown, power * fades[..., None])

    def silence(self, count: int, rng: np.random.Generator) -> Examples:
        # Noise also starts and stops within a window, and some streams are exact zeros.
        edges = rng.integers(-4 * self._frames, 4 * self._frames, (count, 1, 1))
        time = np.arange(self._frames)[:, None]
        heard = np.where(edges < 0, time < -edges, time >= self._frames - edges)
        noise = self._noise_at(self._hard_noise.sample(count, self._mined, rng), rng)
        power = noise * heard * decibels(rng, -20, 5, count)
        return Examples.of(self._unknown + 1, power * sometimes(rng, 0.95, count))

    def noise(self, count: int, rng: np.random.Generator) -> Floats:
        return self._noise_at(self._noise_places(count, rng), rng)

    def _noise_at(self, places: Indices, rng: np.random.Generator) -> Floats:
        features = self._dataset.noise.windows(places, self._frames)
        return self._augment.coloured(power_from_features(features), rng, 4)

    def _speech_places(self, count: int, rng: np.random.Generator) -> Indices:
        return self._dataset.speech.random_places(count, self._frames, rng)

    def _noise_places(self, count: int, rng: np.random.Generator) -> Indices:
        return rng.choice(self._silences, count)


def _begin_at_a_pause(power: Floats, phones: Phones) -> None:
    """Silence each window up to the quietest of its early frames, as before a remark."""
    frames = power.shape[1]
    pauses = _LEAST_PAUSE_FRAMES + power[:, _LEAST_PAUSE_FRAMES : frames * 2 // 5].sum(
        axis=2
    ).argmin(axis=1)
    before = np.arange(frames) < pauses[:, None]
    power[before], phones[before] = 0, NO_PHONE
