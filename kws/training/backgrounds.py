"""Examples without a word, made from running speech and noise."""

import numpy as np
from numpy.typing import NDArray

from kws.arrays import Features, Floats, Indices, Reals
from kws.data.augment import Augmenter, decibels, sometimes
from kws.data.dataset import Dataset
from kws.frontend import SILENT_FEATURE, power_from_features
from kws.training.examples import ROOM_FRAMES, Examples, random_paces
from kws.training.mining import HardNegatives
from kws.windows import Grid

_PAUSE_POWER = 10**-2.5  # of its recording's peak


class Backgrounds:
    def __init__(self, dataset: Dataset, augment: Augmenter, mined: float) -> None:
        self._dataset, self._augment, self._mined = dataset, augment, mined
        self._frames, self._unknown = dataset.window_frames, len(dataset.keywords)
        self._silences = dataset.noise.hop_places(Grid.of(dataset.frontend), self._frames)
        self._speech_peaks = power_from_features(dataset.speech.peaks())
        speech_tried, noise_tried = (
            min(most, store.window_count(self._frames))
            for store, most in ((dataset.speech, 8192), (dataset.noise, 4096))
        )
        self._hard_speech = HardNegatives(self._speech_places, self._remarks, speech_tried)
        self._hard_noise = HardNegatives(self._noise_places, self._noise_windows, noise_tried)
        self.hard_negatives = [one for one in (self._hard_noise, self._hard_speech) if one.tried]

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
        power = self._paced_speech(places, random_paces(count, rng), rng)
        power[_beyond_a_remark(power, places)] = 0
        return Examples.of(self._labels(places, power), power)

    def songs(self, count: int, rng: np.random.Generator) -> Examples:
        """Drawn-out speech amid loud sounds. Without it, any voice in music is a keyword."""
        places = self._hard_speech.sample(count, self._mined, rng)
        power = voice = self._paced_speech(places, rng.uniform(0.25, 1, count), rng)
        for _ in range(2):
            noise = self.noise(count, rng)
            power = power + self._augment.under(voice, noise, decibels(rng, -12, 3, count))
        return Examples.of(self._labels(places, voice), power)

    def syllables(self, count: int, rng: np.random.Generator) -> Examples:
        places = self._speech_places(count, rng)
        lengths = rng.uniform(0.25, 0.7, (count, 1)) * self._frames
        time = np.arange(self._frames) - rng.random((count, 1)) * (self._frames - lengths)
        frames = places[:, 1:] + np.rint(time * rng.uniform(0.55, 1, (count, 1))).astype(np.int64)
        power = power_from_features(self._dataset.speech.gather(places[:, 0], frames))
        fades = np.exp(np.minimum(2 * time, lengths - time).clip(-50, 0)).astype(np.float32)
        power *= fades[..., None]
        return Examples.of(self._labels(places, power), power)

    def silence(self, count: int, rng: np.random.Generator) -> Examples:
        # Noise also starts and stops within a window, and some streams are exact zeros.
        edges = rng.integers(-4 * self._frames, 4 * self._frames, (count, 1, 1))
        time = np.arange(self._frames)[:, None]
        heard = np.where(edges < 0, time < -edges, time >= self._frames - edges)
        # Unlike speech, noise never holds a real keyword, so it can be mined harder.
        noise = self._noise_at(self._hard_noise.sample(count, 2 * self._mined, rng), rng)
        power = noise * heard * decibels(rng, -20, 5, count)
        return Examples.of(self._unknown + 1, power * sometimes(rng, 0.95, count))

    def noise(self, count: int, rng: np.random.Generator) -> Floats:
        return self._noise_at(self._noise_places(count, rng), rng)

    def _labels(self, places: Indices, speech: Floats) -> Indices:
        """A pause is `silence`, or any faint noise would count as background speech."""
        is_pause = speech.max(axis=(1, 2)) < _PAUSE_POWER * self._speech_peaks[places[:, 0]]
        labels: Indices = self._unknown + is_pause.astype(np.int64)
        return labels

    def _noise_at(self, places: Indices, rng: np.random.Generator) -> Floats:
        return self._augment.coloured(power_from_features(self._noise_windows(places)), rng, 4)

    def _paced_speech(self, places: Indices, paces: Reals, rng: np.random.Generator) -> Floats:
        middle = self._frames // 2
        from_middle = np.rint((np.arange(self._frames) - middle) * paces[:, None]).astype(np.int64)
        frames = places[:, 1:] + middle + from_middle + rng.integers(-3, 4, (len(places), 1))
        return power_from_features(self._dataset.speech.gather(places[:, 0], frames))

    def _remarks(self, places: Indices) -> Features:
        features = self._dataset.speech.windows(places, self._frames)
        features[_beyond_a_remark(features, places)] = SILENT_FEATURE
        return features

    def _noise_windows(self, places: Indices) -> Features:
        return self._dataset.noise.windows(places, self._frames)

    def _speech_places(self, count: int, rng: np.random.Generator) -> Indices:
        return self._dataset.speech.random_places(count, self._frames, rng)

    def _noise_places(self, count: int, rng: np.random.Generator) -> Indices:
        return rng.choice(self._silences, count)


def _beyond_a_remark(windows: Features | Floats, places: Indices) -> NDArray[np.bool_]:
    """The frames to silence, so that a quarter of the windows begin at a pause and a quarter end.

    The place decides which, so a hard negative is shown as it was found.
    """
    levels, shapes = windows.max(axis=2), places[:, 1:] % 4
    time = np.arange(levels.shape[1])
    early = slice(ROOM_FRAMES, len(time) * 2 // 5)
    first, last = (
        ROOM_FRAMES + one[:, early].argmin(axis=1)[:, None] for one in (levels, levels[:, ::-1])
    )
    beyond: NDArray[np.bool_] = (shapes == 1) & (time < first) | (shapes == 2) & (time[::-1] < last)
    return beyond
