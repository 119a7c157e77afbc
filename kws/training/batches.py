"""Training batches that show the network what a stream will."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from kws.arrays import Features, Floats, Indices, Phones, Reals
from kws.data.augment import Augmenter, decibels, masked, sometimes
from kws.data.dataset import Dataset
from kws.data.feature_store import NO_PHONE
from kws.frontend import power_from_features
from kws.windows import Grid

NO_WORD = -1
_FEWEST_CLIPS_TO_NAME = 5

_Examples: TypeAlias = tuple[Floats, Indices, Indices, Phones]  # mel power, labels, words, phones


@dataclass(frozen=True)
class Mix:
    """Shares of a batch, which are also the class weights, and how rough the conditions are."""

    keywords: float = 0.55
    other_words: float = 0.23
    cut_off: float = 0.015  # "stop" without its start is "up"
    run_together: float = 0.025  # a keyword inside a sentence
    speech: float = 0.16
    silence: float = 0.02
    overhang: float = 0.25  # the share of a word that may be still to come when it is recognized
    nearest_neighbour: float = 0.3  # the least gap to another word, as a share of the window
    mined: float = 0.6  # the share of speech that the network has got wrong before
    noise_chance: float = 0.6
    lowest_snr_db: float = 0.0
    mask_chance: float = 0.15


class Batch(NamedTuple):
    features: Features  # [n, frames, bands]
    labels: Indices
    words: Indices  # into `Batches.vocabulary`, or NO_WORD
    phones: Phones  # [n, frames], or NO_PHONE


class Batches:
    def __init__(self, dataset: Dataset, mix: Mix) -> None:
        self._dataset, self._mix = dataset, mix
        self._frames = dataset.window_frames
        self._augment = Augmenter(dataset.frontend)
        self._unknown = len(dataset.keywords)
        self._silences = dataset.noise.hop_places(Grid.of(dataset.frontend), self._frames)
        self.hard_speech = np.empty((0, 2), np.int64)  # places that the network got wrong

        clips, sources = dataset.clips, dataset.words.sources
        counts = Counter(clip.word for clip in clips)
        self.vocabulary = sorted(word for word, n in counts.items() if n >= _FEWEST_CLIPS_TO_NAME)
        numbers = {word: number for number, word in enumerate(self.vocabulary)}
        labels = [dataset.labels.index(clip.label(dataset.keywords)) for clip in clips]
        self._labels = np.array(labels)[sources]
        self._words = np.array([numbers.get(clip.word, NO_WORD) for clip in clips])[sources]
        # Keywords get nearly equal turns however many clips they have; rare other words get a lift.
        word_of_entry = np.unique([clip.word for clip in clips], return_inverse=True)[1][sources]
        sizes = np.bincount(word_of_entry)[word_of_entry].astype(np.float32)
        is_keyword = self._labels < self._unknown
        self._keyword_odds = np.cumsum(is_keyword * sizes**-0.7, dtype=float)
        # A word with a handful of clips adds variety, but should not crowd out the well-recorded.
        other_odds = np.maximum(sizes, 480) ** -0.5 * np.clip(sizes / 360, 0.1, 1)
        self._other_odds = np.cumsum(~is_keyword * other_odds, dtype=float)
        self._any_odds = np.cumsum(np.ones(len(sources)))

    def draw(self, size: int, rng: np.random.Generator) -> Batch:
        mix, has_others = self._mix, self._other_odds[-1] > 0
        kinds: list[tuple[float, Callable[[int], _Examples]]] = [
            (mix.keywords, lambda n: self._whole(_pick(self._keyword_odds, n, rng), rng)),
            (
                mix.other_words * has_others,
                lambda n: self._whole(_pick(self._other_odds, n, rng), rng),
            ),
            (mix.cut_off, lambda n: self._cut_off(n, rng)),
            (mix.run_together, lambda n: self._run_together(n, rng)),
            (mix.speech * bool(len(self._dataset.speech)), lambda n: self._speech(n, rng)),
            (mix.silence, lambda n: self._silence(n, rng)),
        ]
        shares = np.cumsum([0] + [share for share, _ in kinds])
        counts = np.diff(np.round(shares * size / shares[-1])).astype(int)
        parts = [make(count) for count, (_, make) in zip(counts, kinds, strict=True) if count]
        power, labels, words, phones = map(np.concatenate, zip(*parts, strict=True))
        power = self._augment.warped(power, rng, pitch_chance=0)
        power += self._background(power, labels <= self._unknown, rng)
        features = masked(self._augment.recorded(power, rng), rng, mix.mask_chance)
        return Batch(features, labels, words, phones)

    def _frames_of(self, entries: Indices, starts: Reals, paces: Reals) -> Indices:
        """Each entry's word begun at frame `starts` of a window, spoken `paces` times faster."""
        frames = (np.arange(self._frames) - starts[:, None]) * paces[:, None]
        return np.rint(frames + self._dataset.words.word_starts[entries, None]).astype(np.int64)

    def _place(self, entries: Indices, starts: Reals, paces: Reals) -> Floats:
        frames = self._frames_of(entries, starts, paces)
        return power_from_features(self._dataset.words.gather(entries, frames))

    def _paced(self, entries: Indices, rng: np.random.Generator) -> tuple[Reals, Reals]:
        """A pace for each word, and the frames that it then lasts."""
        store = self._dataset.words
        paces = _paces(len(entries), rng)
        return paces, (store.word_ends[entries] - store.word_starts[entries]) / paces

    def _beside(
        self, power: Floats, starts: Reals, ends: Reals, gaps: Reals, rng: np.random.Generator
    ) -> Floats:
        """Another word `gaps` frames before `starts` (if negative) or after `ends`."""
        entries = _pick(self._any_odds, len(power), rng)
        paces, lengths = self._paced(entries, rng)
        other = self._place(entries, np.where(gaps < 0, starts - lengths, ends) + gaps, paces)
        whole = self._place(entries, np.zeros(len(entries), np.float32), paces)
        loudness = self._augment.loudness
        return other * (loudness(power) / loudness(whole) * decibels(rng, -5, 5, len(power)))

    def _whole(self, entries: Indices, rng: np.random.Generator) -> _Examples:
        paces, lengths = self._paced(entries, rng)
        starts = rng.random(len(entries)) * (self._frames - lengths + 1) - 0.5
        # Clips often end early. Smoothing waits for later windows, so guessing early is safe.
        over = rng.random(len(entries)) * self._mix.overhang * lengths
        edge = rng.random(len(entries))
        starts = np.where(edge < 0.1, self._frames - lengths + over, starts)
        starts = np.where(edge > 0.97, -0.4 * over, starts)
        power = self._place(entries, starts, paces)
        few = slice(0, len(entries) // 8)  # commands given in quick succession
        gaps = (
            rng.uniform(self._mix.nearest_neighbour, 0.6, few.stop)
            * rng.choice([-1, 1], few.stop)
            * self._frames
        )
        power[few] += self._beside(power[few], starts[few], (starts + lengths)[few], gaps, rng)
        phones = self._dataset.words.gather_phones(entries, self._frames_of(entries, starts, paces))
        phones[few] = NO_PHONE
        return power, self._labels[entries], self._words[entries], phones

    def _cut_off(self, count: int, rng: np.random.Generator) -> _Examples:
        entries = _pick(self._keyword_odds, count, rng)
        entries[::3] = _pick(self._any_odds, len(entries[::3]), rng)
        paces, lengths = self._paced(entries, rng)
        gone = rng.uniform(0.4, 0.9, count) * lengths
        to_come = rng.uniform(0.4 + 0.7 * self._mix.overhang, 0.95, count) * lengths
        starts = np.where(rng.random(count) < 0.7, -gone, self._frames - lengths + to_come)
        return self._as(self._unknown, self._place(entries, starts, paces))

    def _run_together(self, count: int, rng: np.random.Generator) -> _Examples:
        """A keyword that ends a sentence, begins one, or stands in the middle of one."""
        entries = _pick(self._keyword_odds, count, rng)
        paces, lengths = self._paced(entries, rng)
        spare = np.maximum(self._frames - lengths, 0)
        shape = rng.random(count)
        is_first, is_last = shape < 0.2, shape > 0.45
        # The side with the other words keeps enough of the window to show them.
        starts = rng.uniform(np.where(is_first, 0, 0.3), np.where(is_last, 1, 0.7)) * spare
        word = power = self._place(entries, starts, paces)
        time = np.arange(self._frames)
        for side, absent in ((-1, is_first), (1, is_last)):
            gaps = side * (0.1 + 9 * rng.random(count) ** 2)
            other = self._beside(word, starts, starts + lengths, gaps, rng)
            if len(self._dataset.speech):
                edge = (starts if side < 0 else starts + lengths) + gaps
                speech = (
                    self._running_speech(count, rng)
                    * (side * (time - edge[:, None]) > 0)[..., None]
                )
                speech = self._augment.under(word, speech, decibels(rng, -6, 2, count))
                other = np.where(sometimes(rng, 0.6, count), speech, other)
            power = power + other * ~absent[:, None, None]
        return self._as(self._unknown, power)

    def _running_speech(self, count: int, rng: np.random.Generator) -> Floats:
        speech = self._dataset.speech
        places = speech.random_places(count, self._frames, rng)
        return power_from_features(speech.windows(places, self._frames))

    def _speech(self, count: int, rng: np.random.Generator) -> _Examples:
        places = self._dataset.speech.random_places(count, self._frames, rng)
        if len(self.hard_speech):
            hard = rng.choice(self.hard_speech, int(count * self._mix.mined))
            hard[:, 1] += rng.integers(-3, 4, len(hard))
            places[: len(hard)] = hard
        speech, middle = self._dataset.speech, self._frames // 2
        from_middle = (np.arange(self._frames) - middle) * _paces(count, rng)[:, None]
        frames = places[:, 1:] + middle + np.rint(from_middle).astype(np.int64)
        power = power_from_features(speech.gather(places[:, 0], frames))
        return *self._as(self._unknown, power)[:3], speech.gather_phones(places[:, 0], frames)

    def _silence(self, count: int, rng: np.random.Generator) -> _Examples:
        # Noise also starts and stops within a window, and some streams are exact zeros.
        edges = rng.integers(-4 * self._frames, 4 * self._frames, (count, 1, 1))
        time = np.arange(self._frames)[:, None]
        heard = np.where(edges < 0, time < -edges, time >= self._frames - edges)
        power = self._noise(count, rng) * heard * decibels(rng, -20, 5, count)
        return self._as(self._unknown + 1, power * sometimes(rng, 0.95, count))

    def _noise(self, count: int, rng: np.random.Generator) -> Floats:
        features = self._dataset.noise.windows(rng.choice(self._silences, count), self._frames)
        return self._augment.coloured(power_from_features(features), rng, 4)

    def _background(
        self,
        power: Floats,
        has_voice: NDArray[np.bool_],
        rng: np.random.Generator,
    ) -> Floats:
        count, speech = len(power), self._dataset.speech
        noise = self._noise(count, rng)
        ratio = decibels(rng, -30, -self._mix.lowest_snr_db, count)
        if len(speech):
            rows = np.flatnonzero(has_voice & (rng.random(count) < 0.15))
            babble = self._running_speech(3 * len(rows), rng).reshape(
                3, len(rows), *power.shape[1:]
            )
            noise[rows] = babble[0] + babble[1:].sum(axis=0) * sometimes(rng, 0.6, len(rows))
            ratio[rows] = decibels(rng, -30, -9, len(rows))  # any louder, and it is a sentence
        return self._augment.under(
            power, noise, ratio * sometimes(rng, self._mix.noise_chance, count)
        )

    @staticmethod
    def _as(label: int, power: Floats) -> _Examples:
        phones = np.full(power.shape[:2], NO_PHONE, np.int8)
        return power, np.full(len(power), label), np.full(len(power), NO_WORD), phones


def _paces(count: int, rng: np.random.Generator) -> Reals:
    return np.where(rng.random(count) < 0.5, 1, rng.uniform(0.8, 1.25, count))


def _pick(cumulative_odds: Reals, count: int, rng: np.random.Generator) -> Indices:
    throws: Reals = rng.random(count) * cumulative_odds[-1]
    return np.searchsorted(cumulative_odds, throws, "right")
